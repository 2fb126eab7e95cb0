// The schedules that rise as well as fall. Each sets the rate outright.
import { aFunction, amount, fraction, isAmount, oneOf, options, positive, ruled, toggle } from '../nn/options.js';
import { kind, number, refuse } from '../ops/parameters.js';
import type { ParamGroup } from './group.js';
import type { Optimizer } from './optimizer.js';
import { lastEpoch, MOVE, scheduleWith } from './scheduler.js';
import { halfCosine } from './schedules.js';

/** One number for all the groups, or one for each. */
export type PerGroup = number | readonly number[];

export const perGroup = ruled(kind<PerGroup>(), 'a number, 0 or more, or one for each group', (value) =>
  [value].flat().every(isAmount),
);
const aboveZero = ruled(number, 'a number above 0', (value) => isAmount(value) && value > 0);
const cycleMomentum = toggle('cycleMomentum', true);

/** Options that are one number, or one for each group, as one of each for each group. */
export function forEachGroup<Name extends string>(caller: string, optimizer: Optimizer, given: Record<Name, PerGroup>) {
  const { paramGroups } = optimizer;
  return paramGroups.map((group, index) => {
    const own = Object.entries<PerGroup>(given).map(([name, value]) => {
      if (typeof value === 'number') return [name, value];
      if (value.length === paramGroups.length) return [name, value[index]];
      return refuse(caller, `${name} has ${value.length} numbers, but there are ${paramGroups.length} groups`);
    });
    return { group, ...(Object.fromEntries(own) as Record<Name, number>) };
  });
}

function checkMomentum(caller: string, { paramGroups }: Optimizer, isCycled: boolean): void {
  if (isCycled && !paramGroups.every((group) => 'betas' in group || 'momentum' in group))
    refuse(caller, 'the optimiser has no momentum or betas to cycle; give { cycleMomentum: false }');
}

function setMomentum(group: ParamGroup, momentum: number): void {
  const { betas } = group as { betas?: number[] };
  Object.assign(group, betas ? { betas: betas.with(0, momentum) } : { momentum });
}

const between = (start: number, end: number, progress: number): number => start + (end - start) * progress;

const CYCLIC = [
  perGroup('baseLr'),
  perGroup('maxLr'),
  aboveZero('stepSizeUp', 2000),
  amount('stepSizeDown', null),
  oneOf('triangular', 'triangular2', 'exp_range')('mode', 'triangular'),
  amount('gamma', 1),
  aFunction<(count: number) => number>()('scaleFn', null),
  oneOf('cycle', 'iterations')('scaleMode', 'cycle'),
  cycleMomentum,
  perGroup('baseMomentum', 0.8),
  perGroup('maxMomentum', 0.9),
  lastEpoch,
] as const;

/** Takes the rate from `baseLr` to `maxLr` and back in straight lines, again and again. Momentum goes the other way. */
export class CyclicLR extends scheduleWith(CYCLIC, (given, optimizer) => {
  const { baseLr, maxLr, baseMomentum, maxMomentum } = given;
  checkMomentum('CyclicLR', optimizer, given.cycleMomentum);
  const groups = forEachGroup('CyclicLR', optimizer, { baseLr, maxLr, baseMomentum, maxMomentum });
  if (given.lastEpoch === -1) for (const { group, baseLr } of groups) group.lr = baseLr;
}) {
  getLr(): number[] {
    const { baseLr, maxLr, baseMomentum, maxMomentum, stepSizeUp: up, lastEpoch: epoch } = this;
    const down = this.stepSizeDown ?? up;
    const [cycle, position] = [1 + Math.floor(epoch / (up + down)), epoch % (up + down)];
    const scale =
      this.scaleFn?.(this.scaleMode === 'cycle' ? cycle : epoch) ??
      { triangular: 1, triangular2: 2 ** (1 - cycle), exp_range: this.gamma ** epoch }[this.mode];
    const height = scale * (position <= up ? position / up : (up + down - position) / down);
    return forEachGroup('CyclicLR', this.optimizer, { baseLr, maxLr, baseMomentum, maxMomentum }).map((each) => {
      if (this.cycleMomentum) setMomentum(each.group, between(each.maxMomentum, each.baseMomentum, height));
      return between(each.baseLr, each.maxLr, height);
    });
  }
}

const ONE_CYCLE = [
  perGroup('maxLr'),
  positive('totalSteps', null),
  positive('epochs', null),
  positive('stepsPerEpoch', null),
  fraction('pctStart', 0.3),
  oneOf('cos', 'linear')('annealStrategy', 'cos'),
  cycleMomentum,
  perGroup('baseMomentum', 0.85),
  perGroup('maxMomentum', 0.95),
  aboveZero('divFactor', 25),
  aboveZero('finalDivFactor', 1e4),
  toggle('threePhase', false),
  lastEpoch,
] as const;

/** Takes the rate up to `maxLr` and then down to nearly nothing, once, in `totalSteps`. Momentum goes the other way. */
export class OneCycleLR extends scheduleWith(ONE_CYCLE, (given, optimizer) => {
  const { maxLr, baseMomentum, maxMomentum, epochs, stepsPerEpoch } = given;
  given.totalSteps ??=
    epochs && stepsPerEpoch
      ? epochs * stepsPerEpoch
      : refuse('OneCycleLR', 'give totalSteps, or epochs and stepsPerEpoch');
  checkMomentum('OneCycleLR', optimizer, given.cycleMomentum);
  const groups = forEachGroup('OneCycleLR', optimizer, { maxLr, baseMomentum, maxMomentum });
  if (given.lastEpoch === -1) for (const { group, maxLr } of groups) group.initialLr = maxLr / given.divFactor;
}) {
  declare totalSteps: number;

  getLr(): number[] {
    const { maxLr, baseMomentum, maxMomentum, totalSteps, threePhase, lastEpoch: step } = this;
    if (step > totalSteps) refuse('OneCycleLR', `this is step ${step}, but totalSteps is ${totalSteps}`);
    // The steps at which the phases start and end.
    const peak = this.pctStart * totalSteps - 1;
    const turns = threePhase ? [0, peak, 2 * peak, totalSteps - 1] : [0, peak, totalSteps - 1];
    const phase = turns.slice(1).findIndex((end, index) => step <= end || index === turns.length - 2);
    const [start, end] = turns.slice(phase) as [number, number];
    const linear = end === start ? 1 : (step - start) / (end - start);
    const progress = this.annealStrategy === 'cos' ? 1 - halfCosine(linear) : linear;
    const along = (values: number[]) => between(values[phase] as number, values[phase + 1] as number, progress);

    return forEachGroup('OneCycleLR', this.optimizer, { maxLr, baseMomentum, maxMomentum }).map((each) => {
      const initial = each.maxLr / this.divFactor;
      if (this.cycleMomentum)
        setMomentum(each.group, along([each.maxMomentum, each.baseMomentum, each.maxMomentum, each.maxMomentum]));
      // The step after the last one overshoots, and no update uses its rate.
      return Math.max(0, along([initial, each.maxLr, ...(threePhase ? [initial] : []), initial / this.finalDivFactor]));
    });
  }
}

const RESTARTING = [positive('t0'), positive('tMult', 1), amount('etaMin', 0), lastEpoch] as const;
const STEPPING = [amount('epoch', null)] as const;
const FRACTION = Symbol('fraction');

/** Takes the rate down half a cosine wave in `t0` epochs, and then starts again, with each wave `tMult` times as long. */
export class CosineAnnealingWarmRestarts extends scheduleWith(RESTARTING) {
  /** @internal How far past `lastEpoch` the step under way goes. */
  declare [FRACTION]?: number;

  /** Moves on by one epoch, or to `epoch`, which may be a fraction. */
  override step(...args: [epoch?: number]): void {
    const epoch = options('step', STEPPING, args).epoch ?? this.lastEpoch + 1;
    this[FRACTION] = epoch % 1;
    this[MOVE](Math.floor(epoch));
  }

  getLr(): number[] {
    const { tMult, etaMin } = this;
    let [position, period] = [this.lastEpoch + (this[FRACTION] ?? 0), this.t0];
    if (tMult === 1) position %= period;
    while (position >= period) [position, period] = [position - period, period * tMult];
    return this.baseLrs.map((base) => between(etaMin, base, halfCosine(position / period)));
  }
}
