// Lists of examples' positions, which live on the host.
import { describe, TensorweftError } from '../errors.js';
import { Generator } from '../generator.js';
import { ruled } from '../nn/options.js';
import { randperm } from '../ops/creation.js';
import { kind, refuse } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';

/** Positions in a dataset, in an array, any other iterable or a 1-d tensor. */
export type Indices = Iterable<number> | Tensor;

export const isIterable = (value: unknown): value is Iterable<unknown> => Symbol.iterator in Object(value);

/** The values of a tensor that `make` gives, which is then disposed of. */
export const numbersFrom = (make: () => Tensor): number[] =>
  scope(() => Array.from(make().toTypedArray() as ArrayLike<number | bigint>, Number));

export const generator = ruled(
  kind<Generator>(),
  'a tw.Generator',
  (value) => value instanceof Generator,
)('generator', null);

export const shuffled = (length: number, generator: Generator | null): number[] =>
  numbersFrom(() => randperm(length, { device: 'cpu', generator }));

export function listOf(caller: string, indices: Indices): number[] {
  if (indices instanceof Tensor ? indices.ndim !== 1 : !isIterable(indices))
    refuse(caller, `${describe(indices)} is not an array of numbers or a 1-d tensor`);
  return indices instanceof Tensor ? numbersFrom(() => indices) : [...indices];
}

export function checkIndex(caller: string, index: number, length: number): void {
  if (Number.isInteger(index) && index >= 0 && index < length) return;
  throw new TensorweftError('INDEX_OUT_OF_RANGE', `${caller}: there is no example ${describe(index)} among ${length}`);
}

/** The items in arrays of `size`, of which the last may be shorter. */
export function* chunksOf<T>(items: Iterable<T>, size: number, dropLast: boolean): IterableIterator<T[]> {
  let chunk: T[] = [];
  for (const item of items) {
    if (chunk.push(item) < size) continue;
    yield chunk;
    chunk = [];
  }
  if (chunk.length > 0 && !dropLast) yield chunk;
}

export const countChunks = (length: number, size: number, dropLast: boolean): number =>
  (dropLast ? Math.floor : Math.ceil)(length / size);

/** The `length` of a sampler or a dataset, which may have none. */
export function lengthOf(caller: string, sized: object): number {
  const { length } = sized as { length?: unknown };
  return typeof length === 'number'
    ? length
    : refuse(caller, `the length is unknown, because ${describe(sized)} has none`);
}
