import type { Tensor } from '../tensor.js';
import type { Ints } from '../types.js';
import { op, opReturning } from './op.js';
import { dim, input, ints, kind, number, spread } from './parameters.js';

const cuts = kind<Ints | Tensor>()('indicesOrSections');

/** The same elements in another shape, where one size may be -1. A view if possible, and otherwise a copy. */
export const reshape = op('reshape', [input, spread('shape')]);
/** Merges the dimensions from `startDim` to `endDim`. */
export const flatten = op('flatten', [input, number('startDim', 0), number('endDim', -1)]);
/** All the elements in one contiguous dimension. */
export const ravel = op('ravel', [input]);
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
/** A view of `length` slices along `dim`, from `start`. */
export const narrow = op('narrow', [input, dim, number('start'), number('length')]);
/** A view of the slice at `index` along `dim`, with that dimension removed. */
export const select = op('select', [input, dim, number('index')]);
/** A copy of the elements, through which gradients still flow. */
export const clone = op('clone', [input]);
/** The same elements, outside the autograd graph. */
export const detach = op('detach', [input]);
/** Repeats dimensions of size 1, without copying, to reach `size`. */
export const broadcastTo = op('broadcastTo', [input, ints('size')], 'expand');
/** A diagonal of two dimensions, as a new last dimension. */
export const diagonal = op('diagonal', [input, number('offset', 0), number('dim1', 0), number('dim2', 1)]);
/** A view of the input's storage with any sizes and strides. */
export const asStrided = op('asStrided', [input, ints('size'), ints('stride'), number('storageOffset', null)]);
/** Splits along `dim` into views, all of one size or of the sizes listed. */
export const split = opReturning<Tensor[]>()('split', [input, ints('splitSizeOrSections'), number('dim', 0)]);
/** Splits along `dim` into at most `chunks` views of equal size. The last may be smaller. */
export const chunk = opReturning<Tensor[]>()('chunk', [input, number('chunks'), number('dim', 0)]);
/** A view of each slice along `dim`, with that dimension removed. */
export const unbind = opReturning<Tensor[]>()('unbind', [input, number('dim', 0)]);
/** Splits along `dim` into a number of nearly equal views, or at the indices listed. */
export const tensorSplit = opReturning<Tensor[]>()('tensorSplit', [input, cuts, number('dim', 0)]);
/** `tensorSplit` along the second dimension, or a vector's only one. A number of parts must divide it. */
export const hsplit = opReturning<Tensor[]>()('hsplit', [input, cuts]);
/** `tensorSplit` along the first dimension. A number of parts must divide it. */
export const vsplit = opReturning<Tensor[]>()('vsplit', [input, cuts]);
/** `tensorSplit` along the third dimension. A number of parts must divide it. */
export const dsplit = opReturning<Tensor[]>()('dsplit', [input, cuts]);
