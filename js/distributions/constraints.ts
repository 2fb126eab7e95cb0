// The sets in which parameters and samples must lie.
import { finfo } from '../ops/dtypes.js';
import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { isFloating, type Operand } from '../types.js';
import { lastDims } from './tensors.js';

/** A set of values. */
export interface Constraint {
  /** Completes "it must be". */
  readonly description: string;
  readonly isDiscrete: boolean;
  /** How many of the last dimensions make one value. */
  readonly eventDim: number;
  /** Whether each value is in the set. */
  check(value: Tensor): Tensor;
}

function constraint(
  description: string,
  test: Constraint['check'],
  { isDiscrete = false, eventDim = 0 } = {},
): Constraint {
  return { description, isDiscrete, eventDim, check: (value) => scope(() => test(value)) };
}

const DISCRETE = { isDiscrete: true };
const inWords = (bound: Operand, name: string) => (typeof bound === 'object' ? `its ${name} bound` : bound);
const whole = (value: Tensor, holds: Tensor) =>
  isFloating(value.dtype) ? holds.logicalAnd(value.frac().eq(0)) : holds;
const isBoolean = (value: Tensor) => value.eq(0).logicalOr(value.eq(1));

/** Anything but NaN. */
export const real = constraint('a number, and not NaN', (value) => value.eq(value));
/** Above a bound. */
export const greaterThan = (lowerBound: Operand) =>
  constraint(`greater than ${inWords(lowerBound, 'lower')}`, (value) => value.gt(lowerBound));
/** At or above a bound. */
export const greaterThanEq = (lowerBound: Operand) =>
  constraint(`at least ${inWords(lowerBound, 'lower')}`, (value) => value.ge(lowerBound));
/** Below a bound. */
export const lessThan = (upperBound: Operand) =>
  constraint(`less than ${inWords(upperBound, 'upper')}`, (value) => value.lt(upperBound));
/** Between two bounds, both included. */
export const interval = (lowerBound: Operand, upperBound: Operand) =>
  constraint(`from ${inWords(lowerBound, 'lower')} to ${inWords(upperBound, 'upper')}`, (value) =>
    value.ge(lowerBound).logicalAnd(value.le(upperBound)),
  );
/** Above 0. */
export const positive = greaterThan(0);
/** 0 or above. */
export const nonnegative = greaterThanEq(0);
/** From 0 to 1. */
export const unitInterval = interval(0, 1);

/** 0 or 1. */
export const boolean = constraint('0 or 1', isBoolean, DISCRETE);
/** A whole number from 0. */
export const nonnegativeInteger = constraint('a whole number from 0', (value) => whole(value, value.ge(0)), DISCRETE);
/** A whole number between two bounds, both included. */
export function integerInterval(lowerBound: Operand, upperBound: Operand): Constraint {
  const { description, check } = interval(lowerBound, upperBound);
  return constraint(`a whole number ${description}`, (value) => whole(value, check(value)), DISCRETE);
}

/** The same set, where `reinterpretedBatchNdims` more dimensions make one value. */
export function independent(baseConstraint: Constraint, reinterpretedBatchNdims: number): Constraint {
  if (reinterpretedBatchNdims === 0) return baseConstraint;
  const { description, isDiscrete, eventDim } = baseConstraint;
  const test = (value: Tensor) => baseConstraint.check(value).all(lastDims(reinterpretedBatchNdims));
  return constraint(description, test, { isDiscrete, eventDim: eventDim + reinterpretedBatchNdims });
}

/** A vector without NaN. */
export const realVector = independent(real, 1);

/** A vector of probabilities that sum to 1. */
export const simplex = constraint(
  'probabilities that sum to 1',
  (value) => {
    const tolerance = Math.max(1e-6, isFloating(value.dtype) ? 4 * finfo(value.dtype).eps : 0);
    return value.ge(0).all(-1).logicalAnd(value.sum(-1).sub(1).abs().lt(tolerance));
  },
  { eventDim: 1 },
);

/** A vector of zeros with a single 1. */
export const oneHot = constraint(
  'zeros with a single 1',
  (value) => isBoolean(value).all(-1).logicalAnd(value.sum(-1).eq(1)),
  {
    ...DISCRETE,
    eventDim: 1,
  },
);

/** A vector of counts with a limit on their sum. */
export const multinomial = (upperBound: number) =>
  constraint(
    `counts that sum to at most ${upperBound}`,
    (value) => value.ge(0).all(-1).logicalAnd(value.sum(-1).le(upperBound)),
    { ...DISCRETE, eventDim: 1 },
  );

/** A matrix that equals its transpose, to about five digits. */
export const symmetric = constraint('symmetric', (value) => value.isclose(value.mT, { atol: 1e-6 }).all([-2, -1]), {
  eventDim: 2,
});

/** A lower triangular matrix with a positive diagonal. */
export const lowerCholesky = constraint(
  'lower triangular with a positive diagonal',
  (value) =>
    value
      .tril()
      .eq(value)
      .all([-2, -1])
      .logicalAnd(value.diagonal(0, -2, -1).gt(0).all(-1)),
  { eventDim: 2 },
);
