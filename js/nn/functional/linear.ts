// The ops whose weight may be quantised.
import { customOp, nativeOp } from '../../ops/op.js';
import { flag, input, kind, number, refuse, tensor } from '../../ops/parameters.js';
import { QuantizedTensor, quantizedEmbedding, quantizedLinear } from '../../quantized.js';
import type { Tensor } from '../../tensor.js';

const weight = kind<Tensor | QuantizedTensor>()('weight');

const LINEAR = [input, weight, tensor('bias', null)] as const;
const denseLinear = nativeOp('linear', LINEAR);

/** input × weightᵀ + bias. With a `float32` input, the weight may be in 16 bits, or quantised. */
export const linear = customOp('linear', LINEAR, (values): Tensor => {
  const [input, weight, bias] = values;
  if (!(weight instanceof QuantizedTensor)) return denseLinear.call(values);
  return quantizedLinear(input, weight, bias, false);
});

const EMBEDDING = [
  input,
  weight,
  number('paddingIdx', null),
  number('maxNorm', null),
  number('normType', 2),
  flag('scaleGradByFreq', false),
] as const;
const denseEmbedding = nativeOp('embedding', EMBEDDING);

/** The rows of `weight` that `input` lists. A quantised weight gives `float32`. */
export const embedding = customOp('embedding', EMBEDDING, (values): Tensor => {
  const [input, weight, , maxNorm] = values;
  if (!(weight instanceof QuantizedTensor)) return denseEmbedding.call(values);
  // The other options affect only the weight's gradient, and a quantised weight has none.
  if (maxNorm !== null) refuse('embedding', 'maxNorm rescales rows in place, which a quantised weight does not allow');
  return quantizedEmbedding(input, weight);
});
