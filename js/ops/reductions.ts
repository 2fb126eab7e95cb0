import type { Ints } from '../types.js';
import { op, opReturning } from './op.js';
import { dtype, flag, input, ints, keepdim, kind, number, tensor } from './parameters.js';

const dims = ints('dim', null);
// For sparse tensors: whether to leave absent entries out, and not count them as zeros.
const storedOnly = flag('storedOnly', false);
const varianceParameters = [
  input,
  kind<Ints | boolean>()('dim', null),
  flag('unbiased', true),
  keepdim,
  number('correction', null),
] as const;

/** The sum over `dim`, or over everything. Integers and bools give `int64`. */
export const sum = op('sum', [input, dims, keepdim, dtype, storedOnly]);
/** The mean over `dim`, or over everything. */
export const mean = op('mean', [input, dims, keepdim, dtype, storedOnly]);
/** The largest value over `dim`, or over everything. Ties share the gradient. */
export const amax = op('amax', [input, dims, keepdim, storedOnly]);
/** The smallest value over `dim`, or over everything. Ties share the gradient. */
export const amin = op('amin', [input, dims, keepdim, storedOnly]);
/** The first position of the largest value along `dim`, or in the flattened tensor. */
export const argmax = op('argmax', [input, number('dim', null), keepdim]);
/** The first position of the smallest value along `dim`, or in the flattened tensor. */
export const argmin = op('argmin', [input, number('dim', null), keepdim]);
/** Exponentials that sum to 1 along `dim`. */
export const softmax = op('softmax', [input, number('dim'), dtype]);
/** The logarithm of `softmax`, computed stably. */
export const logSoftmax = op('logSoftmax', [input, number('dim'), dtype]);
/** The product over `dim`, or over everything. */
export const prod = op('prod', [input, dims, keepdim, dtype, storedOnly]);
/** Whether some element is not zero. */
export const any = op('any', [input, dims, keepdim]);
/** Whether no element is zero. */
export const all = op('all', [input, dims, keepdim]);
/** How many elements are not zero. */
export const countNonzero = op('countNonzero', [input, dims]);
/** The logarithm of the sum of exponentials, computed stably. */
export const logsumexp = op('logsumexp', [input, dims, keepdim, storedOnly]);
/** The sum of squares. */
export const sumSquare = op('sumSquare', [input, dims, keepdim, storedOnly]);
/** The mean of squares. */
export const meanSquare = op('meanSquare', [input, dims, keepdim, storedOnly]);
/** The logarithm of the sum. */
export const logSum = op('logSum', [input, dims, keepdim, storedOnly]);
/** The standard deviation. */
export const std = op('std', varianceParameters);
/** Running sums along `dim`. */
export const cumsum = op('cumsum', [input, number('dim'), dtype]);
/** Running products along `dim`. */
export const cumprod = op('cumprod', [input, number('dim'), dtype]);
/** Whether the shapes and all the elements are equal. On the GPU it waits to read the answer. */
export const equal = opReturning<boolean>()('equal', [input, tensor('other')]);
/** Whether `isclose` holds everywhere. On the GPU it waits to read the answer. */
export const allclose = opReturning<boolean>()('allclose', [
  input,
  tensor('other'),
  number('rtol', 1e-5),
  number('atol', 1e-8),
  flag('equalNan', false),
]);
/** The variance. */
const variance = op('var', varianceParameters);

export { variance as var };
