import { op } from './op.js';
import { dtype, input, ints, keepdim, number } from './parameters.js';

const dims = ints('dim', null);

/** The sum over `dim`, or over everything. Integers and bools give `int64`. */
export const sum = op('sum', [input, dims, keepdim, dtype]);
/** The mean over `dim`, or over everything. */
export const mean = op('mean', [input, dims, keepdim, dtype]);
/** The largest value over `dim`, or over everything. Ties share the gradient. */
export const amax = op('amax', [input, dims, keepdim]);
/** The smallest value over `dim`, or over everything. Ties share the gradient. */
export const amin = op('amin', [input, dims, keepdim]);
/** The first position of the largest value along `dim`, or in the flattened tensor. */
export const argmax = op('argmax', [input, number('dim', null), keepdim]);
/** The first position of the smallest value along `dim`, or in the flattened tensor. */
export const argmin = op('argmin', [input, number('dim', null), keepdim]);
/** Exponentials that sum to 1 along `dim`. */
export const softmax = op('softmax', [input, number('dim'), dtype]);
/** The logarithm of `softmax`, computed stably. */
export const logSoftmax = op('logSoftmax', [input, number('dim'), dtype]);
