import * as tw from 'tensorweft';

/** `auto` leaves each weight as the file stores it. */
export const PRECISIONS = /** @type {const} */ (['auto', 'float32', '16', '8', '4']);
const GROUP_SIZE = 32;

/** @typedef {(typeof PRECISIONS)[number]} Precision */
/** @typedef {tw.Tensor | tw.QuantizedTensor} Weight */

/**
 * @param {Weight} weight
 * @param {Precision} precision
 * @returns {Weight}
 */
function convert(weight, precision) {
  if (weight instanceof tw.QuantizedTensor) {
    return precision === 'auto' || precision === `${weight.bits}` ? weight : convert(weight.dequantize(), precision);
  }
  // Norms' weights and biases are tiny, and meet float32 activations directly.
  if (precision === 'float32' || weight.dim() < 2) return weight.float();
  if (precision === 'auto') return weight;
  if (precision !== '16' && weight.size(1) % GROUP_SIZE === 0) {
    return tw.quantize(weight, { bits: precision === '8' ? 8 : 4, groupSize: GROUP_SIZE });
  }
  return weight.dtype === 'float16' ? weight : weight.bfloat16();
}

/**
 * Returns a weight at another precision. The original is freed at once, so that a model is never held twice.
 * @param {Weight} weight
 * @param {Precision} precision
 */
export function toPrecision(weight, precision) {
  const converted = tw.scope(() => convert(weight, precision));
  if (converted !== weight) weight.dispose();
  return converted;
}
