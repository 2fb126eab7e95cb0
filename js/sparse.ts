import { op } from './ops/op.js';
import { dim, dtype, input, scalar, tensor } from './ops/parameters.js';

/** The product of a sparse matrix and a dense one, in either order. */
export const mm = op('mm', [tensor('mat1'), tensor('mat2')]);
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
