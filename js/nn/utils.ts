import { describe } from '../errors.js';
import { opReturning } from '../ops/op.js';
import { flag, kind, number, refuse } from '../ops/parameters.js';
import type { Tensor } from '../tensor.js';
import { Module } from './module.js';
import { allocateOnFirstUse, skippingInit } from './placeholders.js';
import { Parameter } from './state.js';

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

/**
 * `new type(...args)`, but its parameters have no values, and no memory until they are loaded or written. Buffers keep
 * the values that the constructor gives them.
 */
export function skipInit<Args extends unknown[], Model extends Module>(
  type: new (...args: Args) => Model,
  ...args: Args
): Model {
  if (typeof type !== 'function' || !(type.prototype instanceof Module))
    refuse('skipInit', `expected a class of modules, such as nn.Linear, but got ${describe(type)}`);
  allocateOnFirstUse(Parameter.prototype);
  return skippingInit(() => new type(...args));
}
