import { describe, TensorweftError } from '../errors.js';
import { zerosLike } from '../ops/creation.js';
import { DISPOSE, keep } from '../runtime/lifetime.js';
import { nativeFunction } from '../runtime/message.js';
import { Tensor } from '../tensor.js';

/** Parameters with the options that apply to them. The options may be changed between steps. */
export type ParamGroup<Options> = Options & { params: Tensor[] };

/** Tensors to train, or groups of them with options of their own. */
export type Params<Options> = Iterable<Tensor> | Iterable<Partial<Options> & { params: Iterable<Tensor> }>;

/** What an optimiser remembers about one parameter. */
export interface State {
  steps: number;
  tensors: Tensor[];
}

const hasGrad = nativeFunction<[Tensor], boolean>('has_grad', 'step');

/** The base of the optimisers. Its state belongs to it, and outlives any scope. */
export abstract class Optimizer<Options extends object = object> {
  readonly paramGroups: ParamGroup<Options>[];
  readonly #states = new Map<Tensor, State>();

  protected constructor(caller: string, params: Params<Options>, defaults: Options) {
    const refuse = (problem: string): never => {
      throw new TensorweftError('INVALID_ARGUMENT', `${caller}: ${problem}`);
    };
    if (typeof params?.[Symbol.iterator] !== 'function') refuse(`params is ${describe(params)}, but must be an array`);
    const items = [...params];
    const groups = (items[0] instanceof Tensor ? [{ params: items }] : items) as { params?: Iterable<Tensor> }[];
    this.paramGroups = groups.map((group) => ({ ...defaults, ...group, params: [...(group?.params ?? [])] }));

    const all = this.paramGroups.flatMap((group) => group.params);
    if (all.length === 0) refuse('there are no parameters to optimise');
    if (!all.every((each) => each instanceof Tensor && each.isLeaf)) refuse('every parameter must be a leaf tensor');
    if (new Set(all).size < all.length) refuse('a parameter appears more than once');
    for (const group of this.paramGroups) {
      for (const [name, value] of Object.entries(group)) {
        const numbers = name in defaults ? [value].flat().filter((each) => typeof each === 'number') : [];
        if (!numbers.every((each) => each >= 0 && (name !== 'betas' || each < 1)))
          refuse(`${name} cannot be ${describe(value)}`);
      }
    }
  }

  /** Updates each parameter that has a gradient. */
  step(): void {
    for (const group of this.paramGroups) {
      for (const parameter of group.params) if (hasGrad(parameter)) this.update(parameter, group);
    }
  }

  /** Drops every parameter's gradient. */
  zeroGrad(): void {
    for (const group of this.paramGroups) for (const parameter of group.params) parameter.grad = null;
  }

  /** Disposes of the optimiser's own state. */
  dispose(): void {
    for (const { tensors } of this.#states.values()) for (const tensor of tensors) tensor.dispose();
    this.#states.clear();
  }

  [DISPOSE](): void {
    this.dispose();
  }

  protected abstract update(parameter: Tensor, options: Options): void;

  /** Counts a step for the parameter, and gives its state, whose `count` tensors start as zeros. */
  protected advance(parameter: Tensor, count: number): State {
    const state = this.#states.get(parameter) ?? {
      steps: 0,
      tensors: keep(Array.from({ length: count }, () => zerosLike(parameter))),
    };
    this.#states.set(parameter, state);
    state.steps++;
    return state;
  }
}
