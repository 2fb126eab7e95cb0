// Warns of modules and parameters in a plain array, object or Map. They are not members, so they are never trained or saved.
import { cachedUntilWrite, unobserved } from '../runtime/guards.js';
import { isMap, isPlainObject } from '../runtime/lifetime.js';
import { warnOnce } from '../runtime/warnings.js';
import type { Module } from './module.js';

/** A property may be a whole vocabulary, and `parameters()` runs in every step, so only this much of one is searched. */
const MAX_SEARCHED = 16;
/** Listing an object's values takes time however few are wanted, so a container that has any is searched only once. */
const searched = new WeakSet<object>();

const containersOf = cachedUntilWrite((module: Module) =>
  Object.entries(unobserved(module)).filter(
    ([, value]) => Array.isArray(value) || isPlainObject(value) || isMap(value),
  ),
);

/** The first values inside a container, at any depth. */
function firstValuesIn(container: object): unknown[] {
  const reached: unknown[] = [container];
  for (const value of reached) {
    const inside =
      Array.isArray(value) || isMap(value) ? value.values() : isPlainObject(value) ? Object.values(value) : [];
    for (const each of inside) if (reached.push(each) > MAX_SEARCHED) return reached;
  }
  return reached;
}

/** Warns, once for each class, if a container among the properties of `modules` holds a parameter that is not `listed`. */
export function warnOfStrays(
  modules: Module[],
  listed: object[],
  parametersOf: (value: unknown, holder: Module) => object[],
): void {
  let known: Set<object> | undefined;
  const isStray = (parameter: object) => {
    known ??= new Set(listed);
    return !known.has(parameter);
  };
  for (const module of modules) {
    for (const [name, value] of containersOf(module)) {
      if (searched.has(value)) continue;
      const values = firstValuesIn(value);
      if (values.length > 1) searched.add(value);
      if (!values.flatMap((each) => parametersOf(each, module)).some(isStray)) continue;
      const [kind, remedy] = Array.isArray(value)
        ? ['array', 'nn.ModuleList or nn.ParameterList']
        : [isMap(value) ? 'Map' : 'object', 'nn.ModuleDict or nn.ParameterDict'];
      const problem = `${module.constructor.name}.${name} is a plain ${kind}, so the parameters in it are not trained, moved or saved`;
      warnOnce(`parameters: ${problem}; use ${remedy}`, module.constructor);
    }
  }
}
