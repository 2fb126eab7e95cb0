import { TensorweftError } from '../../errors.js';
import { zerosLike } from '../../ops/creation.js';
import { type Arguments, ints, kind } from '../../ops/parameters.js';
import { scope } from '../../runtime/lifetime.js';
import type { Tensor } from '../../tensor.js';
import {
  bias,
  type Configured,
  configured,
  filledWith,
  newBias,
  newBuffer,
  newParameter,
  placement,
  type Unary,
  wrapping,
} from '../configured.js';
import * as F from '../functional/index.js';
import { amount, count, isAmount, isCount, positive, ruled, toggle } from '../options.js';
import type { Buffer, Parameter } from '../state.js';

const eps = amount('eps', 1e-5);
const momentum = ruled(
  kind<number | null>(),
  'a number, 0 or more, or null',
  (value) => value === null || isAmount(value),
);
const sizes = ruled(ints, 'a size or an array of sizes', (value) => [value].flat().every(isCount));

/** The options of batch and instance normalisation. `full` is their default for having members. */
const channelOptions = (full: boolean) =>
  [
    count('numFeatures'),
    eps,
    momentum('momentum', 0.1),
    toggle('affine', full),
    toggle('trackRunningStats', full),
    ...placement,
  ] as const;

interface ChannelMembers extends Unary {
  weight: Parameter | null;
  bias: Parameter | null;
  running_mean: Buffer | null;
  running_var: Buffer | null;
  num_batches_tracked: Buffer | null;
}

type ChannelNorm = Configured<ReturnType<typeof channelOptions>, ChannelMembers>;

function channelNorm(full: boolean) {
  abstract class WithMembers extends configured(channelOptions(full)) {
    weight = this.affine ? newParameter(this, [this.numFeatures], filledWith(1)) : null;
    bias = this.affine ? newParameter(this, [this.numFeatures], filledWith(0)) : null;
    running_mean = this.trackRunningStats ? newBuffer(this, [this.numFeatures], filledWith(0)) : null;
    running_var = this.trackRunningStats ? newBuffer(this, [this.numFeatures], filledWith(1)) : null;
    num_batches_tracked = this.trackRunningStats ? newBuffer(this, [], filledWith(0), 'int64') : null;
  }
  return WithMembers;
}

function checkRank(module: object, input: Tensor, ranks: number[]): void {
  if (ranks.includes(input?.ndim ?? ranks[0])) return;
  const problem = `input must be ${ranks.join('-d or ')}-d, but has shape [${input.shape.join(', ')}]`;
  throw new TensorweftError('SHAPE_MISMATCH', `${module.constructor.name}: ${problem}`);
}

function batchNorm(...ranks: number[]): ChannelNorm {
  return class extends channelNorm(true) {
    forward(input: Tensor): Tensor {
      checkRank(this, input, ranks);
      const { running_mean: mean, running_var: variance, num_batches_tracked: batches, weight, bias, eps } = this;
      if (!mean || !variance || (this.training && !this.trackRunningStats)) {
        return F.batchNorm(input, null, null, weight, bias, true, 0, eps);
      }
      if (!this.training) return F.batchNorm(input, mean, variance, weight, bias, false, 0, eps);
      return scope(() => {
        // With no momentum, this batch's share depends on the count, which stays on its device.
        const [batchMean, batchVariance] =
          this.momentum === null ? [zerosLike(mean), zerosLike(variance)] : [mean, variance];
        const output = F.batchNorm(input, batchMean, batchVariance, weight, bias, true, this.momentum ?? 1, eps);
        batches?.add_(1);
        if (this.momentum === null && batches) {
          const share = batches.to(mean.dtype).reciprocal();
          mean.lerp_(batchMean, share);
          variance.lerp_(batchVariance, share);
        }
        return output;
      });
    }
  };
}

function instanceNorm(spatial: number): ChannelNorm {
  return class extends channelNorm(false) {
    forward(input: Tensor): Tensor {
      checkRank(this, input, [spatial + 1, spatial + 2]);
      const { running_mean, running_var, weight, bias, momentum, eps } = this;
      const measures = this.training || !this.trackRunningStats;
      const normalise = (batch: Tensor) =>
        F.instanceNorm(batch, running_mean, running_var, weight, bias, measures, momentum ?? 0, eps);
      return input?.ndim === spatial + 1 ? scope(() => normalise(input.unsqueeze(0)).squeeze(0)) : normalise(input);
    }
  };
}

/** Normalises each channel of [batch, channels] or [batch, channels, length]. */
export class BatchNorm1d extends batchNorm(2, 3) {}
/** Normalises each channel of [batch, channels, height, width]. A null `momentum` averages all batches equally. */
export class BatchNorm2d extends batchNorm(4) {}
/** Normalises each channel of [batch, channels, depth, height, width]. */
export class BatchNorm3d extends batchNorm(5) {}
/** Normalises each channel of each sequence. */
export class InstanceNorm1d extends instanceNorm(1) {}
/** Normalises each channel of each image. */
export class InstanceNorm2d extends instanceNorm(2) {}
/** Normalises each channel of each volume. */
export class InstanceNorm3d extends instanceNorm(3) {}

/** Normalises each group of channels of each item of the batch. */
export class GroupNorm extends configured(
  [positive('numGroups'), count('numChannels'), eps, toggle('affine', true), ...placement],
  ({ numGroups, numChannels }) =>
    numChannels % numGroups !== 0 && `${numChannels} channels do not split into ${numGroups} groups`,
) {
  weight = this.affine ? newParameter(this, [this.numChannels], filledWith(1)) : null;
  bias = this.affine ? newParameter(this, [this.numChannels], filledWith(0)) : null;

  forward(input: Tensor): Tensor {
    return F.groupNorm(input, this.numGroups, this.weight, this.bias, this.eps);
  }
}

const normalizedShape = sizes('normalizedShape');
const elementwiseAffine = toggle('elementwiseAffine', true);

const LAYER = [normalizedShape, eps, elementwiseAffine, bias, ...placement] as const;
const RMS = [normalizedShape, amount('eps', null), elementwiseAffine, ...placement] as const;

/** Normalises over the last dimensions. */
export class LayerNorm extends configured(LAYER) {
  declare normalizedShape: readonly number[];
  weight: Parameter | null;
  bias: Parameter | null;

  constructor(...args: Arguments<typeof LAYER>) {
    super(...args);
    this.normalizedShape = [this.normalizedShape].flat();
    this.weight = this.elementwiseAffine ? newParameter(this, this.normalizedShape, filledWith(1)) : null;
    this.bias = this.elementwiseAffine ? newBias(this, this.normalizedShape, filledWith(0)) : null;
  }

  forward(input: Tensor): Tensor {
    return F.layerNorm(input, this.normalizedShape, this.weight, this.bias, this.eps);
  }
}

/** Divides by the root mean square over the last dimensions. */
export class RMSNorm extends configured(RMS) {
  declare normalizedShape: readonly number[];
  weight: Parameter | null;

  constructor(...args: Arguments<typeof RMS>) {
    super(...args);
    this.normalizedShape = [this.normalizedShape].flat();
    this.weight = this.elementwiseAffine ? newParameter(this, this.normalizedShape, filledWith(1)) : null;
  }

  forward(input: Tensor): Tensor {
    return F.rmsNorm(input, this.normalizedShape, this.weight, this.eps);
  }
}

/** Divides by (k + alpha × the mean square of `size` neighbouring channels) to the power of beta. */
export class LocalResponseNorm extends wrapping(F.localResponseNorm) {}
