// Turns PyTorch's nested state of an optimiser, as `loadTorch` gives it, into the flat one.
import { type StateDict, saved, toStateDict } from '../nn/state-dict.js';
import { Tensor } from '../tensor.js';
import { isSavable } from './parameter-state.js';

/** What `state_dict()` gives for an optimiser in PyTorch. */
export interface TorchOptimizerState {
  state: Readonly<Record<string, Readonly<Record<string, unknown>>>>;
  param_groups: readonly Readonly<Record<string, unknown>>[];
}

export const isTorchState = (state: unknown): state is TorchOptimizerState => Array.isArray(Object(state).param_groups);

/**
 * `own` is the optimiser's present state. Its options fill in for any that an older PyTorch lacked, and PyTorch's other
 * options, such as `foreach`, are dropped. With `countsSteps`, the optimiser keeps each parameter's `step` itself.
 */
export function flattened(
  { state, param_groups }: TorchOptimizerState,
  own: StateDict,
  countsSteps: boolean,
): StateDict {
  const flat = toStateDict<Tensor>([]);
  const asSaved = (value: unknown) =>
    value instanceof Tensor ? value.double() : isSavable(value) ? saved(value) : null;
  for (const [index, group] of param_groups.entries()) {
    const prefix = `param_groups.${index}.`;
    const names = Object.keys(own).flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []));
    for (const name of new Set([...names, 'params', 'initial_lr'])) {
      const value = asSaved(Object(group)[name]) ?? own[prefix + name];
      if (value) flat[prefix + name] = value;
    }
  }
  for (const [id, values] of Object.entries(Object(state))) {
    for (const [name, value] of Object.entries(Object(values))) {
      const key = `state.${id}.${name}`;
      // Anything else is left as it is, for the check to refuse.
      if (isSavable(value)) flat[`${key}.value`] = saved(value);
      else if (value !== null) flat[key] = value as Tensor;
    }
    if (!countsSteps) continue;
    delete flat[`state.${id}.step.value`];
    // PyTorch's SGD has no count. Here it needs only to know that the first step is past.
    const hasStarted = Object.values(Object(values)).some((value) => value instanceof Tensor);
    if (hasStarted) flat[`state.${id}.step`] = asSaved(Object(values).step) ?? saved(1);
  }
  return flat;
}
