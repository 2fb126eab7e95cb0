import { TensorweftError } from '../errors.js';
import { empty, ones, zeros } from '../ops/creation.js';
import { type Arguments, bind, device, flag, floatDtype, kind, number, type Values } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { Device, DType } from '../types.js';
import * as F from './functional/index.js';
import { Module } from './module.js';
import {
  ceilMode,
  dilation,
  groups,
  kernelSize,
  namedPadding,
  outputSize,
  padding,
  stride,
  windowStride,
} from './spatial.js';
import { Buffer, Parameter } from './state.js';

const bias = flag('bias', true);

/** A weight and perhaps a bias with PyTorch's default values: uniform within ±1 / √(inputs to each output). */
function weightAndBias(
  shape: number[],
  options: { bias: boolean; dtype: DType; device: Device },
): [Parameter, Parameter | null] {
  const { dtype, device } = options;
  const inputs = shape.slice(1).reduce((count, size) => count * size);
  const bound = inputs > 0 ? 1 / Math.sqrt(inputs) : 0;
  const random = (size: number[]) => scope(() => new Parameter(empty(size, { dtype, device }).uniform_(-bound, bound)));
  return [random(shape), options.bias ? random(shape.slice(0, 1)) : null];
}

const LINEAR = [number('inFeatures'), number('outFeatures'), bias, device, floatDtype] as const;

/** input × weightᵀ + bias. */
export class Linear extends Module {
  weight: Parameter;
  bias: Parameter | null;

  constructor(...args: Arguments<typeof LINEAR>) {
    super();
    const options = bind('Linear', LINEAR, args);
    [this.weight, this.bias] = weightAndBias([options.outFeatures, options.inFeatures], options);
  }

  forward(input: Tensor): Tensor {
    return F.linear(input, this.weight, this.bias);
  }
}

const CONVOLUTION = [
  number('inChannels'),
  number('outChannels'),
  kernelSize,
  stride,
  namedPadding,
  dilation,
  groups,
  bias,
  kind<'zeros'>()('paddingMode', 'zeros'),
  device,
  floatDtype,
] as const;

/** Convolves [batch, channels, height, width]. */
export class Conv2d extends Module {
  weight: Parameter;
  bias: Parameter | null;
  readonly #options: Values<typeof CONVOLUTION>;

  constructor(...args: Arguments<typeof CONVOLUTION>) {
    super();
    this.#options = bind('Conv2d', CONVOLUTION, args);
    const { inChannels, outChannels, kernelSize, groups, paddingMode } = this.#options;
    if (paddingMode !== 'zeros') throw new TensorweftError('INVALID_ARGUMENT', "Conv2d: paddingMode must be 'zeros'");
    if (inChannels % groups !== 0 || outChannels % groups !== 0) {
      throw new TensorweftError(
        'INVALID_ARGUMENT',
        `Conv2d: ${inChannels} and ${outChannels} channels do not split into ${groups} groups`,
      );
    }
    const kernel = typeof kernelSize === 'number' ? [kernelSize, kernelSize] : kernelSize;
    [this.weight, this.bias] = weightAndBias([outChannels, inChannels / groups, ...kernel], this.#options);
  }

  forward(input: Tensor): Tensor {
    const { stride, padding, dilation, groups } = this.#options;
    return F.conv2d(input, this.weight, this.bias, stride, padding, dilation, groups);
  }
}

const BATCH_NORM = [
  number('numFeatures'),
  number('eps', 1e-5),
  kind<number | null>()('momentum', 0.1),
  flag('affine', true),
  flag('trackRunningStats', true),
  device,
  floatDtype,
] as const;

/** Normalises each channel of [batch, channels, height, width]. A null `momentum` averages all batches equally. */
export class BatchNorm2d extends Module {
  weight: Parameter | null = null;
  bias: Parameter | null = null;
  running_mean: Buffer | null = null;
  running_var: Buffer | null = null;
  num_batches_tracked: Buffer | null = null;
  eps: number;
  momentum: number | null;

  constructor(...args: Arguments<typeof BATCH_NORM>) {
    super();
    const { numFeatures, eps, momentum, affine, trackRunningStats, device, dtype } = bind(
      'BatchNorm2d',
      BATCH_NORM,
      args,
    );
    this.eps = eps;
    this.momentum = momentum;
    scope(() => {
      if (affine) {
        this.weight = new Parameter(ones(numFeatures, { dtype, device }));
        this.bias = new Parameter(zeros(numFeatures, { dtype, device }));
      }
      if (trackRunningStats) {
        this.running_mean = new Buffer(zeros(numFeatures, { dtype, device }));
        this.running_var = new Buffer(ones(numFeatures, { dtype, device }));
        this.num_batches_tracked = new Buffer(zeros([], { dtype: 'int64', device }));
      }
    });
  }

  forward(input: Tensor): Tensor {
    if (input.ndim !== 4) {
      throw new TensorweftError(
        'SHAPE_MISMATCH',
        `BatchNorm2d: input must be 4-d, but has shape [${input.shape.join(', ')}]`,
      );
    }
    const batches = this.training ? this.num_batches_tracked?.add_(1) : undefined;
    const momentum = this.momentum ?? (batches ? 1 / batches.item() : 0);
    const training = this.training || !this.running_mean;
    return F.batchNorm(
      input,
      this.running_mean,
      this.running_var,
      this.weight,
      this.bias,
      training,
      momentum,
      this.eps,
    );
  }
}

const MAX_POOL = [
  kernelSize,
  windowStride,
  padding,
  dilation,
  kind<false>()('returnIndices', false),
  ceilMode,
] as const;

/** The largest value in each window. */
export class MaxPool2d extends Module {
  readonly #options: Values<typeof MAX_POOL>;

  constructor(...args: Arguments<typeof MAX_POOL>) {
    super();
    this.#options = bind('MaxPool2d', MAX_POOL, args);
  }

  forward(input: Tensor): Tensor {
    return F.maxPool2d(input, this.#options);
  }
}

const ADAPTIVE_POOL = [outputSize] as const;

/** Means over windows that bring each image to `outputSize`. */
export class AdaptiveAvgPool2d extends Module {
  readonly #options: Values<typeof ADAPTIVE_POOL>;

  constructor(...args: Arguments<typeof ADAPTIVE_POOL>) {
    super();
    this.#options = bind('AdaptiveAvgPool2d', ADAPTIVE_POOL, args);
  }

  forward(input: Tensor): Tensor {
    return F.adaptiveAvgPool2d(input, this.#options);
  }
}

const RELU = [flag('inplace', false)] as const;

/** Zero in place of negative values. */
export class ReLU extends Module {
  readonly #options: Values<typeof RELU>;

  constructor(...args: Arguments<typeof RELU>) {
    super();
    this.#options = bind('ReLU', RELU, args);
  }

  forward(input: Tensor): Tensor {
    return F.relu(input, this.#options);
  }
}

const FLATTEN = [number('startDim', 1), number('endDim', -1)] as const;

/** Merges dimensions; by default all but the batch. */
export class Flatten extends Module {
  readonly #options: Values<typeof FLATTEN>;

  constructor(...args: Arguments<typeof FLATTEN>) {
    super();
    this.#options = bind('Flatten', FLATTEN, args);
  }

  forward(input: Tensor): Tensor {
    return input.flatten(this.#options);
  }
}

/** Gives a new handle for its input. */
export class Identity extends Module {
  forward(input: Tensor): Tensor {
    return input.to();
  }
}
