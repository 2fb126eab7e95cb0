// NumPy's ways to join any number of tensors, and to give them matching shapes. They are only functions.
import type { Tensor } from '../tensor.js';
import type { Ints } from '../types.js';
import { cat } from './functions.js';
import { alias, nativeOp, op, opReturning, withUnaryOverload } from './op.js';
import { kind, number, spreadTensors, tensors } from './parameters.js';

const list = tensors('tensors');
const variadic = spreadTensors('tensors');

function atLeast(name: string) {
  const each = opReturning<Tensor[]>()(name, [variadic]);
  return withUnaryOverload(each, (input) => each([input])[0] as Tensor);
}

/** The same as `cat`. */
export const concat = alias('concat', cat);
/** The same as `cat`. Its `dim` may also be named `axis`. */
export const concatenate = op('concatenate', [list, { ...number('dim', 0), alias: 'axis' }], 'cat');
/** Joins tensors along the second dimension, or vectors end to end. */
export const hstack = op('hstack', [list]);
/** Joins tensors along the first dimension, with vectors as rows. */
export const vstack = op('vstack', [list]);
/** The same as `vstack`. */
export const rowStack = alias('rowStack', vstack);
/** Joins tensors along the third dimension, after `atleast3d`. */
export const dstack = op('dstack', [list]);
/** Joins tensors along the second dimension, with vectors as columns. */
export const columnStack = op('columnStack', [list]);
/** A matrix with these blocks along its diagonal. */
export const blockDiag = op('blockDiag', [variadic]);
/** A row for each way to pick one element from every vector. */
export const cartesianProd = op('cartesianProd', [variadic]);
/** A view of each tensor in the shape that they all broadcast to. */
export const broadcastTensors = opReturning<Tensor[]>()('broadcastTensors', [variadic]);
/** A view with at least one dimension. Several tensors, or an array, give an array. */
export const atleast1d = atLeast('atleast1d');
/** A view with at least two dimensions, in which a vector is a row. Several tensors, or an array, give an array. */
export const atleast2d = atLeast('atleast2d');
/** A view with at least three dimensions, whose last is the new one. Several tensors, or an array, give an array. */
export const atleast3d = atLeast('atleast3d');

const commonShape = nativeOp<number[]>('broadcastShapes', [kind()('shapes')]);

/** The shape that all of these broadcast to. */
export function broadcastShapes(...shapes: Ints[]): number[] {
  return commonShape.call([shapes]);
}
