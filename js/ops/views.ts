import { op } from './op.js';
import { dim, input, ints, number, spread } from './parameters.js';

/** The same elements in another shape, where one size may be -1. A view if possible, and otherwise a copy. */
export const reshape = op('reshape', [input, spread('shape')]);
/** Merges the dimensions from `startDim` to `endDim`. */
export const flatten = op('flatten', [input, number('startDim', 0), number('endDim', -1)]);
/** Splits `dim` into `sizes`. */
export const unflatten = op('unflatten', [input, dim, ints('sizes')]);
/** Removes dimensions of size 1: all of them, or those among `dim`. */
export const squeeze = op('squeeze', [input, ints('dim', null)]);
/** Inserts a dimension of size 1. */
export const unsqueeze = op('unsqueeze', [input, dim]);
/** Reorders the dimensions. */
export const permute = op('permute', [input, spread('dims')]);
/** Swaps two dimensions. */
export const transpose = op('transpose', [input, number('dim0'), number('dim1')]);
/** Transposes a matrix. */
export const t = op('t', [input]);
/** Moves dimensions to new places, keeping the order of the rest. */
export const movedim = op('movedim', [input, ints('source'), ints('destination')]);
/** `length` positions of `dim`, from `start`. */
export const narrow = op('narrow', [input, dim, number('start'), number('length')]);
/** One position of `dim`, without that dimension. */
export const select = op('select', [input, dim, number('index')]);
/** A copy of the elements, through which gradients still flow. */
export const clone = op('clone', [input]);
/** The same elements, outside the autograd graph. */
export const detach = op('detach', [input]);
