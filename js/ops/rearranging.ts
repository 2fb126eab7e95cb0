import { op } from './op.js';
import { input, ints, number, operand, spread } from './parameters.js';

/** A copy with `dims` reversed. */
export const flip = op('flip', [input, spread('dims')]);
/** Shifts along `dims`, wrapping round; with none, shifts the flattened tensor. */
export const roll = op('roll', [input, ints('shifts'), ints('dims', null)]);
/** Repeats the whole tensor along its last dimensions. */
export const tile = op('tile', [input, spread('dims')]);
/** Repeats each position of `dim`. A tensor of `repeats` reads back their sum, unless that is given as `outputSize`. */
export const repeatInterleave = op('repeatInterleave', [
  input,
  operand('repeats'),
  number('dim', null),
  number('outputSize', null),
]);
/** Puts `dilation` - 1 zeros between neighbours, for every dimension or for each. */
export const dilate = op('dilate', [input, ints('dilation')]);
/** A matrix from its diagonal, or a diagonal from its matrix. */
export const diag = op('diag', [input, number('diagonal', 0)]);
/** Zeros above a diagonal. */
export const tril = op('tril', [input, number('diagonal', 0)]);
/** Zeros below a diagonal. */
export const triu = op('triu', [input, number('diagonal', 0)]);
