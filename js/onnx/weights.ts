// The constants that a model owns.

import { keep, nn, scope, Tensor } from '../index.js';
import { isFloating } from '../types.js';
import { type Graph, graphsIn, type Id } from './graph.js';
import { parameterPaths } from './parameter-paths.js';
import { Literal, release, type Target, type Value } from './values.js';

export class Weights {
  /** By id, with holes for the values that are computed. */
  readonly values: (Value | undefined)[] = [];
  readonly parameters = new Map<string, nn.Parameter>();
  /** Each parameter's readable path, by its key in `parameters`. */
  readonly paths = new Map<string, string>();

  constructor(readonly target: Target) {}

  /** Whether a value is a constant, and not a trainable parameter. */
  isFixed(id: Id): boolean {
    return this.values[id] !== undefined && !(this.values[id] instanceof nn.Parameter);
  }

  literal(id: Id): Literal | undefined {
    const value = this.values[id];
    return value instanceof Literal ? value : undefined;
  }

  set(id: Id, value: Value): void {
    this.values[id] = keep(value);
  }

  drop(id: Id): void {
    release(this.values[id]);
    this.values[id] = undefined;
  }

  /** Caches a copy of a literal on the device. A 0-d literal needs none, as ops take it as a number. */
  place(id: Id): void {
    const literal = this.literal(id);
    if (literal && literal.shape.length > 0) literal.placed ??= keep(literal.toTensor(this.target));
  }

  /** Makes parameters of the floating initializers, except for scalars, settings and running statistics. */
  makeTrainable(root: Graph, initializers: ReadonlyMap<Id, string>, defaults: ReadonlyMap<Id, Id>): void {
    const frozen = new Set<Id | undefined>();
    for (const { inputs, operator } of graphsIn(root).flatMap(({ nodes }) => nodes)) {
      for (const index of [...(operator.hostInputs ?? []), ...(operator.frozen ?? [])]) {
        frozen.add(defaults.get(inputs[index] as Id) ?? inputs[index]);
      }
    }
    const keys = new Map<Id, string>();
    for (const [id, name] of initializers) {
      const value = this.values[id] as Tensor | Literal | undefined;
      if (!value || !isFloating(value.dtype) || value.shape.length === 0 || frozen.has(id)) continue;
      const parameter = scope(() => new nn.Parameter(value instanceof Tensor ? value : value.toTensor(this.target)));
      this.drop(id);
      this.set(id, parameter);
      // Sibling subgraphs can each have an initializer of one name.
      const key = this.parameters.has(name) ? `${name}#${id}` : name;
      this.parameters.set(key, parameter);
      keys.set(id, key);
    }
    // An initializer that is also an input reaches its nodes through that input.
    const inputs = new Map(Array.from(defaults, ([input, initializer]) => [initializer, input]));
    const named = new Map(Array.from(keys, ([id, key]) => [inputs.get(id) ?? id, key]));
    for (const [id, path] of parameterPaths(root, named)) this.paths.set(named.get(id) as string, path);
  }

  dispose(): void {
    this.values.splice(0).forEach(release);
    this.parameters.clear();
  }
}
