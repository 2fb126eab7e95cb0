import { activation } from '../../ops/op.js';
import { input } from '../../ops/parameters.js';

export { sigmoid, tanh } from '../../ops/elementwise.js';
export { logSoftmax, softmax } from '../../ops/reductions.js';

/** Zero in place of negative values. */
export const relu = activation('relu', [input]);
