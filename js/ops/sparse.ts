// The methods of sparse tensors, and the conversions between layouts.
import { describe, TensorweftError } from '../errors.js';
import { scope } from '../runtime/lifetime.js';
import { NativeFunction } from '../runtime/message.js';
import type { Tensor } from '../tensor.js';
import { customOp, op, opReturning } from './op.js';
import { input, kind, number, tensor } from './parameters.js';

const valuesOf = new NativeFunction<Tensor>('values', 'mapValues', ['input']);
const withValues = new NativeFunction<Tensor>('with_values', 'mapValues', ['input', "the function's result"]);

/** The COO form, in which the first `sparseDim` dimensions are sparse; by default, all of a dense tensor's. */
export const toSparse = op('toSparse', [input, number('sparseDim', null)]);
/** The CSR form of a matrix, which may have `denseDim` dense dimensions after its two. */
export const toSparseCsr = op('toSparseCsr', [input, number('denseDim', null)]);
/** The dense form, with zeros for the absent entries. */
export const toDense = op('toDense', [input]);
/**
 * Returns the same tensor, since a sparse tensor is always coalesced: its entries are sorted and have no duplicates.
 */
export const coalesce = op('coalesce', [input]);
/** Always true of a sparse tensor. */
export const isCoalesced = opReturning<boolean>()('isCoalesced', [input]);
/** A copy of the entries' coordinates, as `int32` of shape [sparse dimensions, nnz], in row-major order. */
export const indices = op('indices', [input]);
/** A CSR tensor's row pointers, as `int32`: the index of each row's first entry, followed by the number of entries. */
export const crowIndices = op('crowIndices', [input]);
/** A copy of the column of each entry of a CSR tensor, as `int32`. */
export const colIndices = op('colIndices', [input]);
/** A view of the stored values, of shape [nnz, dense dimensions...]. */
export const values = op('values', [input]);
/** The number of sparse dimensions. */
export const sparseDim = opReturning<number>()('sparseDim', [input]);
/** The number of dense dimensions. */
export const denseDim = opReturning<number>()('denseDim', [input]);
/** A sparse tensor with the pattern and layout of `mask`, and the values that `input` has there. */
export const sparseMask = op('sparseMask', [input, tensor('mask')]);
/** A sparse tensor with the same pattern, and `fn(values)` as its values. Absent entries stay absent. */
export const mapValues = customOp('mapValues', [input, kind<(values: Tensor) => Tensor>()('fn')], ([self, fn]) => {
  if (typeof fn === 'function') return scope(() => withValues.call([self, fn(valuesOf.call([self]))]));
  throw new TensorweftError('INVALID_ARGUMENT', `mapValues: fn is ${describe(fn)}, but must be a function`);
});
