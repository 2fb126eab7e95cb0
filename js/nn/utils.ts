import { opReturning } from '../ops/op.js';
import { flag, kind, number } from '../ops/parameters.js';
import type { Tensor } from '../tensor.js';

const parameters = kind<Tensor | readonly Tensor[]>()('parameters');

/** Scales the gradients so that their joint norm is at most `maxNorm`. It gives the norm that they had. */
export const clipGradNorm_ = opReturning<Tensor>()(
  'clipGradNorm_',
  [parameters, number('maxNorm'), number('normType', 2), flag('errorIfNonfinite', false)],
  'clip_grad_norm',
);

/** Keeps each element of the gradients within ±`clipValue`. */
export const clipGradValue_ = opReturning<void>()(
  'clipGradValue_',
  [parameters, number('clipValue')],
  'clip_grad_value',
);
