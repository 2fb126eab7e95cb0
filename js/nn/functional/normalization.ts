import { op } from '../../ops/op.js';
import { flag, input, kind, number, tensor } from '../../ops/parameters.js';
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
