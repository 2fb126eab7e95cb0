import { op } from './op.js';
import { flag, input, number } from './parameters.js';

/** Ones with the probabilities in `input`, or with probability `p`. */
export const bernoulli = op('bernoulli', [input, number('p', null)]);
/** Random indices, as likely as the weights in each row. */
export const multinomial = op('multinomial', [input, number('numSamples'), flag('replacement', false)]);
