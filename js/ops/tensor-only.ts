// The ops that PyTorch offers only as methods.
import { describe } from '../errors.js';
import { scope } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import { customOp, inPlaceOp, nativeOp, op, opReturning } from './op.js';
import { flag, input, kind, number, operand, refuse, scalar, spread, tensor } from './parameters.js';

export type MemoryFormat = 'contiguous_format' | 'channels_last' | 'channels_last_3d';
const memoryFormat = kind<MemoryFormat>()('memoryFormat', 'contiguous_format');

/** The same elements in another shape, where one size may be -1. It throws if that would need a copy. */
export const view = op('view', [input, spread('shape')]);
/** Repeats dimensions of size 1 without copying. A size of -1 stays as it is. */
export const expand = op('expand', [input, spread('size')]);
/** The same values, laid out in row-major order or in `memoryFormat`. They are copied only if their layout differs. */
export const contiguous = op('contiguous', [input, memoryFormat]);
/** Whether the elements lie in row-major order, or in another format. */
export const isContiguous = opReturning<boolean>()('isContiguous', [input, memoryFormat]);

/** Overwrites the elements with `src`, broadcast, from any device and dtype. */
export const copy_ = inPlaceOp('copy_', [input, tensor('src')]);
/** Sets every element to `value`. */
export const fill_ = inPlaceOp('fill_', [input, operand('value')]);
/** Sets every element to zero. */
export const zero_ = inPlaceOp('zero_', [input]);
/** Sets the main diagonal. With `wrap`, a tall matrix's starts again below each square. */
export const fillDiagonal_ = inPlaceOp('fillDiagonal_', [input, scalar('fillValue'), flag('wrap', false)]);
/** Fills with uniform random numbers. */
export const uniform_ = inPlaceOp('uniform_', [input, number('from', 0), number('to', 1)]);
/** Fills with normal random numbers. */
export const normal_ = inPlaceOp('normal_', [input, number('mean', 0), number('std', 1)]);

const BERNOULLI = [input, kind<number | Tensor>()('p', 0.5)] as const;
const draw = nativeOp('bernoulli_', BERNOULLI, 'bernoulli');
const write = nativeOp('bernoulli_', BERNOULLI, 'copy_');
/** Sets each element to 1 with probability `p`, and otherwise to 0. `p` may be a tensor. */
export const bernoulli_ = customOp('bernoulli_', BERNOULLI, (values): Tensor => {
  const [self, p] = values as [Tensor, number | Tensor];
  scope(() => write.call([self, draw.call(p instanceof Tensor ? [expand(p, self.shape), null] : [self, p])]));
  return self;
});

/**
 * Backpropagates from this tensor, adding to the `grad` of the leaves that it depends on. `gradient` is optional if it
 * has one element.
 */
export const backward = opReturning<void>()('backward', [
  input,
  tensor('gradient', null),
  flag('retainGraph', null),
  flag('createGraph', false),
  kind<Tensor | readonly Tensor[]>()('inputs', null),
]);

/** Repeats the whole tensor along each dimension. */
export const repeat = op('repeat', [input, spread('repeats')]);
/** Sums over the dimensions that broadcasting would add to `size`, or stretch. */
export const sumToSize = op('sumToSize', [input, spread('size')]);
/** A view of sliding windows along `dimension`, as a new last dimension. */
export const unfold = op('unfold', [input, number('dimension'), number('size'), number('step')]);
/** `expand`, to the shape of `other`. */
export const expandAs = customOp('expandAs', [input, tensor('other')], ([self, other]): Tensor => {
  if (!(other instanceof Tensor)) refuse('expandAs', `other is ${describe(other)}, but must be a tensor`);
  return expand(self as Tensor, other.shape);
});
