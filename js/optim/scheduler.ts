// The base of the schedules for the learning rate.
import { describe } from '../errors.js';
import { isAmount, isCount, options, ruled, violationOf } from '../nn/options.js';
import {
  PREFIXED,
  StateCheck,
  type StateDict,
  type StateLike,
  saved,
  snakeCase,
  toStateDict,
} from '../nn/state-dict.js';
import { type Arguments, number, type Parameters, refuse, type Values } from '../ops/parameters.js';
import { Observed } from '../runtime/guards.js';
import { DEFER_RATES, Optimizer } from './optimizer.js';
import { isSavable } from './parameter-state.js';

export const lastEpoch = ruled(
  number,
  'an integer, -1 or more',
  (value) => value === -1 || isCount(value),
)('lastEpoch', -1);
const RESUMING = [lastEpoch] as const;

// Internal members are keyed by symbols, so that a subclass may give its own any names.
export const SETTINGS = Symbol('settings');
export const IS_STARTING = Symbol('isStarting');
export const START = Symbol('start');
export const JOIN = Symbol('join');
export const MOVE = Symbol('move');
export const READ = Symbol('read');

/** PyTorch's name for a property, in which a period is `T_max` or `T_0`. */
const keyOf = (name: string): string => snakeCase(name).replace(/^t(_|(?=\d))/, 'T_');

/**
 * The base of the schedules. A subclass defines `getLr`. Its properties that are numbers, booleans or arrays of numbers
 * are saved with it.
 */
export abstract class LRScheduler extends Observed {
  readonly optimizer: Optimizer;
  /** How many times `step` has been called. */
  lastEpoch: number;
  /** Each group's learning rate before any schedule. */
  baseLrs: number[] = [];
  /** @internal The options of one of the library's schedules, which a saved state must have. */
  [SETTINGS]: Parameters = [];
  /** @internal Whether `getLr` is giving the rates that the schedule starts with. */
  protected [IS_STARTING] = false;

  constructor(optimizer: Optimizer, lastEpoch = -1) {
    super();
    const caller = new.target.name;
    if (typeof this.getLr !== 'function') refuse(caller, 'a subclass of LRScheduler must define getLr()');
    if (!((optimizer as unknown) instanceof Optimizer)) refuse(caller, `${describe(optimizer)} is not an optimiser`);
    options(caller, RESUMING, [lastEpoch]);
    if (lastEpoch >= 0 && optimizer.paramGroups.some(({ initialLr }) => initialLr === undefined)) {
      refuse(caller, "to go on from lastEpoch, each group needs an initialLr; load the optimiser's state first");
    }
    this.optimizer = optimizer;
    this.lastEpoch = lastEpoch + 1;
    this[JOIN]();
    // A subclass has no properties until its constructor goes on, so `getLr` must wait.
    optimizer[DEFER_RATES](() => this[START]());
  }

  /** Each group's learning rate for `lastEpoch`. While this runs, each group's `lr` is still the one before. */
  abstract getLr(): number[];

  /** Moves on by one epoch, and sets each group's `lr`. */
  step(...args: never[]): void {
    options('step', [], args);
    this[MOVE](this.lastEpoch + 1);
  }

  /** Each group's learning rate, whoever set it. */
  getLastLr(): number[] {
    return this.optimizer.paramGroups.map(({ lr }) => lr);
  }

  /** The position in the schedule, as tensors that `saveSafetensors` can write. */
  stateDict(...args: Arguments<typeof PREFIXED>): StateDict {
    const { prefix } = options('stateDict', PREFIXED, args);
    const position = this.#position();
    const properties = this.#properties().flatMap(([name, value]) =>
      isSavable(value) ? [[keyOf(name), value] as const] : [],
    );
    return toStateDict(
      [...Object.entries(position), ...properties].map(([key, value]) => [key, saved(value)]),
      prefix,
    );
  }

  /** Goes on from what `stateDict` gave, and sets each group's `lr` to what it was then. */
  loadStateDict(state: StateLike, ...args: Arguments<typeof PREFIXED>): void {
    const check = new StateCheck(state, options('loadStateDict', PREFIXED, args).prefix);
    const commit = this[READ](check, '');
    check.finish();
    commit();
  }

  /** @internal Checks the saved state whose keys start with `prefix`, and gives the function that applies it. */
  [READ](check: StateCheck, prefix: string): () => void {
    const [epoch, baseLrs, rates] = Object.entries(this.#position()).map(([key, model]) => {
      const value = check.read(prefix + key, model);
      // A schedule that waits its turn in a SequentialLR is at -1.
      const isValid = typeof value === 'number' ? value === -1 || isAmount(value) : value.every(isAmount);
      if (!isValid) check.report(prefix + key, `cannot be ${describe(value)}`);
      return value;
    }) as [number, number[], number[]];

    const properties = this.#properties().flatMap(([name, present]) => {
      const key = prefix + keyOf(name);
      const setting = this[SETTINGS].find((each) => each.name === name);
      if (!check.has(key) && !(setting && isSavable(present))) return [];
      const value = check.readAny(key);
      const violation = setting && value !== undefined && violationOf(setting, value);
      if (violation) check.report(key, violation);
      return [[name, value]];
    });
    return () => {
      this.#setRates('loadStateDict', rates);
      Object.assign(this, Object.fromEntries(properties), { lastEpoch: epoch, baseLrs });
    };
  }

  /** @internal Each group joins the schedule at its first step, which for most is the constructor's. */
  protected [JOIN](): void {
    for (const group of this.optimizer.paramGroups.slice(this.baseLrs.length)) {
      group.initialLr ??= group.lr;
      this.baseLrs.push(group.initialLr);
    }
  }

  /** @internal Sets the rates that the schedule starts with. */
  [START](): void {
    this[IS_STARTING] = true;
    try {
      this.#setRates(this.constructor.name, this.getLr());
    } finally {
      this[IS_STARTING] = false;
    }
  }

  /** @internal Goes to an epoch, unless its rates are not valid. */
  protected [MOVE](epoch: number): void {
    // Reading the rates makes any schedule that has not yet started do so.
    this.getLastLr();
    this[JOIN]();
    const before = this.lastEpoch;
    this.lastEpoch = epoch;
    try {
      this.#setRates('step', this.getLr());
    } catch (error) {
      this.lastEpoch = before;
      throw error;
    }
  }

  #position(): Record<string, number | number[]> {
    const rates = this.getLastLr();
    return {
      last_epoch: this.lastEpoch,
      base_lrs: rates.map((lr, group) => this.baseLrs[group] ?? lr),
      last_lr: rates,
    };
  }

  #properties(): [string, unknown][] {
    return Object.entries(this).filter(([name]) => !['optimizer', 'lastEpoch', 'baseLrs', 'lastLr'].includes(name));
  }

  #setRates(caller: string, rates: number[]): void {
    const { paramGroups } = this.optimizer;
    if (!Array.isArray(rates) || rates.length !== paramGroups.length)
      refuse(caller, `getLr gave ${describe(rates)}, but must give a rate for each of ${paramGroups.length} groups`);
    if (!rates.every(isAmount))
      refuse(caller, `the schedule gave the learning rates ${describe(rates)}, but each must be 0 or more`);
    for (const [index, group] of paramGroups.entries()) group.lr = rates[index] as number;
  }
}

/** The class of a schedule whose options are its properties. */
export type Schedule<P extends Parameters> = abstract new (
  optimizer: Optimizer,
  ...args: Arguments<P>
) => LRScheduler & Omit<Values<P>, 'lastEpoch'>;

/** The base of a schedule with these options. `prepare` may check them together, and set up the optimiser for them. */
export function scheduleWith<const P extends Parameters>(
  parameters: P,
  prepare?: (values: Values<P>, optimizer: Optimizer) => void,
): Schedule<P> {
  abstract class WithOptions extends LRScheduler {
    /** The API report reads the defaults from here. */
    static readonly parameters = parameters;

    constructor(optimizer: Optimizer, ...args: unknown[]) {
      const values = options(new.target.name, parameters, args);
      if (optimizer instanceof Optimizer) prepare?.(values, optimizer);
      const { lastEpoch, ...settings } = values as { lastEpoch?: number };
      super(optimizer, lastEpoch);
      this[SETTINGS] = parameters;
      for (const [name, value] of Object.entries(settings))
        Reflect.set(this, name, Array.isArray(value) ? [...value] : value);
      // Starts now, so that any error is the constructor's.
      this.getLastLr();
    }
  }
  return WithOptions as unknown as Schedule<P>;
}
