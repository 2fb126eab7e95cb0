import { describe, TensorweftError } from '../errors.js';
import { enableGrad, noGrad } from '../grad-mode.js';
import { type ZEROING, zeroGradients } from '../nn/module.js';
import { aFunction, amount, isCount, options, text, violationOf } from '../nn/options.js';
import { PREFIXED, StateCheck, type StateDict, type StateLike, saved, toStateDict } from '../nn/state-dict.js';
import { zerosLike } from '../ops/creation.js';
import { type Arguments, type Parameters, refuse } from '../ops/parameters.js';
import { guard, Observed } from '../runtime/guards.js';
import { DISPOSE, isPlainObject, keep, scope } from '../runtime/lifetime.js';
import { nativeFunction } from '../runtime/message.js';
import { Tensor } from '../tensor.js';
import { Group, type OptionValue, type ParamGroup } from './group.js';

/** Tensors to train, with the options that differ from the optimiser's. */
export type GroupOptions<Options> = Partial<Omit<ParamGroup<Options>, 'params'>> & {
  params: Tensor | Iterable<Tensor>;
};

/** Tensors to train, or groups of them. */
export type Params<Options> = Iterable<Tensor> | Iterable<GroupOptions<Options>>;

/** What sets one optimiser apart. */
export interface Algorithm<Options> {
  name: string;
  parameters: Parameters;
  /** PyTorch's name for each running value of a parameter, and whether these options use it. */
  slots: Record<string, (options: Options) => unknown>;
  /** What is wrong with a combination of options, if anything. */
  problem?(options: Options): string | false;
  step(group: Group<Options>): void;
}

const hasGrad = nativeFunction<[Tensor], boolean>('has_grad', 'step');
const EXTRAS = [text('name', null), amount('initialLr', null)] as const;
const STEPPING = [aFunction<() => unknown>()('closure', null)] as const;

/** Zeros for each element that a parameter stores, which for a sparse one is each of its values. */
const zerosFor = (parameter: Tensor): Tensor =>
  scope(() => zerosLike(parameter.layout === 'strided' ? parameter : parameter.values()));

const optionKey = (group: number, name: string) =>
  `param_groups.${group}.${name.replace(/[A-Z]/g, '_$&').toLowerCase()}`;

/** The base of the optimisers. Its state belongs to it, and outlives any scope. */
export abstract class Optimizer<Options extends { lr: number } = { lr: number }> extends Observed {
  /** Goes up whenever the next step would need other commands or tensors than the last, and so a new trace. */
  readonly #revision = { count: 0 };
  readonly #algorithm: Algorithm<Options>;
  readonly #defaults: Options;
  readonly #groups: Group<Options>[] = [];

  /** @internal */
  protected constructor(algorithm: Algorithm<Options>, params: Params<Options>, args: readonly unknown[]) {
    super();
    if (!algorithm?.slots)
      refuse(new.target.name, 'Optimizer cannot be extended; update the parameters in tw.noGrad()');
    const { name, parameters } = algorithm;
    this.#algorithm = algorithm;
    this.#defaults = options(name, parameters, args) as unknown as Options;
    if (!(Symbol.iterator in Object(params)) || params instanceof Tensor || 'parameters' in Object(params)) {
      refuse(name, `params is ${describe(params)}, but must be an array, such as a module's parameters()`);
    }
    const items = [...params];
    if (items.length === 0) refuse(name, 'there are no parameters to optimise');
    try {
      for (const group of isPlainObject(items[0]) ? items : [{ params: items }])
        this.addParamGroup(group as GroupOptions<Options>);
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /** The groups of parameters, each with its options. */
  get paramGroups(): readonly ParamGroup<Options>[] {
    this.#guardRevision();
    return Object.freeze(this.#groups.map(({ paramGroup }) => paramGroup));
  }

  /** Trains more parameters, such as those of a layer that has been thawed. */
  addParamGroup(group: GroupOptions<Options>): void {
    const { name, parameters, problem } = this.#algorithm;
    if (!isPlainObject(group) || !group.params)
      refuse(name, `a group must be an object with params, but is ${describe(group)}`);
    const { params, ...own } = group;
    const given = Object.entries(own).filter(([, value]) => value !== undefined);
    const values = options(name, [...parameters, ...EXTRAS], [{ ...this.#defaults, ...Object.fromEntries(given) }]);
    const violation = problem?.(values as unknown as Options);
    if (violation) refuse(name, violation);

    const tensors = params instanceof Tensor || !(Symbol.iterator in Object(params)) ? [params] : [...params];
    if (!tensors.every((each) => each instanceof Tensor && each.isLeaf))
      refuse(name, 'every parameter must be a leaf tensor');
    const all = [...this.#parameters(), ...tensors];
    if (new Set(all).size < all.length) refuse(name, 'a parameter appears more than once');

    const paramGroup = {
      params: Object.freeze(tensors),
      ...Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null)),
    };
    this.#groups.push(new Group(name, parameters, paramGroup as ParamGroup<Options>, () => this.#revision.count++));
    this.#revision.count++;
  }

  /** Updates each parameter that has a gradient. A `closure` is called first, to compute them, and its result is returned. */
  step(): void;
  step<Loss>(closure: () => Loss): Loss;
  step(...args: unknown[]): unknown {
    const { closure } = options('step', STEPPING, args);
    const loss = closure ? enableGrad(closure) : undefined;
    this.#guardRevision();
    for (const group of this.#groups) {
      if (group.steps.handle < 0) throw new TensorweftError('DISPOSED', 'step: the optimiser has been disposed of');
      this.#startStates(group);
      this.#algorithm.step(group);
    }
    return loss;
  }

  /** Drops every parameter's gradient, or if `setToNone` is false, fills it with zeros. */
  zeroGrad(...args: Arguments<typeof ZEROING>): void {
    zeroGradients(this.#parameters(), args);
  }

  /**
   * The options and the running values, as tensors that `saveSafetensors` can write. The keys are the paths in
   * PyTorch's nested dictionary, such as 'param_groups.0.lr' and 'state.3.exp_avg'.
   */
  stateDict(...args: Arguments<typeof PREFIXED>): StateDict {
    const { prefix } = options('stateDict', PREFIXED, args);
    const slots = Object.keys(this.#algorithm.slots);
    const entries: [string, Tensor][] = [];
    let id = 0;
    return scope(() => {
      for (const [index, { paramGroup, steps, states }] of this.#groups.entries()) {
        entries.push([optionKey(index, 'params'), saved(states.map((_, place) => id + place)).long()]);
        for (const { name } of [
          ...this.#algorithm.parameters,
          ...(paramGroup.initialLr === undefined ? [] : [EXTRAS[1]]),
        ]) {
          entries.push([optionKey(index, name), saved(Reflect.get(paramGroup, name) as OptionValue)]);
        }
        for (const [place, state] of states.entries()) {
          if (state.some(Boolean)) entries.push([`state.${id}.step`, steps.at(place)]);
          for (const [slot, value] of state.entries())
            if (value) entries.push([`state.${id}.${slots[slot]}`, value.detach()]);
          id++;
        }
      }
      return toStateDict(entries, prefix);
    });
  }

  /** Copies in what `stateDict` gave. If it does not fit these groups and parameters, it throws and changes nothing. */
  loadStateDict(state: StateLike, ...args: Arguments<typeof PREFIXED>): void {
    const check = new StateCheck(state, options('loadStateDict', PREFIXED, args).prefix);
    let id = 0;
    scope(() => {
      const commits = this.#groups.flatMap((group, index) => [
        this.#readOptions(check, group, index),
        ...group.states.map((_, place) => this.#readState(check, group, place, id++)),
      ]);
      check.finish();
      for (const commit of commits) commit();
    });
    this.#revision.count++;
  }

  /** Disposes of the optimiser's own state. It cannot be used afterwards. */
  dispose(): void {
    for (const group of this.#groups) group.dispose();
    this.#revision.count++;
  }

  [DISPOSE](): void {
    this.dispose();
  }

  #guardRevision(): void {
    const revision = this.#revision;
    guard(revision, 'count', () => revision.count);
  }

  #parameters(): Tensor[] {
    this.#guardRevision();
    return this.#groups.flatMap(({ paramGroup }) => paramGroup.params);
  }

  /** Running values start as zeros, when they are first needed. */
  #startStates({ paramGroup, values, states }: Group<Options>): void {
    const used = Object.values(this.#algorithm.slots).map((uses) => Boolean(uses(values)));
    for (const [place, parameter] of paramGroup.params.entries()) {
      const state = states[place] as (Tensor | null)[];
      if (used.every((needed, slot) => !needed || state[slot]) || !hasGrad(parameter)) continue;
      states[place] = used.map((needed, slot) => state[slot] ?? (needed ? keep(zerosFor(parameter)) : null));
      this.#revision.count++;
    }
  }

  /** Checks a group's saved options, and gives the function that applies them. */
  #readOptions(check: StateCheck, { paramGroup }: Group<Options>, index: number): () => void {
    check.take(optionKey(index, 'params'), [paramGroup.params.length]);
    const scheduled = check.has(optionKey(index, 'initialLr'));
    const values = [...this.#algorithm.parameters, ...(scheduled ? [EXTRAS[1]] : [])].map((parameter) => {
      const key = optionKey(index, parameter.name);
      const value = check.read(key, (Reflect.get(paramGroup, parameter.name) ?? 0) as OptionValue);
      const violation = violationOf(parameter, value);
      if (violation) check.report(key, violation);
      return [parameter.name, value];
    });
    return () => Object.assign(paramGroup, Object.fromEntries(values));
  }

  /** The same for one parameter's running values, which are copied to its device and dtype. */
  #readState(check: StateCheck, { paramGroup, steps, states }: Group<Options>, place: number, id: number): () => void {
    const parameter = paramGroup.params[place] as Tensor;
    const slots = Object.entries(this.#algorithm.slots);
    const started = ['step', ...slots.map(([name]) => name)].some((name) => check.has(`state.${id}.${name}`));
    const count = started ? check.read<number>(`state.${id}.step`, 0) : 0;
    if (!isCount(count)) check.report(`state.${id}.step`, `is ${count}, which is not a count`);
    const copies = slots.map(([name, uses]) => {
      // A value that only some options use may not have been started yet.
      const wanted = check.has(`state.${id}.${name}`) || (started && uses === always);
      if (!wanted) return null;
      const copy = zerosFor(parameter);
      const source = check.take(`state.${id}.${name}`, copy.shape);
      return source ? noGrad(() => copy.copy_(source)) : null;
    });
    return () => {
      for (const old of states[place] ?? []) old?.dispose();
      states[place] = keep(copies);
      steps.setAt(place, count);
    };
  }
}

/** For a running value that every step uses. */
export const always = (): boolean => true;
