import type { SignAndLogDeterminant } from './ops/matrices.js';
import { namedTupleOp, op } from './ops/op.js';
import { byName, dtype, flag, input, ints, keepdim, kind, number, operand, tensor, tensors } from './ops/parameters.js';
import type { Tensor } from './tensor.js';

/** PyTorch's named tuple: an array of tensors that are also its properties. */
export type NamedTensors<Names extends readonly string[]> = { -readonly [Index in keyof Names]: Tensor } & Record<
  Names[number],
  Tensor
>;

const returning = <const Names extends readonly string[]>(...names: Names) =>
  namedTupleOp<NamedTensors<Names>>(...(names as unknown as (keyof NamedTensors<Names> & string)[]));

const A = tensor('A');
const B = tensor('B');
const left = flag('left', true);
const upper = flag('upper', false);
const pivot = flag('pivot', true);
const checkErrors = flag('checkErrors', false);
const hermitian = flag('hermitian', false);
const triangle = kind<'L' | 'U'>()('UPLO', 'L');
const order = kind<number | 'fro' | 'nuc'>();

/** The `ord`-norm over `dim`, or over everything. */
export const vectorNorm = op('vectorNorm', [tensor('x'), number('ord', 2), ints('dim', null), keepdim, dtype]);
/** The norm of the matrices in two dimensions. `ord` is 'fro', 'nuc', ±1, ±2 or ±Infinity. */
export const matrixNorm = op('matrixNorm', [A, order('ord', 'fro'), ints('dim', [-2, -1]), keepdim, dtype]);
/** `vectorNorm` over one dimension, or `matrixNorm` over two. With neither `ord` nor `dim`, the 2-norm of everything. */
export const norm = op('norm', [A, order('ord', null), ints('dim', null), keepdim, dtype], 'linalg_norm');
/** The condition number in a matrix norm; by default, the ratio of the extreme singular values. */
export const cond = op('cond', [A, order('p', null)]);

/** The lower triangular L for which a positive-definite A is L Lᴴ, or with `upper`, Lᴴ. */
export const cholesky = op('cholesky', [A, upper]);
/** `cholesky`, with `info` in place of an error: 0, or the order of the first leading minor that is not positive. */
export const choleskyEx = returning('L', 'info')('choleskyEx', [A, upper, checkErrors]);
/** A = P L U, with partial pivoting. */
export const lu = returning('P', 'L', 'U')('lu', [A, pivot]);
/** L and U in one matrix, and the rows that were swapped, counted from 1, for `luSolve`. */
export const luFactor = returning('LU', 'pivots')('luFactor', [A, pivot]);
/** A = Q R, with orthonormal columns in Q. 'complete' makes Q square, and 'r' leaves it empty. */
export const qr = returning('Q', 'R')('qr', [A, kind<'reduced' | 'complete' | 'r'>()('mode', 'reduced')]);
/** A = U diag(S) Vh, with S descending. */
export const svd = returning('U', 'S', 'Vh')('svd', [A, flag('fullMatrices', true)]);
/** The singular values, descending. */
export const svdvals = op('svdvals', [A]);
/** The eigenvalues, ascending, and the eigenvectors, as columns, of the Hermitian matrix in one triangle of A. */
export const eigh = returning('eigenvalues', 'eigenvectors')('eigh', [A, triangle]);
/** The eigenvalues of `eigh`. */
export const eigvalsh = op('eigvalsh', [A, triangle]);
/** The complex eigenvalues of any square matrix, in no particular order, and its unit eigenvectors, as columns. */
export const eig = returning('eigenvalues', 'eigenvectors')('eig', [A]);
/** The eigenvalues of `eig`. */
export const eigvals = op('eigvals', [A]);

/** Solves A X = B, or if not `left`, X A = B. B may hold vectors. */
export const solve = op('solve', [A, B, left]);
/** `solve`, with `info` in place of an error: 0, or the position from 1 of the first zero pivot. */
export const solveEx = returning('result', 'info')('solveEx', [A, B, left, checkErrors]);
/** `solve` for one triangle of A. With `unitriangular`, its diagonal is taken to be ones. */
export const solveTriangular = op('solveTriangular', [A, B, flag('upper'), left, flag('unitriangular', false)]);
/** `solve` for A, or with `adjoint` for Aᴴ, from the results of `luFactor`. */
export const luSolve = op('luSolve', [tensor('LU'), tensor('pivots'), B, left, flag('adjoint', false)]);
/** The X of least norm that minimises ‖A X - B‖. `driver` chooses which other results are filled, as in PyTorch. */
export const lstsq = returning(
  'solution',
  'residuals',
  'rank',
  'singularValues',
)('lstsq', [A, B, number('rcond', null), kind<'gels' | 'gelsy' | 'gelsd' | 'gelss'>()('driver', null)]);
/** The inverse of a square matrix. */
export const inv = op('inv', [A]);
/** `inv`, with `info` as in `solveEx`. */
export const invEx = returning('inverse', 'info')('invEx', [A, checkErrors]);
/** The pseudoinverse, without the singular values up to max(atol, rtol × the largest). */
export const pinv = op('pinv', [
  A,
  { ...operand('rtol', null), alias: 'rcond' as const },
  hermitian,
  byName(operand('atol', null)),
]);
/** How many singular values are above max(atol, rtol × the largest). */
export const matrixRank = op('matrixRank', [
  A,
  { ...operand('atol', null), alias: 'tol' as const },
  hermitian,
  byName(operand('rtol', null)),
]);

/** The determinant. */
export const det = op('det', [A]);
/** The sign of the determinant, and the logarithm of its absolute value. */
export const slogdet = namedTupleOp<SignAndLogDeterminant>('sign', 'logabsdet')('slogdet', [A]);
/** The matrix exponential. */
export const matrixExp = op('matrixExp', [A]);
/** The `n`th power of a square matrix, or for a negative `n`, a power of its inverse. */
export const matrixPower = op('matrixPower', [A, number('n')]);

export { matmul } from './ops/products.js';
/** The product of a chain of matrices, in the cheapest order. The first and the last may be vectors. */
export const multiDot = op('multiDot', [tensors('tensors')]);
/** The dot products along `dim`, with `x` conjugated. */
export const vecdot = op('vecdot', [tensor('x'), tensor('y'), number('dim', -1)]);
/** The cross products of vectors along `dim`. */
export const cross = op('cross', [input, tensor('other'), number('dim', -1)]);
/** A view of a diagonal of each matrix. */
export const diagonal = op('diagonal', [A, number('offset', 0), number('dim1', -2), number('dim2', -1)]);
/** The Vandermonde matrix: the powers of each element from 0 to N - 1, as a row. */
export const vander = op('vander', [tensor('x'), number('N', null)]);
