import { op } from '../../ops/op.js';
import { flag, input, ints, kind, number, tensor } from '../../ops/parameters.js';
import type { Tensor } from '../../tensor.js';

const statistic = kind<Tensor | null>();
const affine = [tensor('weight', null), tensor('bias', null)] as const;
const eps = number('eps', 1e-5);

/** Normalises each channel by the running statistics or, in `training`, by the batch's, which it also records. */
export const batchNorm = op('batchNorm', [
  input,
  statistic('runningMean'),
  statistic('runningVar'),
  ...affine,
  flag('training', false),
  number('momentum', 0.1),
  eps,
]);
/** Normalises each channel of each item of the batch. */
export const instanceNorm = op('instanceNorm', [
  input,
  tensor('runningMean', null),
  tensor('runningVar', null),
  ...affine,
  flag('useInputStats', true),
  number('momentum', 0.1),
  eps,
]);
/** Normalises each group of channels of each item of the batch. */
export const groupNorm = op('groupNorm', [input, number('numGroups'), ...affine, eps]);
/** Normalises over the last dimensions. */
export const layerNorm = op('layerNorm', [input, ints('normalizedShape'), ...affine, eps]);
/** Divides by the root mean square over the last dimensions. */
export const rmsNorm = op('rmsNorm', [input, ints('normalizedShape'), tensor('weight', null), number('eps', null)]);
/** Divides by the p-norm along `dim`. */
export const normalize = op('normalize', [input, number('p', 2), ints('dim', 1), number('eps', 1e-12)]);
/** Divides by (k + alpha × the mean square of `size` neighbouring channels) to the power of beta. */
export const localResponseNorm = op('localResponseNorm', [
  input,
  number('size'),
  number('alpha', 1e-4),
  number('beta', 0.75),
  number('k', 1),
]);
