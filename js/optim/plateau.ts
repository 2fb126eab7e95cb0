import { describe } from '../errors.js';
import { amount, count, isAmount, oneOf, ruled } from '../nn/options.js';
import { number, refuse } from '../ops/parameters.js';
import { Tensor } from '../tensor.js';
import { forEachGroup, perGroup } from './cyclic-schedules.js';
import { IS_STARTING, JOIN, MOVE, scheduleWith } from './scheduler.js';

const OPTIONS = [
  oneOf('min', 'max')('mode', 'min'),
  ruled(number, 'from 0 up to but not including 1', (value) => isAmount(value) && value < 1)('factor', 0.1),
  count('patience', 10),
  amount('threshold', 1e-4),
  oneOf('rel', 'abs')('thresholdMode', 'rel'),
  count('cooldown', 0),
  perGroup('minLr', 0),
  amount('eps', 1e-8),
] as const;

/** Multiplies the rate by `factor` when a metric has not improved for more than `patience` epochs. */
export class ReduceLROnPlateau extends scheduleWith(OPTIONS, ({ minLr }, optimizer) =>
  forEachGroup('ReduceLROnPlateau', optimizer, { minLr }),
) {
  best = this.mode === 'min' ? Infinity : -Infinity;
  numBadEpochs = 0;
  cooldownCounter = 0;

  /** Moves on by one epoch, whose metric is a number or a tensor of one element. */
  override step(metrics: number | Tensor): void {
    const metric = metrics instanceof Tensor ? metrics.item() : metrics;
    if (typeof metric !== 'number')
      refuse('step', `metrics is ${describe(metric)}, but must be a number, such as the loss`);
    const sign = this.mode === 'min' ? -1 : 1;
    const bar =
      this.thresholdMode === 'rel' ? this.best * (1 + sign * this.threshold) : this.best + sign * this.threshold;
    if (sign * metric > sign * bar) [this.best, this.numBadEpochs] = [metric, 0];
    else this.numBadEpochs++;
    if (this.cooldownCounter > 0) [this.cooldownCounter, this.numBadEpochs] = [this.cooldownCounter - 1, 0];

    this[MOVE](this.lastEpoch + 1);
    if (this.numBadEpochs > this.patience) [this.cooldownCounter, this.numBadEpochs] = [this.cooldown, 0];
  }

  getLr(): number[] {
    if (this[IS_STARTING] || this.numBadEpochs <= this.patience) return this.getLastLr();
    return forEachGroup('ReduceLROnPlateau', this.optimizer, { minLr: this.minLr }).map(({ group: { lr }, minLr }) => {
      const reduced = Math.max(lr * this.factor, minLr);
      return lr - reduced > this.eps ? reduced : lr;
    });
  }

  /** @internal It has no use for initial rates, so it leaves them for a later schedule to set. */
  protected override [JOIN](): void {}
}
