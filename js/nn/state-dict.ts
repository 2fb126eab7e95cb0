// State dicts: modules, optimisers, schedules and loaders are all saved as a flat object of tensors by name.

import { describe, TensorweftError } from '../errors.js';
import { tensor } from '../ops/data.js';
import { refuse } from '../ops/parameters.js';
import { QuantizedTensor } from '../quantized.js';
import { isMap, isPlainObject } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import { isFloating, type Nested } from '../types.js';
import { text } from './options.js';

/** Tensors by their dotted names, as in PyTorch. */
export type StateDict = Record<string, Tensor>;

/** A state dict, or a Map of the same. */
export type StateLike = Readonly<StateDict> | ReadonlyMap<string, Tensor>;

export type Weight = Tensor | QuantizedTensor;

/** A state dict, or a Map, in which weights may be quantised. */
export type WeightsLike = Readonly<Record<string, Weight>> | ReadonlyMap<string, Weight>;

/** What a state's keys start with, so that several states can share a file. */
export const PREFIXED = [text('prefix', '')] as const;

/** The result has no prototype, since a tensor may be named `__proto__` or `constructor`. */
export function toStateDict<Value>(entries: Iterable<readonly [string, Value]>, prefix = ''): Record<string, Value> {
  const state: Record<string, Value> = Object.create(null);
  for (const [key, value] of entries) state[prefix + key] = value;
  return state;
}

/** The tensors and quantised weights whose keys start with `prefix`, by the rest of their keys. */
export function weightsOf(caller: string, state: WeightsLike, prefix = ''): Map<string, Weight> {
  if (!isMap(state) && !isPlainObject(state)) {
    const hint =
      'then' in Object(state) ? '; await it first' : 'stateDict' in Object(state) ? '; call stateDict()' : '';
    refuse(caller, `expected tensors by name, but got ${describe(state)}${hint}`);
  }
  const entries = (isMap(state) ? [...state] : Object.entries(state)).filter(([key]) => String(key).startsWith(prefix));
  for (const [key, value] of entries) {
    if (!(value instanceof Tensor || value instanceof QuantizedTensor))
      refuse(caller, `${key} is ${describe(value)}, not a tensor`);
  }
  return new Map(entries.map(([key, value]) => [String(key).slice(prefix.length), value as Weight]));
}

/** A number, a flag or a list of them as a tensor to save. `float64` holds JavaScript's numbers exactly. */
export const saved = (value: Nested<number | boolean>): Tensor =>
  tensor(value, { dtype: typeof value === 'boolean' ? 'bool' : 'float64', device: 'cpu' });

/** A property's name as it is saved: `weightDecay` is `weight_decay`. */
export const snakeCase = (name: string): string => name.replace(/[A-Z]/g, '_$&').toLowerCase();

/** Checks a saved state against what its owner expects, and reports all that differs at once. */
export class StateCheck {
  readonly missingKeys: string[] = [];
  readonly #left: Map<string, Weight>;
  readonly #problems: string[] = [];

  constructor(
    state: WeightsLike,
    readonly prefix: string,
  ) {
    this.#left = weightsOf('loadStateDict', state, prefix);
  }

  get unexpectedKeys(): string[] {
    return [...this.#left.keys()].map((key) => this.prefix + key);
  }

  has(key: string): boolean {
    return this.#left.has(key);
  }

  /** The next part of each key that starts with `prefix`, up to a dot. */
  namesUnder(prefix: string): string[] {
    const keys = [...this.#left.keys()].filter((key) => key.startsWith(prefix));
    return [...new Set(keys.map((key) => key.slice(prefix.length).split('.')[0] as string))];
  }

  /** The tensor or quantised weight under `key`, unless it is missing or sparse. */
  takeWeight(key: string): Weight | undefined {
    const found = this.#left.get(key);
    this.#left.delete(key);
    if (!found) return void this.missingKeys.push(this.prefix + key);
    return found instanceof Tensor && found.layout !== 'strided' ? this.report(key, 'is sparse') : found;
  }

  /** `found`, unless it lacks this shape. */
  fitting<Found extends Weight>(key: string, found: Found | undefined, shape: readonly number[]): Found | undefined {
    const [wanted, actual] = [shape.join(', '), found?.shape.join(', ')];
    return !found || wanted === actual ? found : this.report(key, `has shape [${actual}], but must have [${wanted}]`);
  }

  /** The tensor under `key`, unless it is missing or misshapen. A null `shape` allows any. */
  take(key: string, shape: readonly number[] | null): Tensor | undefined {
    const found = this.takeWeight(key);
    if (found instanceof QuantizedTensor) return this.report(key, 'is quantised');
    return shape ? this.fitting(key, found, shape) : found;
  }

  /** The value that `saved` stored under `key`, which must have the type and length of `model`. */
  read<Value extends number | boolean | readonly number[]>(key: string, model: Value): Value {
    const value = this.#takeExact(key, Array.isArray(model) ? [model.length] : [])?.tolist() ?? model;
    return (typeof model === 'boolean' ? Boolean(value) : value) as Value;
  }

  /** The same, of whatever type and length it was saved with. */
  readAny(key: string): number | boolean | number[] | undefined {
    const found = this.#takeExact(key, null);
    if (found && found.ndim > 1) return this.report(key, 'has more than one dimension');
    return found?.dtype === 'bool' && found.ndim === 0 ? Boolean(found.item()) : (found?.tolist() as number | number[]);
  }

  #takeExact(key: string, shape: readonly number[] | null): Tensor | undefined {
    const found = this.take(key, shape);
    if (found && isFloating(found.dtype) && found.dtype !== 'float64')
      this.report(key, `was rounded to ${found.dtype}, as by saving with a dtype, but must be float64`);
    return found;
  }

  report(key: string, problem: string): undefined {
    this.#problems.push(`${this.prefix}${key} ${problem}`);
  }

  /** Throws if anything was misshapen or, when `strict`, missing or left over. */
  finish(strict = true): void {
    const lists = strict ? Object.entries({ missing: this.missingKeys, unexpected: this.unexpectedKeys }) : [];
    const problems = [
      ...this.#problems,
      ...lists.filter(([, keys]) => keys.length > 0).map(([kind, keys]) => `${kind} keys: ${keys.join(', ')}`),
    ];
    if (problems.length > 0) throw new TensorweftError('INVALID_ARGUMENT', `loadStateDict: ${problems.join('; ')}`);
  }
}
