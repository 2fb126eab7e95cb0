// The ways to start a backward pass.
import { TensorweftError } from './errors.js';
import { guardHooks } from './hooks.js';
import { customOp, nativeOp } from './ops/op.js';
import { byName, flag, input, kind, type Parameters, tensor } from './ops/parameters.js';
import { isBatching } from './runtime/eager.js';
import type { Tensor } from './tensor.js';

const oneOrMore = kind<Tensor | readonly Tensor[]>();
const seeds = kind<Tensor | readonly (Tensor | null)[]>();
const GRAPH = [flag('retainGraph', null), flag('createGraph', false)] as const;

/** A pass that adds to the leaves' `grad`. */
function accumulating<const P extends Parameters>(parameters: P, nativeName: string) {
  const target = nativeOp<void>('backward', parameters, nativeName);
  return customOp('backward', parameters, (values) => {
    if (isBatching()) {
      throw new TensorweftError('AUTOGRAD', "backward: under vmap, a grad cannot hold each example's; use func.grad()");
    }
    guardHooks();
    return target.call(values);
  });
}

/**
 * Backpropagates from this tensor, adding to the `grad` of the leaves that it depends on. `gradient` is optional if it
 * has one element.
 */
export const backward = accumulating(
  [input, tensor('gradient', null), ...GRAPH, oneOrMore('inputs', null)],
  'backward',
);

/** Backpropagates from several tensors in one pass, adding to the `grad` of the leaves that they depend on. */
export const backwardFromAll = accumulating(
  [oneOrMore('tensors'), seeds('gradTensors', null), ...GRAPH, byName(oneOrMore('inputs', null))],
  'backward_from_all',
);

const GRAD = [
  oneOrMore('outputs'),
  oneOrMore('inputs'),
  seeds('gradOutputs', null),
  ...GRAPH,
  byName(flag('allowUnused', false)),
] as const;
const nativeGrad = nativeOp<Tensor[]>('grad', GRAD, 'autograd_grad');

/** The gradient of `outputs` for each of `inputs`, leaving every `grad` alone. With `allowUnused`, some may be null. */
export const grad = customOp('grad', GRAD, (values) => {
  guardHooks();
  return nativeGrad.call(values);
});
