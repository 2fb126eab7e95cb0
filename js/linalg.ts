import { op } from './ops/op.js';
import { dtype, ints, keepdim, number, tensor } from './ops/parameters.js';

/** The `ord`-norm over `dim`, or over everything. */
export const vectorNorm = op('vectorNorm', [tensor('x'), number('ord', 2), ints('dim', null), keepdim, dtype]);
