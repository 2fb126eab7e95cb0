// What a subclass of Optimizer stores for each parameter, and how that is saved.
import { describe } from '../errors.js';
import { type StateCheck, saved } from '../nn/state-dict.js';
import { refuse } from '../ops/parameters.js';
import { Observed } from '../runtime/guards.js';
import { keep, tensorsIn, track } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import { isNumeric } from './group.js';

/** One parameter's running values, by name. Each is a tensor, a number, a boolean, or an array of tensors or of numbers. */
// biome-ignore lint/suspicious/noExplicitAny: a subclass that declares no type for its state can still use it.
export type ParameterState = Record<string, any>;

/** The values that `saved` can store. */
export const isSavable = (value: unknown): value is number | boolean | readonly number[] =>
  typeof value === 'boolean' || isNumeric(value);

const areTensors = (value: unknown): value is Tensor | Tensor[] =>
  [value].flat().every((each) => each instanceof Tensor);

/** The form in which a state holds a value. Its tensors are new handles, so the caller's own stay the caller's. */
function held(caller: string, name: string | symbol, value: unknown): unknown {
  if (typeof name !== 'string' || name.includes('.'))
    refuse(caller, `${describe(name)} cannot name a running value: a name is a string with no dot`);
  if (!isSavable(value) && !areTensors(value)) {
    const wanted = 'a tensor, a number, a boolean, or an array of tensors or of numbers';
    refuse(caller, `the state's ${name} is ${describe(value)}, but must be ${wanted}`);
  }
  const own = (each: unknown) => (each instanceof Tensor ? keep(each.detach()) : each);
  // Frozen, because what `push` added would belong to a scope.
  return Array.isArray(value) ? Object.freeze(value.map(own)) : own(value);
}

/** An empty state. It keeps the tensors assigned to it, and compiled functions notice when its properties change. */
export function newState(caller: string): ParameterState {
  // The step may still use a tensor that it replaces, so that joins the current scope.
  const release = (old: unknown) => {
    for (const tensor of tensorsIn(old)) if (tensor.handle >= 0) track(tensor);
  };
  const valueAt = (state: object, name: string | symbol) => Reflect.getOwnPropertyDescriptor(state, name)?.value;
  return new Proxy(new Observed(), {
    set(state, name, value) {
      const old = valueAt(state, name);
      if (value instanceof Tensor && value === old) return true;
      const property = { value: held(caller, name, value), enumerable: true, writable: true, configurable: true };
      if (!Reflect.defineProperty(state, name, property))
        refuse(caller, `${String(name)} can be changed only in place`);
      release(old);
      return true;
    },
    deleteProperty(state, name) {
      release(valueAt(state, name));
      return Reflect.deleteProperty(state, name);
    },
  });
}

export function clearState(state: ParameterState): void {
  for (const [name, value] of Object.entries(state)) {
    for (const tensor of tensorsIn(value)) tensor.dispose();
    delete state[name];
  }
}

/** A tensor is saved under its name, a list of them under `name.0` and so on, and anything else under `name.value`. */
export function savedState(state: ParameterState, prefix: string): [string, Tensor][] {
  return Object.entries(state).flatMap(([name, value]): [string, Tensor][] => {
    if (isSavable(value)) return [[`${prefix}${name}.value`, saved(value)]];
    if (value instanceof Tensor) return [[prefix + name, value.detach()]];
    return value.map((each: Tensor, index: number) => [`${prefix}${name}.${index}`, each.detach()]);
  });
}

/** Copies of the values that `savedState` stored, for use with `parameter`. */
export function readState(check: StateCheck, prefix: string, parameter: Tensor): [string, unknown][] {
  const copyAt = (key: string) => {
    const source = check.take(key, null)?.detach();
    // Counters stay on the CPU, where a 0-d tensor works with any device.
    const isCounter = source?.ndim === 0 && (source.dtype === 'float64' || key === `${prefix}step`);
    return source?.to(isCounter ? 'cpu' : parameter.device).clone();
  };
  return check.namesUnder(prefix).flatMap((name): [string, unknown][] => {
    const key = prefix + name;
    if (check.has(key)) return [[name, copyAt(key)]];
    if (check.has(`${key}.value`)) return [[name, check.readAny(`${key}.value`)]];
    const list = [];
    while (check.has(`${key}.${list.length}`)) list.push(copyAt(`${key}.${list.length}`));
    return [[name, list]];
  });
}
