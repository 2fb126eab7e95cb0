// Running averages of a model's weights.
import { describe } from '../errors.js';
import { noGrad } from '../grad-mode.js';
import { deepCopy } from '../nn/copy.js';
import { Module } from '../nn/module.js';
import { aFunction, fraction, oneOf, options, toggle } from '../nn/options.js';
import { Buffer } from '../nn/state.js';
import { zeros } from '../ops/creation.js';
import { type Arguments, refuse } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { DEVICES, isFloating } from '../types.js';

/** Gives a weight's next average, from the last one, its present value and the number of updates so far. */
export type AvgFn = (averaged: Tensor, current: Tensor, count: Tensor) => Tensor;
/** The same for all the weights at once, in place. */
export type MultiAvgFn = (averaged: Tensor[], current: Tensor[], count: Tensor) => void;

const OPTIONS = [
  oneOf(...DEVICES)('device', null),
  aFunction<AvgFn>()('avgFn', null),
  aFunction<MultiAvgFn>()('multiAvgFn', null),
  toggle('useBuffers', false),
] as const;
const DECAY = [fraction('decay', 0.999)] as const;

const equalWeights: AvgFn = (averaged, current, count) => averaged.add(current.sub(averaged).div(count.add(1)));

const inPlace =
  (average: AvgFn): MultiAvgFn =>
  (averaged, current, count) => {
    for (const [index, each] of averaged.entries())
      scope(() => each.copy_(average(each, current[index] as Tensor, count)));
  };

/** An `avgFn` for an exponential moving average. */
export function getEmaAvgFn(...args: Arguments<typeof DECAY>): AvgFn {
  const { decay } = options('getEmaAvgFn', DECAY, args);
  return (averaged, current) =>
    isFloating(averaged.dtype)
      ? averaged.lerp(current, 1 - decay)
      : scope(() =>
          averaged
            .float()
            .mul(decay)
            .add(current.float(), { alpha: 1 - decay }),
        );
}

/** The same, as a `multiAvgFn`. */
export function getEmaMultiAvgFn(...args: Arguments<typeof DECAY>): MultiAvgFn {
  return inPlace(getEmaAvgFn(options('getEmaMultiAvgFn', DECAY, args)));
}

/** A copy of a model that holds the average of its weights: by default, over every update equally. */
export class AveragedModel<Model extends Module = Module> extends Module {
  /** @internal */
  static readonly parameters = OPTIONS;
  module: Model;
  n_averaged: Buffer;
  multiAvgFn: MultiAvgFn;
  /** Whether buffers are averaged too. Otherwise they are copied. */
  useBuffers: boolean;

  constructor(model: Model, ...args: Arguments<typeof OPTIONS>) {
    super();
    const { device, avgFn, multiAvgFn, useBuffers } = options('AveragedModel', OPTIONS, args);
    if (avgFn && multiAvgFn) refuse('AveragedModel', 'give avgFn or multiAvgFn, not both');
    if (!((model as unknown) instanceof Module)) refuse('AveragedModel', `${describe(model)} is not a module`);
    this.module = deepCopy(model).to({ device });
    const place = { dtype: 'int64', device: this.module.parameters()[0]?.device ?? device ?? 'cpu' } as const;
    this.n_averaged = scope(() => new Buffer(zeros([], place)));
    [this.multiAvgFn, this.useBuffers] = [multiAvgFn ?? inPlace(avgFn ?? equalWeights), useBuffers];
  }

  /** The averaged model's result. */
  forward(...inputs: Parameters<Model['forward']>): ReturnType<Model['forward']> {
    return this.module.forward(...inputs);
  }

  /** Adds `model`'s present weights to the average. It reads nothing back, so it can be part of a compiled step. */
  updateParameters(model: Module): void {
    if (!((model as unknown) instanceof Module)) refuse('updateParameters', `${describe(model)} is not a module`);
    const [own, given] = [this.module, model].map((each) => [...each.parameters(), ...each.buffers()]) as [
      Tensor[],
      Tensor[],
    ];
    const shapesOf = (tensors: Tensor[]) => tensors.map(({ shape }) => shape).join(';');
    if (shapesOf(own) !== shapesOf(given))
      refuse('updateParameters', "the model's parameters and buffers are not like those of the one that is averaged");

    const averaged = this.useBuffers ? own.length : this.module.parameters().length;
    scope(() =>
      noGrad(() => {
        const current = given.map((each, index) => each.to((own[index] as Tensor).device));
        this.multiAvgFn(own.slice(0, averaged), current.slice(0, averaged), this.n_averaged);
        const isFirst = this.n_averaged.eq(0);
        for (const [index, each] of own.entries()) {
          const value = current[index] as Tensor;
          scope(() => each.copy_(index < averaged ? value.where(isFirst, each) : value));
        }
        this.n_averaged.add_(1);
      }),
    );
  }
}
