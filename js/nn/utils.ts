import { describe, TensorweftError } from '../errors.js';
import { noGrad } from '../grad-mode.js';
import { cat } from '../ops/functions.js';
import { opReturning } from '../ops/op.js';
import { flag, kind, number, refuse } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import { Module } from './module.js';
import { allocateOnFirstUse, skippingInit } from './placeholders.js';
import { Parameter } from './state.js';

export { deepCopy } from './copy.js';
export * as rnn from './rnn-utils.js';
export { removeSpectralNorm, removeWeightNorm, spectralNorm, weightNorm } from './weight-norms.js';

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

function listOfParameters(caller: string, parameters: Iterable<Tensor>): Tensor[] {
  const list = Symbol.iterator in Object(parameters) && !(parameters instanceof Tensor) ? [...parameters] : [];
  if (list.length > 0 && list.every((each) => each instanceof Tensor)) return list;
  return refuse(caller, `expected tensors, such as a module's parameters(), but got ${describe(parameters)}`);
}

/** The elements of all the parameters, one after another. Gradients flow back through it. */
export function parametersToVector(parameters: Iterable<Tensor>): Tensor {
  return scope(() => cat(listOfParameters('parametersToVector', parameters).map((each) => each.reshape(-1))));
}

/** Copies a vector like that of `parametersToVector` into the parameters. */
export function vectorToParameters(vec: Tensor, parameters: Iterable<Tensor>): void {
  const caller = 'vectorToParameters';
  if (!((vec as unknown) instanceof Tensor)) refuse(caller, `vec is ${describe(vec)}, but must be a tensor`);
  const targets = listOfParameters(caller, parameters);
  const sizes = targets.map((each) => each.numel());
  const total = sizes.reduce((sum, size) => sum + size);
  if (vec.ndim !== 1 || vec.size(0) !== total)
    throw new TensorweftError(
      'SHAPE_MISMATCH',
      `${caller}: vec has shape ${describe(vec.shape)}, but must have [${total}]`,
    );
  scope(() => {
    const parts = vec.detach().split(sizes);
    for (const [index, target] of targets.entries())
      noGrad(() => target.copy_((parts[index] as Tensor).reshape(target.shape)));
  });
}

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
