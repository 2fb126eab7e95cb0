import { op } from './op.js';
import { input, ints, number, operand, spread } from './parameters.js';

/** A copy with `dims` reversed. */
export const flip = op('flip', [input, spread('dims')]);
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
/** A matrix from its diagonal, or a diagonal from its matrix. */
export const diag = op('diag', [input, number('diagonal', 0)]);
/** The lower triangle, with zeros above `diagonal`. */
export const tril = op('tril', [input, number('diagonal', 0)]);
/** The upper triangle, with zeros below `diagonal`. */
export const triu = op('triu', [input, number('diagonal', 0)]);
