import type { Tensor } from '../tensor.js';
import type { Ints } from '../types.js';
import { customOp, namedTupleOp, nativeOp, op, opReturning } from './op.js';
import { dtype, flag, input, ints, keepdim, kind, number, tensor } from './parameters.js';

/** The named tuple of `aminmax`. */
export type MinAndMax = [min: Tensor, max: Tensor] & { min: Tensor; max: Tensor };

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
/** `amin` and `amax` together. */
export const aminmax = namedTupleOp<MinAndMax>('min', 'max')('aminmax', [input, dims, keepdim]);
/** `sum`, leaving out NaN. */
export const nansum = op('nansum', [input, dims, keepdim, dtype]);
/** `mean`, leaving out NaN. */
export const nanmean = op('nanmean', [input, dims, keepdim, dtype]);
const normParameters = [input, kind<number | 'fro' | 'nuc' | null>()('p', 'fro'), dims, keepdim, dtype] as const;
const elementNorm = nativeOp('norm', normParameters);
const nuclearNorm = nativeOp('norm', normParameters, 'linalg_norm');
/** The p-norm over `dim`, or over everything. 'fro' is the 2-norm, and 'nuc' the sum of a matrix's singular values. */
export const norm = customOp('norm', normParameters, (values) =>
  (values[1] === 'nuc' ? nuclearNorm : elementNorm).call(values),
);
/** The p-norm of input - other. */
export const dist = op('dist', [input, tensor('other'), number('p', 2)]);
/** Scales down each slice along `dim` whose p-norm is above `maxnorm`. */
export const renorm = op('renorm', [input, number('p'), number('dim'), number('maxnorm')]);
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
/** The logarithms of running sums of exponentials along `dim`, computed stably. */
export const logcumsumexp = op('logcumsumexp', [input, number('dim')]);
/** The differences between neighbours along `dim`, taken `n` times, after joining `prepend` and `append`. */
export const diff = op('diff', [
  input,
  number('n', 1),
  number('dim', -1),
  tensor('prepend', null),
  tensor('append', null),
]);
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
