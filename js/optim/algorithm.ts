// What sets one optimiser apart: declared for those of the library, and inferred from its defaults for a subclass.
import { describe } from '../errors.js';
import { amount, options, ruled, toggle } from '../nn/options.js';
import { kind, type Parameter, type Parameters, refuse } from '../ops/parameters.js';
import { isPlainObject } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { type Group, isNumeric } from './group.js';

export interface Algorithm<Options> {
  name: string;
  parameters: Parameters;
  /** PyTorch's name for each running value of a parameter, and whether these options use it. */
  slots: Record<string, (options: Options) => unknown>;
  /** The starting value of each slot that does not start as `zeros`, which are like the parameter. */
  starts?: Record<string, (zeros: Tensor, options: Options) => Tensor>;
  /** What is wrong with a new group, if anything. `earlier` is the number of groups before it. */
  problem?(options: Options, params: readonly Tensor[], earlier: number): string | false;
  /** Left out by an optimiser that has a `step` of its own. */
  step?(group: Group<Options>): void;
}

/** For a running value that every step uses. */
export const always = (): boolean => true;

const declared = new WeakMap<object, unknown>();

/** The defaults of one of the library's optimisers, from its constructor's arguments. They remember its algorithm. */
export function defaultsOf<Options>(algorithm: Algorithm<Options>, args: readonly unknown[]): Options {
  const defaults = options(algorithm.name, algorithm.parameters, args);
  declared.set(defaults, algorithm);
  return defaults as Options;
}

/** An option whose later values must be like its default. */
function optionLike(name: string, model: unknown): Parameter {
  if (name === 'lr') return amount(name, model as number);
  if (typeof model === 'boolean') return toggle(name, model);
  if (!isNumeric(model)) return kind<unknown>()(name, model);
  const isNumber = (value: unknown) => typeof value === 'number' && !Number.isNaN(value);
  if (typeof model === 'number') return ruled(kind<unknown>(), 'a number', isNumber)(name, model);
  const fits = (value: unknown) => Array.isArray(value) && value.length === model.length && value.every(isNumber);
  return ruled(kind<unknown>(), `${model.length} numbers`, fits)(name, model);
}

export function algorithmOf<Options>(name: string, defaults: Options): Algorithm<Options> {
  if (!isPlainObject(defaults))
    refuse(
      name,
      `super() needs the parameters and then the default options, such as { lr }, but got ${describe(defaults)}`,
    );
  const reserved = ['params', 'name', 'initialLr'].find((key) => key in defaults);
  if (reserved) refuse(name, `an option cannot be named ${reserved}`);
  const parameters = Object.entries(defaults).map(([key, model]) => optionLike(key, model));
  return (declared.get(defaults) as Algorithm<Options> | undefined) ?? { name, parameters, slots: {} };
}
