import { op } from './op.js';
import { input, ints, number, operand, spread } from './parameters.js';

/** A copy with `dims` reversed. */
export const flip = op('flip', [input, spread('dims')]);
/** A copy with the second dimension reversed. */
export const fliplr = op('fliplr', [input]);
/** A copy with the first dimension reversed. */
export const flipud = op('flipud', [input]);
/** Rotates by `k` quarter turns, from the first of `dims` towards the second. */
export const rot90 = op('rot90', [input, number('k', 1), ints('dims', [0, 1])]);
/** Shifts along `dims`, wrapping around. Without `dims`, it shifts the flattened tensor. */
export const roll = op('roll', [input, ints('shifts'), ints('dims', null)]);
/** Repeats the whole tensor along its last dimensions. */
export const tile = op('tile', [input, spread('dims')]);
/**
 * Repeats each slice along `dim`. If `repeats` is a tensor on the GPU, it waits to read their sum, unless `outputSize`
 * gives it.
 */
export const repeatInterleave = op('repeatInterleave', [
  input,
  operand('repeats'),
  number('dim', null),
  number('outputSize', null),
]);
/** Puts `dilation` - 1 zeros between neighbouring elements. `dilation` is one number, or one for each dimension. */
export const dilate = op('dilate', [input, ints('dilation')]);
