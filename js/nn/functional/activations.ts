import { activation, op } from '../../ops/op.js';
import { dim, dtype, flag, input, kind, number, scalar, tensor } from '../../ops/parameters.js';

export { hardshrink, sigmoid, tanh } from '../../ops/elementwise.js';
export { logSoftmax, softmax } from '../../ops/reductions.js';

/** Zero in place of negative values. */
export const relu = activation('relu', [input]);
/** `relu`, capped at 6. */
export const relu6 = activation('relu6', [input]);
/** Scales negative values by `negativeSlope`. */
export const leakyRelu = activation('leakyRelu', [input, number('negativeSlope', 0.01)]);
/** Scales negative values by `weight`, which is one slope or one for each channel. */
export const prelu = op('prelu', [input, tensor('weight')]);
/** alpha × (e^input - 1) in place of negative values. */
export const elu = activation('elu', [input, number('alpha', 1)]);
/** alpha × (e^(input / alpha) - 1) in place of negative values. */
export const celu = activation('celu', [input, number('alpha', 1)]);
/** `elu`, scaled to be self-normalising. */
export const selu = activation('selu', [input]);
/** input × Φ(input), or its tanh approximation. */
export const gelu = op('gelu', [input, kind<'none' | 'tanh'>()('approximate', 'none')]);
/** The first half of `dim`, times the sigmoid of the second. */
export const glu = op('glu', [input, number('dim', -1)]);
/** input × sigmoid(input). */
export const silu = activation('silu', [input]);
/** input × tanh(softplus(input)). */
export const mish = activation('mish', [input]);
/** log(1 + e^(beta × input)) / beta, and linear above `threshold`. */
export const softplus = op('softplus', [input, number('beta', 1), number('threshold', 20)]);
/** input / (1 + abs(input)). */
export const softsign = op('softsign', [input]);
/** The logarithm of `sigmoid`, computed stably. */
export const logsigmoid = op('logsigmoid', [input]);
/** Keeps input between `minVal` and `maxVal`. */
export const hardtanh = activation('hardtanh', [input, scalar('minVal', -1), scalar('maxVal', 1)]);
/** input × relu6(input + 3) / 6. */
export const hardswish = activation('hardswish', [input]);
/** alpha × input + beta, kept between 0 and 1. */
export const hardsigmoid = activation('hardsigmoid', [input], [number('alpha', 1 / 6), number('beta', 0.5)]);
/** Moves each value `lambd` towards zero, and no further. */
export const softshrink = op('softshrink', [input, number('lambd', 0.5)]);
/** input - tanh(input). */
export const tanhshrink = op('tanhshrink', [input]);
/** `value` in place of values that are not above `threshold`. */
export const threshold = activation('threshold', [input, scalar('threshold'), scalar('value')]);
/** The `softmax` of -input. */
export const softmin = op('softmin', [input, dim, dtype]);
/** A sample of the Gumbel-softmax distribution. If `hard`, it is one-hot, with the soft sample's gradient. `eps` is ignored. */
export const gumbelSoftmax = op('gumbelSoftmax', [
  tensor('logits'),
  number('tau', 1),
  flag('hard', false),
  number('eps', 1e-10),
  number('dim', -1),
]);
