// The ops that PyTorch offers only as methods.
import { describe } from '../errors.js';
import { withGenerator } from '../generator.js';
import { scope } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import type { DType, Ints } from '../types.js';
import { empty, full, ones, zeros } from './creation.js';
import { tensor as fromData } from './data.js';
import { customOp, factory, inPlaceOp, nativeOp, op, opReturning } from './op.js';
import {
  anyDevice,
  dtype,
  flag,
  input,
  ints,
  kind,
  number,
  operand,
  type Parameters,
  refuse,
  scalar,
  spread,
  tensor,
} from './parameters.js';
import { reshape } from './views.js';

export { backward } from '../backward.js';

export type MemoryFormat = 'contiguous_format' | 'channels_last' | 'channels_last_3d';
const memoryFormat = kind<MemoryFormat>()('memoryFormat', 'contiguous_format');

const VIEW = [input, { ...kind<Ints | DType>()('shape'), spreads: true, alias: 'dtype' }] as const;
const viewInShape = nativeOp('view', VIEW);
const viewAsDtype = nativeOp('view', [input, dtype], 'view_as_dtype');
/**
 * The same elements in another shape, where one size may be -1. It throws if that would need a copy. Given a dtype, it
 * gives the same bytes as that dtype, with no history; if the elements' sizes differ, so does the last dimension.
 */
export const view = customOp('view', VIEW, (values): Tensor => {
  const [self, shape] = values;
  const only = Array.isArray(shape) && shape.length === 1 ? shape[0] : shape;
  return typeof only === 'string' ? viewAsDtype.call([self, only]) : viewInShape.call(values);
});
/** Repeats dimensions of size 1 without copying. A size of -1 stays as it is. */
export const expand = op('expand', [input, spread('size')]);
/** The same values, laid out in row-major order or in `memoryFormat`. They are copied only if their layout differs. */
export const contiguous = op('contiguous', [input, memoryFormat]);
/** Whether the elements lie in row-major order, or in another format. */
export const isContiguous = opReturning<boolean>()('isContiguous', [input, memoryFormat]);

/** The `n`th derivative of `digamma`. */
export const polygamma = op('polygamma', [input, number('n')]);
/** `polygamma`, in place. */
export const polygamma_ = inPlaceOp('polygamma_', polygamma.parameters);

/** Overwrites the elements with `src`, broadcast, from any device and dtype. */
export const copy_ = inPlaceOp('copy_', [input, tensor('src')]);
/** Sets every element to `value`. */
export const fill_ = inPlaceOp('fill_', [input, operand('value')]);
/** Sets every element to zero. */
export const zero_ = inPlaceOp('zero_', [input]);
/** Sets the main diagonal. With `wrap`, a tall matrix's starts again below each square. */
export const fillDiagonal_ = inPlaceOp('fillDiagonal_', [input, scalar('fillValue'), flag('wrap', false)]);

const randomFill = <const P extends Parameters>(name: string, parameters: P) =>
  withGenerator(inPlaceOp(name, [input, ...parameters]));

/** Fills with uniform random numbers. */
export const uniform_ = randomFill('uniform_', [number('from', 0), number('to', 1)]);
/** Fills with normal random numbers. */
export const normal_ = randomFill('normal_', [number('mean', 0), number('std', 1)]);
/** Fills with random numbers whose logarithms are normal, with this mean and deviation. */
export const logNormal_ = randomFill('logNormal_', [number('mean', 1), number('std', 2)]);
/** Fills with exponential random numbers, at the rate `lambd`. */
export const exponential_ = randomFill('exponential_', [number('lambd', 1)]);
/** Fills with Cauchy random numbers. */
export const cauchy_ = randomFill('cauchy_', [number('median', 0), number('sigma', 1)]);
/** Fills with random counts of trials, up to and including the first success, where each has probability `p`. */
export const geometric_ = randomFill('geometric_', [number('p')]);

const RANDOM = [
  input,
  kind<number | bigint>()('from', null),
  kind<number | bigint | null | undefined>()('to', undefined),
] as const;
const fillWithIntegers = nativeOp('random_', RANDOM);
/**
 * Fills with random whole numbers from `from` up to but not including `to`; a single argument is `to`. If that is null,
 * they run through all those that the dtype holds exactly.
 */
export const random_ = withGenerator(
  customOp('random_', RANDOM, ([self, from, to]): Tensor => {
    fillWithIntegers.call(to === undefined ? [self, 0, from] : [self, from ?? 0, to]);
    return self as Tensor;
  }),
);

const BERNOULLI = [input, kind<number | Tensor>()('p', 0.5)] as const;
const draw = nativeOp('bernoulli_', BERNOULLI, 'bernoulli');
const write = nativeOp('bernoulli_', BERNOULLI, 'copy_');
/** Sets each element to 1 with probability `p`, and otherwise to 0. `p` may be a tensor. */
export const bernoulli_ = withGenerator(
  customOp('bernoulli_', BERNOULLI, (values): Tensor => {
    const [self, p] = values as [Tensor, number | Tensor];
    scope(() => write.call([self, draw.call(p instanceof Tensor ? [expand(p, self.shape), null] : [self, p])]));
    return self;
  }),
);

const detachInPlace = nativeOp('detach_', [input], 'detach_in_place_');
/** Drops this tensor's history, so that it becomes a leaf that requires no gradient. It must not be a view. */
export const detach_ = customOp('detach_', [input], (values): Tensor => {
  detachInPlace.call(values);
  return values[0] as Tensor;
});

/** Repeats the whole tensor along each dimension. */
export const repeat = op('repeat', [input, spread('repeats')]);
/** Sums over the dimensions that broadcasting would add to `size`, or stretch. */
export const sumToSize = op('sumToSize', [input, spread('size')]);
/** A view of sliding windows along `dimension`, as a new last dimension. */
export const unfold = op('unfold', [input, number('dimension'), number('size'), number('step')]);

/** An op that takes something of `other`, such as its shape, for another op's argument. */
const like = (name: string, run: (self: Tensor, other: Tensor) => Tensor) =>
  customOp(name, [input, tensor('other')], ([self, other]): Tensor => {
    if (!(other instanceof Tensor)) refuse(name, `other is ${describe(other)}, but must be a tensor`);
    return run(self as Tensor, other);
  });

/** `expand`, to the shape of `other`. */
export const expandAs = like('expandAs', (self, other) => expand(self, other.shape));
/** `view`, with the shape of `other`. */
export const viewAs = like('viewAs', (self, other) => view(self, other.shape));
/** `reshape`, to the shape of `other`. */
export const reshapeAs = like('reshapeAs', (self, other) => reshape(self, other.shape));
/** This tensor in the dtype, and on the device, of `other`. */
export const typeAs = like('typeAs', (self, other) => self.to(other));

/** A factory whose dtype and device are by default those of `input`. */
function newFactory<const P extends Parameters>(name: string, parameters: P, make: (...args: never) => Tensor) {
  return factory(name, [input, ...parameters, dtype, anyDevice], ([self, ...values]): Tensor => {
    const [dtype, device] = values.splice(-2);
    const model = self as Tensor;
    return (make as (...args: unknown[]) => Tensor)(...values, dtype ?? model.dtype, device ?? model.device);
  });
}

/** `empty`, by default in this tensor's dtype and on its device. */
export const newEmpty = newFactory('newEmpty', [spread('size')], empty);
/** `zeros`, by default in this tensor's dtype and on its device. */
export const newZeros = newFactory('newZeros', [spread('size')], zeros);
/** `ones`, by default in this tensor's dtype and on its device. */
export const newOnes = newFactory('newOnes', [spread('size')], ones);
/** `full`, by default in this tensor's dtype and on its device. */
export const newFull = newFactory('newFull', [ints('size'), scalar('fillValue')], full);
/** `tensor`, by default in this tensor's dtype and on its device. */
export const newTensor = newFactory('newTensor', [fromData.parameters[0]], fromData);
