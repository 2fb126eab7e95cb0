// Helpers that several families of operators share.
import { arange, type DType, nn, type Tensor, where } from '../../index.js';
import { filled, product } from '../lists.js';

export const F = nn.functional;

/** A vector along dimension `dim` of `rank`, to broadcast over the others. A single value fits any size. */
export const alongAxis = (vector: Tensor, dim: number, rank: number): Tensor =>
  vector.reshape([vector.numel(), ...filled(rank - dim - 1, 1)]);

/** 0 to count - 1, on the device of `like`. */
export const iota = (count: number, like: Tensor, dtype: DType = 'int64'): Tensor =>
  arange(0, count, 1, dtype, like.device);

/** Makes negative indices count from the start of a dimension. */
export const wrapIndices = (indices: Tensor, size: number): Tensor => where(indices.lt(0), indices.add(size), indices);

/** The dimensions before `axis` as rows, and the rest as columns. */
export function asMatrix(x: Tensor, axis: number): Tensor {
  const { shape } = x;
  return x.reshape([product(shape.slice(0, axis)), product(shape.slice(axis))]);
}

/** Converts to `float32`, unless the tensor is `float64`. */
export const toComputeType = (x: Tensor): Tensor => (x.dtype === 'float64' ? x : x.float());

/** Pads or crops each dimension from `first` on, by a [before, after] pair. */
export function padDimensions(
  x: Tensor,
  first: number,
  pairs: readonly (readonly number[])[],
  value: number | bigint = 0,
): Tensor {
  const all = [...pairs, ...filled(x.ndim - first - pairs.length, [0, 0])];
  return all.flat().some(Boolean) ? F.pad(x, all.reverse().flat(), 'constant', value) : x;
}

/** The range of an integer dtype of up to 32 bits. */
export function limitsOf(dtype: DType): [lowest: number, highest: number] {
  const count = 2 ** Number(/\d+/.exec(dtype) ?? 1);
  return dtype.startsWith('int') ? [-count / 2, count / 2 - 1] : [0, count - 1];
}

/** Families of operators as one, with their domain's prefix before each name. */
export const inDomain = <T>(prefix: string, ...families: Record<string, T>[]): Record<string, T> =>
  Object.fromEntries(families.flatMap((family) => Object.entries(family).map(([op, each]) => [prefix + op, each])));
