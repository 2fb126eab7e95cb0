import { describe, TensorweftError } from '../errors.js';
import { enableGrad, noGrad } from '../grad-mode.js';
import { type ZEROING, zeroGradients } from '../nn/module.js';
import { aFunction, amount, isCount, options, text, violationOf } from '../nn/options.js';
import {
  PREFIXED,
  StateCheck,
  type StateDict,
  type StateLike,
  saved,
  snakeCase,
  toStateDict,
} from '../nn/state-dict.js';
import { zerosLike } from '../ops/creation.js';
import { type Arguments, refuse } from '../ops/parameters.js';
import { guard, Observed } from '../runtime/guards.js';
import { DISPOSE, isPlainObject, keep, scope } from '../runtime/lifetime.js';
import { nativeFunction } from '../runtime/message.js';
import { Tensor } from '../tensor.js';
import { type Algorithm, algorithmOf, always } from './algorithm.js';
import { Group, type ParamGroup, type TensorOptions } from './group.js';
import { clearState, isSavable, newState, type ParameterState, readState, savedState } from './parameter-state.js';
import { flattened, isTorchState, type TorchOptimizerState } from './torch-state.js';

/** Tensors to train, with the options that differ from the optimiser's. */
export type GroupOptions<Options> = Partial<Omit<ParamGroup<Options>, 'params'>> & {
  params: Tensor | Iterable<Tensor>;
};

/** Tensors to train, or groups of them. */
export type Params<Options> = Iterable<Tensor> | Iterable<GroupOptions<Options>>;

const hasGrad = nativeFunction<[Tensor], boolean>('has_grad', 'step');
const EXTRAS = [text('name', null), amount('initialLr', null)] as const;
const STEPPING = [aFunction<() => unknown>()('closure', null)] as const;

/** Zeros for each element that a parameter stores, which for a sparse one is each of its values. */
const zerosFor = (parameter: Tensor): Tensor =>
  scope(() => zerosLike(parameter.layout === 'strided' ? parameter : parameter.values()));

const optionKey = (group: number, name: string) => `param_groups.${group}.${snakeCase(name)}`;

/** The method that makes a schedule set the learning rates just before they are next used. */
export const DEFER_RATES = Symbol('deferRates');

/**
 * The base of the optimisers. Its state belongs to it, and outlives any scope. A subclass gives its default options to
 * `super`, and defines `step`.
 */
export abstract class Optimizer<
  Options extends { lr: number } = { lr: number },
  State = ParameterState,
> extends Observed {
  /** Each parameter's running values. What is assigned to them is kept, and is saved by `stateDict`. */
  state: { get(parameter: Tensor): State } = { get: (parameter) => this.#stateOf(parameter) as State };
  /** Goes up whenever the next step would need other commands or tensors than the last, and so a new trace. */
  readonly #revision = { count: 0 };
  readonly #algorithm: Algorithm<Options>;
  readonly #defaults: Options;
  readonly #groups: Group<Options>[] = [];
  #paramGroups: readonly ParamGroup<Options>[] = [];
  readonly #states = new Map<Tensor, ParameterState>();
  #deferredRates: (() => void) | null = null;

  constructor(params: Params<Options>, defaults: Options) {
    super();
    this.#algorithm = algorithmOf(new.target.name, defaults);
    const { name, parameters } = this.#algorithm;
    this.#defaults = options(name, parameters, [defaults]) as unknown as Options;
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
    return this.#paramGroups;
  }

  /** Trains more parameters, such as those of a layer that has been thawed. */
  addParamGroup(group: GroupOptions<Options>): void {
    const { name, parameters, problem } = this.#algorithm;
    if (!isPlainObject(group) || !group.params)
      refuse(name, `a group must be an object with params, but is ${describe(group)}`);
    const { params, ...own } = group;
    const given = Object.entries(own).filter(([, value]) => value !== undefined);
    const values = options(name, [...parameters, ...EXTRAS], [{ ...this.#defaults, ...Object.fromEntries(given) }]);

    const tensors = params instanceof Tensor || !(Symbol.iterator in Object(params)) ? [params] : [...params];
    if (!tensors.every((each) => each instanceof Tensor && each.isLeaf))
      refuse(name, 'every parameter must be a leaf tensor');
    const all = [...this.#parameters(), ...tensors];
    if (new Set(all).size < all.length) refuse(name, 'a parameter appears more than once');
    const violation = problem?.(values as unknown as Options, tensors as Tensor[], this.#groups.length);
    if (violation) refuse(name, violation);

    const paramGroup = { params: Object.freeze(tensors), ...values } as ParamGroup<Options>;
    for (const { name } of EXTRAS) if (paramGroup[name] === null) delete paramGroup[name];
    const added = new Group(name, parameters, paramGroup, {
      onRestructure: () => this.#revision.count++,
      onRateUse: () => this.#settleRates(),
    });
    this.#groups.push(added);
    this.#paramGroups = Object.freeze([...this.#paramGroups, paramGroup]);
    for (const [place, parameter] of paramGroup.params.entries()) {
      const state = newState(name);
      for (const [slot, key] of Object.keys(this.#algorithm.slots).entries())
        Object.defineProperty(state, key, { get: () => added.states[place]?.[slot] ?? undefined });
      this.#states.set(parameter, state);
    }
    this.#revision.count++;
  }

  /** Updates each parameter that has a gradient. A `closure` is called first, to compute them, and its result is returned. */
  step(): void;
  step<Loss>(closure: () => Loss): Loss;
  step(...args: unknown[]): unknown {
    const { closure } = options('step', STEPPING, args);
    const { name, step } = this.#algorithm;
    if (!step) refuse(name, 'a subclass of Optimizer must define step(), without calling super.step()');
    const loss = closure ? enableGrad(closure) : undefined;
    this.#beginUse('step');
    for (const group of this.#groups) {
      this.#startStates(group);
      step(group);
    }
    return loss;
  }

  /**
   * A group's numeric options as new 0-d tensors, which work with tensors on any device. A compiled step that uses these
   * follows their new values, where one that reads `group.lr` is traced again for each.
   */
  protected tensorOptions(group: ParamGroup<Options>): TensorOptions<Options> {
    this.#beginUse('tensorOptions');
    const found = this.#groups.find(({ paramGroup }) => paramGroup === group);
    if (!found) refuse('tensorOptions', `${describe(group)} is not one of this optimiser's paramGroups`);
    // A 0-d parameter would take the dtype of a float64 option, which a GPU lacks.
    const dtype = group.params.some((each) => each.dtype === 'float64') ? 'float64' : 'float32';
    const converted = Object.entries(found.mirrors).map(([name, mirror]) => [
      name,
      mirror instanceof Tensor ? mirror.to(dtype) : mirror.map((each) => each.to(dtype)),
    ]);
    return Object.fromEntries(converted);
  }

  /** @internal */
  [DEFER_RATES](setRates: () => void): void {
    this.#settleRates();
    this.#deferredRates = setRates;
    this.#revision.count++;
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
    return scope(() => toStateDict(this.#entries(), prefix));
  }

  /**
   * Copies in what `stateDict` gave, or what PyTorch's `state_dict` did. If it does not fit these groups and parameters,
   * it throws and changes nothing.
   */
  loadStateDict(state: StateLike | TorchOptimizerState, ...args: Arguments<typeof PREFIXED>): void {
    const { prefix } = options('loadStateDict', PREFIXED, args);
    let id = 0;
    scope(() => {
      const flat = isTorchState(state) ? flattened(state, toStateDict(this.#entries()), this.#hasSlots) : state;
      const check = new StateCheck(flat, prefix);
      const commits = this.#groups.flatMap((group, index) => [
        this.#readOptions(check, group, index),
        ...group.paramGroup.params.flatMap((parameter, place) => [
          this.#readSlots(check, group, place, id),
          this.#readAssigned(check, parameter, id++),
        ]),
      ]);
      check.finish();
      for (const commit of commits) commit();
    });
    this.#revision.count++;
  }

  /** Disposes of the optimiser's own state. It cannot be used afterwards. */
  dispose(): void {
    for (const group of this.#groups) group.dispose();
    for (const state of this.#states.values()) clearState(state);
    this.#revision.count++;
  }

  [DISPOSE](): void {
    this.dispose();
  }

  #guardRevision(): void {
    const revision = this.#revision;
    guard(revision, 'count', () => revision.count);
  }

  /** A trace that sets the rates must not be replayed, so this outdates it. */
  #settleRates(): void {
    const setRates = this.#deferredRates;
    if (!setRates) return;
    this.#deferredRates = null;
    this.#guardRevision();
    this.#revision.count++;
    setRates();
  }

  #beginUse(caller: string): void {
    this.#guardRevision();
    if (this.#groups.some(({ steps }) => steps.handle < 0))
      throw new TensorweftError('DISPOSED', `${caller}: the optimiser has been disposed of`);
    this.#settleRates();
  }

  #stateOf(parameter: Tensor): ParameterState {
    this.#beginUse('state.get');
    return (
      this.#states.get(parameter) ??
      refuse('state.get', `${describe(parameter)} is not one of this optimiser's parameters`)
    );
  }

  get #hasSlots(): boolean {
    return Object.keys(this.#algorithm.slots).length > 0;
  }

  /** What is assigned to the state of one of the library's algorithms is saved apart from its slots, which are checked. */
  #assignedPrefix(id: number): string {
    return `${this.#hasSlots ? 'extra_state' : 'state'}.${id}.`;
  }

  #entries(): [string, Tensor][] {
    const slots = Object.keys(this.#algorithm.slots);
    const entries: [string, Tensor][] = [];
    let id = 0;
    for (const [index, { paramGroup, steps, states }] of this.#groups.entries()) {
      entries.push([optionKey(index, 'params'), saved(states.map((_, place) => id + place)).long()]);
      for (const { name } of [...this.#algorithm.parameters, EXTRAS[1]]) {
        const value = Reflect.get(paramGroup, name);
        if (isSavable(value)) entries.push([optionKey(index, name), saved(value)]);
      }
      for (const [place, state] of states.entries()) {
        if (state.some(Boolean)) entries.push([`state.${id}.step`, steps.at(place)]);
        for (const [slot, value] of state.entries())
          if (value) entries.push([`state.${id}.${slots[slot]}`, value.detach()]);
        const assigned = this.#states.get(paramGroup.params[place] as Tensor) as ParameterState;
        entries.push(...savedState(assigned, this.#assignedPrefix(id++)));
      }
    }
    return entries;
  }

  #startingValue(slot: string, parameter: Tensor, values: Options): Tensor {
    const start = this.#algorithm.starts?.[slot];
    return start ? scope(() => start(zerosFor(parameter), values)) : zerosFor(parameter);
  }

  #parameters(): Tensor[] {
    this.#guardRevision();
    return this.#groups.flatMap(({ paramGroup }) => paramGroup.params);
  }

  /** Running values start when they are first needed. */
  #startStates({ paramGroup, values, states }: Group<Options>): void {
    const used = Object.entries(this.#algorithm.slots).map(([slot, uses]) => (uses(values) ? slot : null));
    for (const [place, parameter] of paramGroup.params.entries()) {
      const state = states[place] as (Tensor | null)[];
      if (used.every((needed, slot) => !needed || state[slot]) || !hasGrad(parameter)) continue;
      states[place] = used.map(
        (needed, slot) => state[slot] ?? (needed ? keep(this.#startingValue(needed, parameter, values)) : null),
      );
      this.#revision.count++;
    }
  }

  /** Checks a group's saved options, and gives the function that applies them. */
  #readOptions(check: StateCheck, { paramGroup }: Group<Options>, index: number): () => void {
    check.take(optionKey(index, 'params'), [paramGroup.params.length]);
    const values = [...this.#algorithm.parameters, EXTRAS[1]].flatMap((parameter) => {
      const key = optionKey(index, parameter.name);
      const present = parameter === EXTRAS[1] ? null : Reflect.get(paramGroup, parameter.name);
      // An option that is a string, a function or null is not saved.
      if (!isSavable(present) && !check.has(key)) return [];
      const value = isSavable(present) ? check.read(key, present) : check.readAny(key);
      const violation = violationOf(parameter, value);
      if (violation) check.report(key, violation);
      return [[parameter.name, value]];
    });
    return () => Object.assign(paramGroup, Object.fromEntries(values));
  }

  /** The same for one parameter's running values, which are copied to its device and dtype. */
  #readSlots(
    check: StateCheck,
    { paramGroup, values, steps, states }: Group<Options>,
    place: number,
    id: number,
  ): () => void {
    const parameter = paramGroup.params[place] as Tensor;
    const slots = Object.entries(this.#algorithm.slots);
    const started =
      this.#hasSlots && ['step', ...slots.map(([name]) => name)].some((name) => check.has(`state.${id}.${name}`));
    const count = started ? check.read<number>(`state.${id}.step`, 0) : 0;
    if (!isCount(count)) check.report(`state.${id}.step`, `is ${count}, which is not a count`);
    const copies = slots.map(([name, uses]) => {
      // A value that only some options use may not have been started yet.
      const wanted = check.has(`state.${id}.${name}`) || (started && uses === always);
      if (!wanted) return null;
      const copy = this.#startingValue(name, parameter, values);
      const source = check.take(`state.${id}.${name}`, copy.shape);
      return source ? noGrad(() => copy.copy_(source)) : null;
    });
    return () => {
      for (const old of states[place] ?? []) old?.dispose();
      states[place] = keep(copies);
      steps.setAt(place, count);
    };
  }

  /** The same for the values that were assigned to its state. */
  #readAssigned(check: StateCheck, parameter: Tensor, id: number): () => void {
    const values = readState(check, this.#assignedPrefix(id), parameter);
    const state = this.#states.get(parameter) as ParameterState;
    return () => {
      clearState(state);
      for (const [name, value] of values) state[name] = value;
    };
  }
}
