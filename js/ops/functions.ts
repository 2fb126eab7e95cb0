// The ops that are only functions, and not also methods of Tensor.
import type { Tensor } from '../tensor.js';
import type { Ints } from '../types.js';
import { op, opReturning } from './op.js';
import {
  dtype,
  flag,
  fusedActivation,
  input,
  ints,
  kind,
  number,
  operand,
  other,
  scalar,
  spreadTensors,
  tensor,
  tensors,
} from './parameters.js';

/** `input` where `condition` is true, and `other` elsewhere. */
export const where = op('where', [tensor('condition'), operand('input'), other]);

/**
 * alpha × a b + beta × c, over broadcast batches, with `a` or `b` first transposed if asked. No operand is copied to
 * transpose or to broadcast it.
 */
export const gemm = op('gemm', [
  tensor('a'),
  tensor('b'),
  tensor('c', null),
  scalar('alpha', 1),
  scalar('beta', 1),
  flag('transA', false),
  flag('transB', false),
]);

/** Joins tensors along `dim`. */
export const cat = op('cat', [tensors('tensors'), number('dim', 0)]);
/** Joins tensors along a new dimension. */
export const stack = op('stack', [tensors('tensors'), number('dim', 0)]);
/** Coordinate grids, one for each of the given vectors. */
export const meshgrid = opReturning<Tensor[]>()('meshgrid', [
  spreadTensors('tensors'),
  kind<'ij' | 'xy'>()('indexing', 'ij'),
]);
/** Sums of products over labelled dimensions, as in 'ij,jk->ik', from left to right. */
export const einsum = op('einsum', [kind<string>()('equation'), spreadTensors('operands')]);
/**
 * Contracts the last `dims` dimensions of `a` with the first `dims` of `b`. `dims` may also be two lists of dimensions.
 */
export const tensordot = op('tensordot', [tensor('a'), tensor('b'), kind<number | readonly Ints[]>()('dims', 2)]);
/** The p-norm distance between each row of `x1` and each of `x2`. */
export const cdist = op('cdist', [
  tensor('x1'),
  tensor('x2'),
  number('p', 2),
  kind<'use_mm_for_euclid_dist_if_necessary' | 'use_mm_for_euclid_dist' | 'donot_use_mm_for_euclid_dist'>()(
    'computeMode',
    'use_mm_for_euclid_dist_if_necessary',
  ),
]);
/** The index at which each value would be inserted in the last dimension of a sorted tensor, to keep it sorted. */
export const searchsorted = op('searchsorted', [
  tensor('sortedSequence'),
  operand('input'),
  flag('outInt32', false),
  flag('right', false),
  kind<'left' | 'right'>()('side', null),
  tensor('sorter', null),
]);
/**
 * activation((input - mean) / √(variance + eps) × scale + bias), in one pass. The parameters span the dimensions that
 * are not in `reduceDims`; by default, the channels.
 */
export const batchNormInference = op('batchNormInference', [
  input,
  tensor('mean'),
  tensor('variance', null),
  tensor('scale', null),
  tensor('bias', null),
  number('eps', 1e-5),
  ints('reduceDims', null),
  fusedActivation,
  dtype,
  tensor('invVariance', null),
  tensor('out', null),
]);
