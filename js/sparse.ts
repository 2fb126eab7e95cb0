import { op } from './ops/op.js';
import { dim, dtype, input, ints, kind, scalar, tensor } from './ops/parameters.js';

/** The product of a sparse matrix and a dense one, in either order, or the sparse product of two sparse ones. */
export const mm = op('mm', [tensor('mat1'), tensor('mat2')]);
/** beta × mat + alpha × mat1 mat2. It is sparse if all three are. */
export const addmm = op('addmm', [
  tensor('mat'),
  tensor('mat1'),
  tensor('mat2'),
  scalar('beta', 1),
  scalar('alpha', 1),
]);
/** The sum over `dim`, or over everything. Unlike the method `sum`, it is sparse if any sparse dimension remains. */
export const sum = op('sum', [input, ints('dim', null), dtype], 'sparse_sum');
/** A matrix with each row of `diagonals` on the diagonal that `offsets` gives. Column j of one goes to column j of the other. */
export const spdiags = op('spdiags', [
  tensor('diagonals'),
  tensor('offsets'),
  ints('shape'),
  kind<'sparse_coo' | 'sparse_csr'>()('layout', null),
]);
/**
 * beta × input + alpha × mat1 mat2, computed only at the stored entries of `input`. The result has the same pattern.
 */
export const sampledAddmm = op('sampledAddmm', [
  input,
  tensor('mat1'),
  tensor('mat2'),
  scalar('beta', 1),
  scalar('alpha', 1),
]);
/** Exponentials that sum to 1 over the stored entries along `dim`. */
export const softmax = op('softmax', [input, dim, dtype], 'sparse_softmax');
/** The logarithm of `softmax` at the stored entries, computed stably. */
export const logSoftmax = op('logSoftmax', [input, dim, dtype], 'sparse_log_softmax');
