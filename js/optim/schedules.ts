// The schedules that follow a formula. As in PyTorch, all but LambdaLR work from the current rate, so they can be chained.
import { amount, count, fraction, isAmount, isCount, positive, ruled } from '../nn/options.js';
import { kind, number, refuse } from '../ops/parameters.js';
import { IS_STARTING, type LRScheduler, lastEpoch, scheduleWith } from './scheduler.js';

const scaled = (schedule: LRScheduler, factor: number): number[] => schedule.getLastLr().map((lr) => lr * factor);

/** Multiplies the rate by `gamma` every `stepSize` epochs. */
export class StepLR extends scheduleWith([positive('stepSize'), amount('gamma', 0.1), lastEpoch]) {
  getLr(): number[] {
    return scaled(this, this.lastEpoch > 0 && this.lastEpoch % this.stepSize === 0 ? this.gamma : 1);
  }
}

export const milestones = ruled(
  kind<readonly number[]>(),
  'an array of epochs',
  (value) => Array.isArray(value) && value.every(isCount),
)('milestones');

/** Multiplies the rate by `gamma` at each of the `milestones`. */
export class MultiStepLR extends scheduleWith([milestones, amount('gamma', 0.1), lastEpoch]) {
  getLr(): number[] {
    return scaled(this, this.gamma ** this.milestones.filter((epoch) => epoch === this.lastEpoch).length);
  }
}

/** Multiplies the rate by `gamma` every epoch. */
export class ExponentialLR extends scheduleWith([amount('gamma'), lastEpoch]) {
  getLr(): number[] {
    return scaled(this, this[IS_STARTING] ? 1 : this.gamma);
  }
}

/** A factor that a later epoch divides by. */
const divisor = ruled(number, 'above 0 and at most 1', (value) => isAmount(value) && value > 0 && value <= 1);
const totalIters = count('totalIters', 5);

/** Multiplies the rate by `factor` for the first `totalIters` epochs. */
export class ConstantLR extends scheduleWith([fraction('factor', 1 / 3), totalIters, lastEpoch]) {
  getLr(): number[] {
    return scaled(this, this.lastEpoch === 0 ? this.factor : this.lastEpoch === this.totalIters ? 1 / this.factor : 1);
  }
}

/** Multiplies the rate by a factor that goes from `startFactor` to `endFactor` in `totalIters` epochs. */
export class LinearLR extends scheduleWith([
  divisor('startFactor', 1 / 3),
  fraction('endFactor', 1),
  totalIters,
  lastEpoch,
]) {
  getLr(): number[] {
    const { startFactor, endFactor, totalIters, lastEpoch: epoch } = this;
    if (epoch === 0) return scaled(this, startFactor);
    // Exactly `endFactor` at the end, so that a rate that goes to zero does not pass it.
    const factorAt = (at: number) => startFactor * (totalIters - at) + endFactor * at;
    return scaled(this, this[IS_STARTING] || epoch > totalIters ? 1 : factorAt(epoch) / factorAt(epoch - 1));
  }
}

/** Multiplies the rate by (1 - epoch / `totalIters`) to the `power`, until that is zero. */
export class PolynomialLR extends scheduleWith([totalIters, amount('power', 1), lastEpoch]) {
  getLr(): number[] {
    const left = this.totalIters - this.lastEpoch;
    return scaled(this, this[IS_STARTING] || left < 0 ? 1 : (left / (left + 1)) ** this.power);
  }
}

/** Falls from 1 to 0 as `progress` goes from 0 to 1. */
export const halfCosine = (progress: number): number => (1 + Math.cos(Math.PI * progress)) / 2;

/** Takes the rate down half a cosine wave, to `etaMin` after `tMax` epochs, and then up again. */
export class CosineAnnealingLR extends scheduleWith([positive('tMax'), amount('etaMin', 0), lastEpoch]) {
  getLr(): number[] {
    if (this[IS_STARTING]) return this.getLastLr();
    const { tMax, etaMin, lastEpoch: epoch } = this;
    const [height, before] = [halfCosine(epoch / tMax), halfCosine((epoch - 1) / tMax)];
    return this.getLastLr().map((previous, group) =>
      // The bottom of the wave has no height to scale up from.
      (epoch - 1) % (2 * tMax) === tMax
        ? previous + ((this.baseLrs[group] as number) - etaMin) * height
        : etaMin + ((previous - etaMin) * height) / before,
    );
  }
}

const factors = ruled(
  kind<((epoch: number) => number) | readonly ((epoch: number) => number)[]>(),
  'a function, or one for each group',
  (value) => [value].flat().every((each) => typeof each === 'function'),
);

/** Sets the rate to the initial one times `lrLambda(epoch)`. The function is not saved. */
export class LambdaLR extends scheduleWith([factors('lrLambda'), lastEpoch]) {
  getLr(): number[] {
    const { lrLambda, baseLrs } = this;
    const each = typeof lrLambda === 'function' ? baseLrs.map(() => lrLambda) : lrLambda;
    if (each.length !== baseLrs.length)
      refuse('LambdaLR', `lrLambda has ${each.length} functions, but there are ${baseLrs.length} groups`);
    return each.map((factor, group) => (baseLrs[group] as number) * factor(this.lastEpoch));
  }
}
