import { op } from '../../ops/op.js';
import { byName, flag, input, kind, number, tensor } from '../../ops/parameters.js';

/** softmax(query keyᵀ × scale + mask) value. */
export const scaledDotProductAttention = op('scaledDotProductAttention', [
  tensor('query'),
  tensor('key'),
  tensor('value'),
  tensor('attnMask', null),
  number('dropoutP', 0),
  flag('isCausal', false),
  number('scale', null),
  flag('enableGqa', false),
]);
/** A new last dimension, with a one at each index. Without `numClasses` it reads back the largest. */
export const oneHot = op('oneHot', [tensor('tensor'), number('numClasses', -1)]);
/**
 * The sum, mean or maximum of each bag of the rows of `weight`. A bag is a row of a 2-d `input`, or the part of a 1-d
 * one from one of `offsets` to the next.
 */
export const embeddingBag = op('embeddingBag', [
  input,
  tensor('weight'),
  tensor('offsets', null),
  number('maxNorm', null),
  number('normType', 2),
  flag('scaleGradByFreq', false),
  kind<'sum' | 'mean' | 'max'>()('mode', 'mean'),
  byName(tensor('perSampleWeights', null)),
  flag('includeLastOffset', false),
  number('paddingIdx', null),
]);
