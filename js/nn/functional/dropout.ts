import { activation } from '../../ops/op.js';
import { flag, input, number } from '../../ops/parameters.js';

const dropping = (name: string, training = true) =>
  activation(name, [input, number('p', 0.5), flag('training', training)]);

/** In training, zeroes each element with probability `p`, and scales up the rest. */
export const dropout = dropping('dropout');
/** `dropout` of whole channels of [batch, channels, length]. */
export const dropout1d = dropping('dropout1d');
/** `dropout` of whole channels of [batch, channels, height, width]. */
export const dropout2d = dropping('dropout2d');
/** `dropout` of whole channels of [batch, channels, depth, height, width]. */
export const dropout3d = dropping('dropout3d');
/** The dropout for `selu`, which keeps a mean of 0 and a variance of 1. */
export const alphaDropout = dropping('alphaDropout', false);
