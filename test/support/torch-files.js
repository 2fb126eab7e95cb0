import * as tw from 'tensorweft';
import { contents } from './files.js';
import { readFixture } from './fixtures.js';

/** The files of test/oracle/torch_files.py. Those with nothing `expected` are to be refused. */
export const TORCH_FILES = readFixture('torch-files.jsonl').map(({ base64, ...file }) => ({
  ...file,
  bytes: Buffer.from(base64, 'base64'),
}));

export const torchFile = (wanted) => TORCH_FILES.find(({ name }) => name === wanted);

const tagOf = (value) => Object.prototype.toString.call(value).slice(8, -1);

/** What `loadTorch` gave, in the form that the oracle records. */
export function torchContents(value) {
  if (value instanceof tw.Tensor) {
    // A damaged size can expand a view to more elements than are worth listing.
    if (value.shape.some((size) => size > 1000)) return 'large';
    return {
      ...contents(value.dtype === 'int64' ? value.double() : value),
      dtype: value.dtype,
      ...(value.requiresGrad && { requiresGrad: true }),
    };
  }
  if (typeof value === 'bigint' || value === Infinity) return { number: String(value) };
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(torchContents);
  if (tagOf(value) !== 'Object') return { [tagOf(value)]: Array.from(value, torchContents) };
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, torchContents(each)]));
}

/** The tensors, and the quantised ones, in anything that a loader gave. */
export function tensorsOf(value) {
  if (value instanceof tw.Tensor || value instanceof tw.QuantizedTensor) return [value];
  if (typeof value !== 'object' || value === null) return [];
  return (Symbol.iterator in value ? [...value] : Object.values(value)).flatMap(tensorsOf);
}
