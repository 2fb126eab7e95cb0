/** @import { Tensor } from 'tensorweft' */

/**
 * @typedef {object} Sampling
 * @property {number} temperature Divides the logits. At 0, the likeliest token is always taken.
 * @property {number} topK Only this many of the likeliest tokens may be drawn. 0 allows all.
 * @property {number} topP Of those, only the fewest whose probabilities add up to this may be drawn.
 */

/**
 * Draws a token, with the filters in the order that transformers applies them.
 * @param {Tensor} logits
 * @param {Sampling} sampling
 */
export function sample(logits, { temperature, topK, topP }) {
  if (temperature === 0) return logits.argmax();
  const { values, indices } = logits.to('cpu').topk(Math.min(topK || Infinity, logits.numel()));
  // In float64, which only the CPU has, and from a maximum of 0, so that a tiny temperature does not overflow.
  const probabilities = values.sub(values.at(0)).double().div(temperature).softmax(0);
  const likelierMass = probabilities.cumsum(0).sub(probabilities);
  return indices.indexSelect(0, probabilities.maskedFill(likelierMass.ge(topP), 0).multinomial(1));
}
