// How a quantised weight is saved: as four ordinary tensors under its key. docs/quantization.md has the format.
import { TensorweftError } from '../errors.js';
import { tensor } from '../ops/data.js';
import { detach } from '../ops/views.js';
import { type Bits, QuantizedTensor } from '../quantized.js';
import type { Tensor } from '../tensor.js';
import type { StateCheck } from './state-dict.js';

const FORMAT_VERSION = 1;
const PARTS = ['codes', 'scales', 'offsets'] as const;

/** A quantised weight whose parts are made from those of `weight`. */
export function mapParts(weight: QuantizedTensor, make: (part: Tensor) => Tensor): QuantizedTensor {
  const [codes, scales, offsets] = weight.handles.map((part) => make(part)) as [Tensor, Tensor, Tensor];
  return new QuantizedTensor({ codes, scales, offsets, bits: weight.bits });
}

/** New handles for what is saved of a tensor or a quantised weight, by key. */
export function savedEntries(key: string, value: Tensor | QuantizedTensor): [string, Tensor][] {
  if (!(value instanceof QuantizedTensor)) return [[key, detach(value)]];
  return [
    ...PARTS.map((part): [string, Tensor] => [`${key}.${part}`, detach(value[part])]),
    [`${key}.format`, tensor([FORMAT_VERSION, value.bits], { dtype: 'int32', device: 'cpu' })],
  ];
}

export const hasSavedParts = (check: StateCheck, key: string): boolean => check.has(`${key}.format`);

/** The quantised weight that `savedEntries` stored under `key`, unless something is wrong with it. */
export function takeSavedParts(check: StateCheck, key: string): QuantizedTensor | undefined {
  const absent = PARTS.filter((part) => !check.has(`${key}.${part}`));
  const [format, codes, scales, offsets] = ['format', ...PARTS].map((part) => check.take(`${key}.${part}`, null));
  const [version, bits] = format?.ndim === 1 ? (format.tolist() as number[]) : [];
  if (version !== FORMAT_VERSION) {
    const problem = `is quantised in version ${version ?? 'unknown'} of the format, but this release reads version`;
    return check.report(key, `${problem} ${FORMAT_VERSION}`);
  }
  if (!codes || !scales || !offsets) return check.report(key, `is quantised, but lacks its ${absent.join(' and ')}`);
  try {
    return new QuantizedTensor({ codes, scales, offsets, bits: bits as Bits });
  } catch (error) {
    if (!(error instanceof TensorweftError)) throw error;
    return check.report(key, `is not a quantised matrix (${error.message})`);
  }
}
