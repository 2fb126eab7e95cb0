import { op } from './op.js';
import { input, scalar, tensor } from './parameters.js';

/** The matrix product, over broadcast batches. A 1-d operand counts as a row on the left, or a column on the right. */
export const matmul = op('matmul', [input, tensor('other')]);
/** The product of two matrices. */
export const mm = op('mm', [input, tensor('mat2')]);
/** The products of two equal batches of matrices. */
export const bmm = op('bmm', [input, tensor('mat2')]);
/** beta × input + alpha × mat1 mat2. */
export const addmm = op('addmm', [input, tensor('mat1'), tensor('mat2'), scalar('beta', 1), scalar('alpha', 1)]);
