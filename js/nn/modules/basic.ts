import { kind, number } from '../../ops/parameters.js';
import { flatten, unflatten } from '../../ops/views.js';
import { Tensor } from '../../tensor.js';
import { bias, configured, fanInUniform, newBias, newParameter, placement, wrapping } from '../configured.js';
import * as F from '../functional/index.js';
import { Module } from '../module.js';
import { count } from '../options.js';
import { TAKES_QUANTIZED_WEIGHT } from '../slots.js';

/** Gives a new handle for its input. It ignores its options, so that it can stand in for any module. */
export class Identity extends Module {
  constructor(..._ignored: unknown[]) {
    super();
  }

  forward(input: Tensor): Tensor {
    return input instanceof Tensor ? input.to() : input;
  }
}

/** input × weightᵀ + bias. */
export class Linear extends configured([count('inFeatures'), count('outFeatures'), bias, ...placement]) {
  /** After `nn.quantize`, this is a `QuantizedTensor`. */
  weight = newParameter(this, [this.outFeatures, this.inFeatures], fanInUniform(this.inFeatures));
  bias = newBias(this, [this.outFeatures], fanInUniform(this.inFeatures));

  forward(input: Tensor): Tensor {
    return F.linear(input, this.weight, this.bias);
  }

  /** @internal */
  override [TAKES_QUANTIZED_WEIGHT](): boolean {
    return true;
  }
}

/** input1 × weight[o] × input2 + bias[o], for each output feature o. */
export class Bilinear extends configured([
  count('in1Features'),
  count('in2Features'),
  count('outFeatures'),
  bias,
  ...placement,
]) {
  weight = newParameter(this, [this.outFeatures, this.in1Features, this.in2Features], fanInUniform(this.in1Features));
  bias = newBias(this, [this.outFeatures], fanInUniform(this.in1Features));

  forward(input1: Tensor, input2: Tensor): Tensor {
    return F.bilinear(input1, input2, this.weight, this.bias);
  }
}

/** Merges dimensions; by default all but the batch. */
export class Flatten extends wrapping(flatten, [number('startDim', 1), number('endDim', -1)]) {}

/** Splits a dimension into several. */
export class Unflatten extends configured([number('dim'), kind<readonly number[]>()('unflattenedSize')]) {
  forward(input: Tensor): Tensor {
    return unflatten(input, this.dim, this.unflattenedSize);
  }
}
