import { dim, flag, number } from '../../ops/parameters.js';
import type { Tensor } from '../../tensor.js';
import { configured, filledWith, newParameter, placement, wrapping } from '../configured.js';
import * as F from '../functional/index.js';
import { positive } from '../options.js';

/** Zero in place of negative values. */
export class ReLU extends wrapping(F.relu) {}
/** `ReLU`, capped at 6. */
export class ReLU6 extends wrapping(F.relu6) {}
/** Scales negative values by `negativeSlope`. */
export class LeakyReLU extends wrapping(F.leakyRelu) {}
/** alpha × (e^input - 1) in place of negative values. */
export class ELU extends wrapping(F.elu) {}
/** alpha × (e^(input / alpha) - 1) in place of negative values. */
export class CELU extends wrapping(F.celu) {}
/** `ELU`, scaled to be self-normalising. */
export class SELU extends wrapping(F.selu) {}
/** input × Φ(input), or its tanh approximation. */
export class GELU extends wrapping(F.gelu) {}
/** The first half of `dim`, times the sigmoid of the second. */
export class GLU extends wrapping(F.glu) {}
/** input × sigmoid(input). */
export class SiLU extends wrapping(F.silu) {}
/** input × tanh(softplus(input)). */
export class Mish extends wrapping(F.mish) {}
/** log(1 + e^(beta × input)) / beta, and linear above `threshold`. */
export class Softplus extends wrapping(F.softplus) {}
/** input / (1 + abs(input)). */
export class Softsign extends wrapping(F.softsign) {}
/** 1 / (1 + e^-input). */
export class Sigmoid extends wrapping(F.sigmoid) {}
/** The logarithm of `Sigmoid`, computed stably. */
export class LogSigmoid extends wrapping(F.logsigmoid) {}
/** The hyperbolic tangent. */
export class Tanh extends wrapping(F.tanh) {}
/** Keeps input between `minVal` and `maxVal`. */
export class Hardtanh extends wrapping(F.hardtanh) {}
/** input × relu6(input + 3) / 6. */
export class Hardswish extends wrapping(F.hardswish) {}
/** relu6(input + 3) / 6. */
export class Hardsigmoid extends wrapping(F.hardsigmoid, [flag('inplace', false)]) {}
/** Zero in place of values within `lambd` of it. */
export class Hardshrink extends wrapping(F.hardshrink) {}
/** Moves each value `lambd` towards zero, and no further. */
export class Softshrink extends wrapping(F.softshrink) {}
/** input - tanh(input). */
export class Tanhshrink extends wrapping(F.tanhshrink) {}
/** `value` in place of values that are not above `threshold`. */
export class Threshold extends wrapping(F.threshold) {}
/** The `Softmax` of -input. */
export class Softmin extends wrapping(F.softmin, [dim]) {}
/** Exponentials that sum to 1 along `dim`. */
export class Softmax extends wrapping(F.softmax, [dim]) {}
/** The logarithm of `Softmax`, computed stably. */
export class LogSoftmax extends wrapping(F.logSoftmax, [dim]) {}

/** Scales negative values by a learned slope, or by one for each channel. */
export class PReLU extends configured([positive('numParameters', 1), number('init', 0.25), ...placement]) {
  weight = newParameter(this, [this.numParameters], filledWith(this.init));

  forward(input: Tensor): Tensor {
    return F.prelu(input, this.weight);
  }
}
