import { op } from './op.js';
import { input, number, scalar, tensor } from './parameters.js';

const scaling = [scalar('beta', 1), scalar('alpha', 1)] as const;

/** The matrix product, over broadcast batches. A 1-d operand counts as a row on the left, or a column on the right. */
export const matmul = op('matmul', [input, tensor('other')]);
/** The product of two matrices. */
export const mm = op('mm', [input, tensor('mat2')]);
/** The matrix products of two batches of the same length. */
export const bmm = op('bmm', [input, tensor('mat2')]);
/** beta × input + alpha × mat1 mat2. */
export const addmm = op('addmm', [input, tensor('mat1'), tensor('mat2'), ...scaling]);
/** beta × input + alpha × the products of two batches. */
export const baddbmm = op('baddbmm', [input, tensor('batch1'), tensor('batch2'), ...scaling]);
/** beta × input + alpha × the sum of the products of two batches. */
export const addbmm = op('addbmm', [input, tensor('batch1'), tensor('batch2'), ...scaling]);
/** beta × input + alpha × mat vec. */
export const addmv = op('addmv', [input, tensor('mat'), tensor('vec'), ...scaling]);
/** beta × input + alpha × the outer product of two vectors. */
export const addr = op('addr', [input, tensor('vec1'), tensor('vec2'), ...scaling]);
/** The product of a matrix and a vector. */
export const mv = op('mv', [input, tensor('vec')]);
/** The dot product of two vectors. */
export const dot = op('dot', [input, tensor('tensor')]);
/** The outer product of two vectors. */
export const outer = op('outer', [input, tensor('vec2')]);
/** The dot products over the last dimension, for every pair of the other positions. */
export const inner = op('inner', [input, tensor('other')]);
/** The cross products of vectors along `dim`; by default, the first dimension of size 3. */
export const cross = op('cross', [input, tensor('other'), number('dim', null)]);
/** The Kronecker product. */
export const kron = op('kron', [input, tensor('other')]);
/** The sum of a matrix's diagonal. */
export const trace = op('trace', [input]);
