import { activation, op } from '../../ops/op.js';
import { flag, input, number, tensor } from '../../ops/parameters.js';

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
/** In training, zeroes each element with probability `p`, and scales up the rest. */
export const dropout = activation('dropout', [input, number('p', 0.5), flag('training', true)]);
