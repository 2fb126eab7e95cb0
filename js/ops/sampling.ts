import { withGenerator } from '../generator.js';
import { op } from './op.js';
import { flag, input, number } from './parameters.js';

/** Random zeros and ones. The probability of a 1 is each element of `input`, or `p` if it is given. */
export const bernoulli = withGenerator(op('bernoulli', [input, number('p', null)]));
/** Samples indices from each row, with probabilities in proportion to the row's weights. */
export const multinomial = withGenerator(op('multinomial', [input, number('numSamples'), flag('replacement', false)]));
