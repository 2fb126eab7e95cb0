// The parameters that convolution and pooling share, as functions and as modules.
import { flag, ints, kind, number } from '../ops/parameters.js';
import type { Ints } from '../types.js';

/** The size on both sides of every spatial dimension or of each, or a [before, after] pair for each. */
export type Padding = Ints | readonly (readonly number[])[];

export const kernelSize = ints('kernelSize');
export const stride = ints('stride', 1);
export const windowStride = ints('stride', null);
export const padding = kind<Padding>()('padding', 0);
export const namedPadding = kind<Padding | 'same' | 'valid'>()('padding', 0);
export const dilation = ints('dilation', 1);
export const groups = number('groups', 1);
export const ceilMode = flag('ceilMode', false);
export const returnIndices = flag('returnIndices', false);
/** A size of null keeps the input's. */
export const outputSize = kind<number | readonly (number | null)[]>()('outputSize');
