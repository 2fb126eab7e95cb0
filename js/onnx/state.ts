// Saves and restores the parameters of a trainable model.
import { type nn, noGrad, scope, type Tensor } from '../index.js';
import type { IncompatibleKeys } from '../nn/module.js';
import { options as checked, toggle } from '../nn/options.js';
import { PREFIXED, StateCheck, type StateDict, type StateLike, toStateDict } from '../nn/state-dict.js';
import { fail } from './errors.js';
import type { Weights } from './weights.js';

export interface StateOptions {
  /** What the keys start with, so that several states can share a file. */
  prefix?: string;
}

export interface LoadStateOptions extends StateOptions {
  /** Whether a missing or unexpected key is an error; true by default. */
  strict?: boolean;
}

const LOADING = [toggle('strict', true), ...PREFIXED] as const;

export const pathsOf = ({ parameters, paths }: Weights): [string, nn.Parameter][] =>
  Array.from(parameters, ([name, parameter]) => [paths.get(name) ?? name, parameter]);

/** An empty state would look like a saved model, and hold nothing. */
function requireParameters(caller: string, { parameters }: Weights): void {
  if (parameters.size > 0) return;
  fail('INVALID_ARGUMENT', `${caller}: the model has no parameters; it was disposed, or not loaded as trainable`);
}

export function stateOf(weights: Weights, options: StateOptions = {}): StateDict {
  const { prefix } = checked('stateDict', PREFIXED, [options]);
  requireParameters('stateDict', weights);
  return toStateDict(
    pathsOf(weights).map(([path, parameter]) => [path, parameter.detach()]),
    prefix,
  );
}

export function loadState(weights: Weights, state: StateLike, options: LoadStateOptions = {}): IncompatibleKeys {
  const { strict, prefix } = checked('loadStateDict', LOADING, [options]);
  requireParameters('loadStateDict', weights);
  const check = new StateCheck(state, prefix);
  const sources = new Map<nn.Parameter, Tensor | undefined>();
  for (const [name, parameter] of weights.parameters) {
    const path = weights.paths.get(name) ?? name;
    sources.set(parameter, check.take(check.has(name) && !check.has(path) ? name : path, parameter.shape));
  }
  check.finish(strict);
  for (const [parameter, source] of sources) {
    if (source) scope(() => noGrad(() => void parameter.copy_(source.to(parameter.device))));
  }
  return { missingKeys: check.missingKeys, unexpectedKeys: check.unexpectedKeys };
}
