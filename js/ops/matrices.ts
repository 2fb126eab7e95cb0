// The linear algebra that PyTorch also has as methods. The rest is in `linalg`.
import type { Tensor } from '../tensor.js';
import { namedTupleOp, op } from './op.js';
import { flag, input, number, tensor } from './parameters.js';

/** The named tuple of `slogdet`. */
export type SignAndLogDeterminant = [sign: Tensor, logabsdet: Tensor] & { sign: Tensor; logabsdet: Tensor };

const upper = flag('upper', false);

/** The inverse of a positive-definite matrix, from its Cholesky factor. */
export const choleskyInverse = op('choleskyInverse', [input, upper]);
/** Solves A X = `input`, where `input2` is the Cholesky factor of A. */
export const choleskySolve = op('choleskySolve', [input, tensor('input2'), upper]);
/** The determinant. */
export const det = op('det', [input]);
/** The inverse of a square matrix. */
export const inverse = op('inverse', [input], 'inv');
/** The logarithm of the determinant, which is NaN if a real one is negative. */
export const logdet = op('logdet', [input]);
/** The sign of the determinant, and the logarithm of its absolute value. */
export const slogdet = namedTupleOp<SignAndLogDeterminant>('sign', 'logabsdet')('slogdet', [input]);
/** The matrix exponential. */
export const matrixExp = op('matrixExp', [input]);
/** The `n`th power of a square matrix, or for a negative `n`, a power of its inverse. */
export const matrixPower = op('matrixPower', [input, number('n')]);
/** The pseudoinverse, without the singular values up to `rcond` times the largest. */
export const pinverse = op('pinverse', [input, number('rcond', 1e-15)]);
