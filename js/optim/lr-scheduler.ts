// Schedules for the learning rate. As in PyTorch, all but LambdaLR work from the current rate, so they can be chained.
import { describe } from '../errors.js';
import { amount, isAmount, isCount, options, positive, ruled } from '../nn/options.js';
import { PREFIXED, StateCheck, type StateDict, type StateLike, saved, toStateDict } from '../nn/state-dict.js';
import { type Arguments, kind, number, refuse } from '../ops/parameters.js';
import { Observed } from '../runtime/guards.js';
import { Optimizer } from './optimizer.js';

const lastEpoch = ruled(number, 'an integer, -1 or more', (value) => value === -1 || isCount(value))('lastEpoch', -1);

const SETTINGS = Symbol('settings');
const RATE = Symbol('rate');

/** The base of the schedules. */
export abstract class LRScheduler extends Observed {
  readonly optimizer: Optimizer;
  /** How many times `step` has been called. */
  lastEpoch: number;
  /** Each group's learning rate before any schedule. */
  baseLrs: number[] = [];
  /** @internal The saved key of each property that shapes the schedule. */
  protected readonly [SETTINGS]: Record<string, string> = {};

  /** @internal */
  protected constructor(caller: string, optimizer: Optimizer, lastEpoch: number) {
    super();
    if (!this[RATE]) refuse(new.target.name, 'LRScheduler cannot be extended; give LambdaLR a function');
    if (!((optimizer as unknown) instanceof Optimizer)) refuse(caller, `${describe(optimizer)} is not an optimiser`);
    if (lastEpoch >= 0 && optimizer.paramGroups.some(({ initialLr }) => initialLr === undefined)) {
      refuse(caller, "to go on from lastEpoch, each group needs an initialLr; load the optimiser's state first");
    }
    this.optimizer = optimizer;
    this.lastEpoch = lastEpoch;
  }

  /** Moves on by one epoch, and sets each group's `lr`. */
  step(): void;
  step(...args: unknown[]): void {
    options('step', [], args);
    const { paramGroups } = this.optimizer;
    const epoch = this.lastEpoch + 1;
    // Each group joins the schedule at its first step, which for most is the constructor's.
    for (const group of paramGroups.slice(this.baseLrs.length)) {
      group.initialLr ??= group.lr;
      this.baseLrs.push(group.initialLr);
    }
    this.#setRates(
      'step',
      paramGroups.map(({ lr }, group) => this[RATE](epoch, lr, group)),
    );
    this.lastEpoch = epoch;
  }

  /** Each group's learning rate, whoever set it. */
  getLastLr(): number[] {
    return this.optimizer.paramGroups.map(({ lr }) => lr);
  }

  /** The position in the schedule, as tensors that `saveSafetensors` can write. */
  stateDict(...args: Arguments<typeof PREFIXED>): StateDict {
    const { prefix } = options('stateDict', PREFIXED, args);
    return toStateDict(
      Object.entries(this.#state()).map(([key, value]) => [key, saved(value)]),
      prefix,
    );
  }

  /** Goes on from what `stateDict` gave, and sets each group's `lr` to what it was then. */
  loadStateDict(state: StateLike, ...args: Arguments<typeof PREFIXED>): void {
    const check = new StateCheck(state, options('loadStateDict', PREFIXED, args).prefix);
    const values = Object.fromEntries(
      Object.entries(this.#state()).map(([key, model]) => [key, check.read(key, model)]),
    );
    for (const [key, value] of Object.entries(values)) {
      if (![value].flat().every(isAmount)) check.report(key, `cannot be ${describe(value)}`);
    }
    check.finish();
    this.#setRates('loadStateDict', values.last_lr as number[]);
    [this.lastEpoch, this.baseLrs] = [values.last_epoch as number, values.base_lrs as number[]];
    for (const [name, key] of Object.entries(this[SETTINGS])) Reflect.set(this, name, values[key]);
  }

  /** @internal A group's learning rate for `epoch`, given the one before. */
  protected abstract [RATE](epoch: number, previous: number, group: number): number;

  #state(): Record<string, number | number[]> {
    return {
      last_epoch: this.lastEpoch,
      base_lrs: this.optimizer.paramGroups.map(({ lr }, group) => this.baseLrs[group] ?? lr),
      last_lr: this.getLastLr(),
      ...Object.fromEntries(Object.entries(this[SETTINGS]).map(([name, key]) => [key, Reflect.get(this, name)])),
    };
  }

  #setRates(caller: string, rates: number[]): void {
    if (!rates.every(isAmount))
      refuse(caller, `the schedule gave the learning rates ${describe(rates)}, but each must be 0 or more`);
    for (const [index, group] of this.optimizer.paramGroups.entries()) group.lr = rates[index] as number;
  }
}

const STEP = [positive('stepSize'), amount('gamma', 0.1), lastEpoch] as const;

/** Multiplies the rate by `gamma` every `stepSize` epochs. */
export class StepLR extends LRScheduler {
  /** @internal */
  static readonly parameters = STEP;
  stepSize: number;
  gamma: number;
  /** @internal */
  protected override readonly [SETTINGS] = { stepSize: 'step_size', gamma: 'gamma' };

  constructor(optimizer: Optimizer, ...args: Arguments<typeof STEP>) {
    const { stepSize, gamma, lastEpoch } = options('StepLR', STEP, args);
    super('StepLR', optimizer, lastEpoch);
    [this.stepSize, this.gamma] = [stepSize, gamma];
    this.step();
  }

  /** @internal */
  protected [RATE](epoch: number, previous: number): number {
    return epoch > 0 && epoch % this.stepSize === 0 ? previous * this.gamma : previous;
  }
}

const COSINE = [positive('tMax'), amount('etaMin', 0), lastEpoch] as const;

/** Takes the rate down half a cosine wave, to `etaMin` after `tMax` epochs, and then up again. */
export class CosineAnnealingLR extends LRScheduler {
  /** @internal */
  static readonly parameters = COSINE;
  tMax: number;
  etaMin: number;
  #started = false;
  /** @internal */
  protected override readonly [SETTINGS] = { tMax: 'T_max', etaMin: 'eta_min' };

  constructor(optimizer: Optimizer, ...args: Arguments<typeof COSINE>) {
    const { tMax, etaMin, lastEpoch } = options('CosineAnnealingLR', COSINE, args);
    super('CosineAnnealingLR', optimizer, lastEpoch);
    [this.tMax, this.etaMin] = [tMax, etaMin];
    this.step();
    this.#started = true;
  }

  /** @internal */
  protected [RATE](epoch: number, previous: number, group: number): number {
    if (!this.#started) return previous;
    const { tMax, etaMin } = this;
    const height = (at: number) => (1 + Math.cos((Math.PI * at) / tMax)) / 2;
    // The bottom of the wave has no height to scale up from.
    if ((epoch - 1) % (2 * tMax) === tMax) return previous + ((this.baseLrs[group] as number) - etaMin) * height(epoch);
    return etaMin + ((previous - etaMin) * height(epoch)) / height(epoch - 1);
  }
}

type Factor = (epoch: number) => number;
const factors = ruled(kind<Factor | readonly Factor[]>(), 'a function, or one for each group', (value) =>
  [value].flat().every((each) => typeof each === 'function'),
);
const LAMBDA = [factors('lrLambda'), lastEpoch] as const;

/** Sets the rate to the initial one times `lrLambda(epoch)`. The function is not saved. */
export class LambdaLR extends LRScheduler {
  /** @internal */
  static readonly parameters = LAMBDA;
  readonly #factors: Factor | readonly Factor[];

  constructor(optimizer: Optimizer, ...args: Arguments<typeof LAMBDA>) {
    const { lrLambda, lastEpoch } = options('LambdaLR', LAMBDA, args);
    super('LambdaLR', optimizer, lastEpoch);
    this.#factors = lrLambda;
    this.step();
  }

  /** @internal */
  protected [RATE](epoch: number, _previous: number, group: number): number {
    const [factors, groups] = [this.#factors, this.baseLrs.length];
    if (typeof factors !== 'function' && factors.length !== groups) {
      refuse('LambdaLR', `lrLambda has ${factors.length} functions, but there are ${groups} groups`);
    }
    return (
      (this.baseLrs[group] as number) * (typeof factors === 'function' ? factors : (factors[group] as Factor))(epoch)
    );
  }
}
