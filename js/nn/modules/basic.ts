import { type Arguments, byName, flag, ints, kind, number } from '../../ops/parameters.js';
import { flatten, unflatten } from '../../ops/views.js';
import { Tensor } from '../../tensor.js';
import { bias, configured, fanInUniform, newBias, newParameter, placement, wrapping } from '../configured.js';
import * as F from '../functional/index.js';
import { Module } from '../module.js';
import { count, fraction, oneOf } from '../options.js';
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

const EMBEDDING = [
  count('numEmbeddings'),
  count('embeddingDim'),
  number('paddingIdx', null),
  number('maxNorm', null),
  number('normType', 2),
  flag('scaleGradByFreq', false),
  byName(placement[0]),
  placement[1],
] as const;

/** A table with a row for each index. The row `paddingIdx` starts as zeros, and gets no gradient. */
export class Embedding extends configured(
  EMBEDDING,
  ({ paddingIdx: row, numEmbeddings: rows }) =>
    row !== null &&
    !(Number.isInteger(row) && row >= -rows && row < rows) &&
    `paddingIdx ${row} is not one of ${rows} rows`,
) {
  /** After `nn.quantize`, this is a `QuantizedTensor`. */
  weight = newParameter(this, [this.numEmbeddings, this.embeddingDim], (table) =>
    this.paddingIdx === null ? table.normal_() : table.normal_().setAt(this.paddingIdx, 0),
  );

  constructor(...args: Arguments<typeof EMBEDDING>) {
    super(...args);
    if (this.paddingIdx !== null && this.paddingIdx < 0) this.paddingIdx += this.numEmbeddings;
  }

  forward(input: Tensor): Tensor {
    return F.embedding(input, this.weight, this.paddingIdx, this.maxNorm, this.normType, this.scaleGradByFreq);
  }

  /** @internal `maxNorm` rescales rows in place. */
  override [TAKES_QUANTIZED_WEIGHT](): boolean {
    return this.maxNorm === null;
  }
}

/** In training, zeroes each element with probability `p`, and scales up the rest. */
export class Dropout extends configured([fraction('p', 0.5), flag('inplace', false)]) {
  forward(input: Tensor): Tensor {
    return F.dropout(input, this.p, this.training, this.inplace);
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

/** Resizes the dimensions after the channels. */
export class Upsample extends wrapping(F.interpolate, [
  ints('size', null),
  kind<number | readonly number[]>()('scaleFactor', null),
  oneOf('nearest', 'nearest-exact', 'linear', 'bilinear', 'trilinear', 'bicubic', 'area')('mode', 'nearest'),
  flag('alignCorners', null),
  flag('recomputeScaleFactor', null),
]) {}
