// The ops that are only functions, and not also methods of Tensor.

import { describe } from '../errors.js';
import { Tensor } from '../tensor.js';
import type { Ints } from '../types.js';
import { customOp, nativeOp, op, opReturning, withUnaryOverload } from './op.js';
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
  refuse,
  scalar,
  spreadTensors,
  tensor,
  tensors,
} from './parameters.js';
import { std } from './reductions.js';

const nonzero = nativeOp<Tensor[]>('where', [tensor('condition')], 'nonzero');

/** `input` where `condition` is true, and `other` elsewhere. With only `condition`, it is `nonzero` with `asTuple`. */
export const where = withUnaryOverload(op('where', [tensor('condition'), operand('input'), other]), (condition) =>
  nonzero.call([condition, true]),
);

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
/** The index of the bucket that each value falls in, between ascending `boundaries`. */
export const bucketize = op('bucketize', [
  operand('input'),
  tensor('boundaries'),
  flag('outInt32', false),
  flag('right', false),
]);
/** Whether each of `elements` is among `testElements`. */
export const isin = op('isin', [
  operand('elements'),
  operand('testElements'),
  flag('assumeUnique', false),
  flag('invert', false),
]);
/** The coordinates, in a tensor of this shape, of positions in its flattened form. */
export const unravelIndex = opReturning<Tensor[]>()('unravelIndex', [tensor('indices'), ints('shape')]);
/** The variance and the mean. */
export const varMean = opReturning<[variance: Tensor, mean: Tensor]>()('varMean', std.parameters);
/** The standard deviation and the mean. */
export const stdMean = opReturning<[std: Tensor, mean: Tensor]>()('stdMean', std.parameters);

const samples = [tensor('y'), tensor('x', null), number('dx', null), number('dim', -1)] as const;
/** The integral along `dim` by the trapezoidal rule. The samples lie at `x`, or `dx` apart, or else 1 apart. */
export const trapezoid = op('trapezoid', samples);
/** The running integrals of `trapezoid`. */
export const cumulativeTrapezoid = op('cumulativeTrapezoid', samples);

const nativePolygamma = nativeOp('polygamma', [input, number('n')]);
/** The `n`th derivative of `digamma`. */
export const polygamma = customOp('polygamma', [number('n'), input], ([n, self]) => nativePolygamma.call([self, n]));

/** The number of elements. */
export const numel = customOp('numel', [input], ([self]): number =>
  self instanceof Tensor ? self.numel() : refuse('numel', `input is ${describe(self)}, but must be a tensor`),
);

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
