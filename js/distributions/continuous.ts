// The distributions of real numbers that are stretched or shifted from a standard one.
import { empty, rand, randn } from '../ops/creation.js';
import { type Arguments, bind } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { Ints } from '../types.js';
import { type Constraint, greaterThan, interval, lessThan, nonnegative, positive, real } from './constraints.js';
import { InvertibleDistribution, VALIDATE_ARGS } from './distribution.js';
import { anotherHandle, exponentials, like, parameter, type Shape } from './tensors.js';

export const LOC_AND_SCALE = [parameter('loc'), parameter('scale'), VALIDATE_ARGS] as const;

/** The distribution of loc + scale × z, for a standard z whose mode is 0. */
export abstract class LocationScaleDistribution extends InvertibleDistribution {
  declare readonly loc: Tensor;
  declare readonly scale: Tensor;

  /** @internal */
  constructor(family: string, args: unknown[]) {
    const { validateArgs, ...given } = bind(family, LOC_AND_SCALE, args);
    super(family, given, validateArgs);
  }

  override get argConstraints(): Record<string, Constraint> {
    return { loc: real, scale: positive };
  }

  override get support(): Constraint {
    return real;
  }

  override get mean(): Tensor {
    return anotherHandle(this.loc);
  }

  override get mode(): Tensor {
    return anotherHandle(this.loc);
  }

  override get variance(): Tensor {
    return this.evaluate('variance');
  }

  override rsample(sampleShape: Ints = []): Tensor {
    return scope(() => this.loc.addcmul(this.scale, this.standard(this.extendedShape(sampleShape))));
  }

  /** @internal */
  protected abstract standard(shape: Shape): Tensor;
}

/** The normal distribution with mean `loc` and standard deviation `scale`. */
export class Normal extends LocationScaleDistribution {
  /** @internal */
  static readonly parameters = LOC_AND_SCALE;

  constructor(...args: Arguments<typeof LOC_AND_SCALE>) {
    super('Normal', args);
  }

  override get variance(): Tensor {
    return this.scale.square();
  }

  override get stddev(): Tensor {
    return anotherHandle(this.scale);
  }

  /** @internal */
  protected standard(shape: Shape): Tensor {
    return randn(shape, like(this.loc));
  }
}

/** The double exponential distribution. */
export class Laplace extends LocationScaleDistribution {
  /** @internal */
  static readonly parameters = LOC_AND_SCALE;

  constructor(...args: Arguments<typeof LOC_AND_SCALE>) {
    super('Laplace', args);
  }

  /** @internal */
  protected standard(shape: Shape): Tensor {
    return exponentials(shape, this.loc).sub(exponentials(shape, this.loc));
  }
}

/** The Cauchy distribution, whose mean is NaN and whose variance is infinite. */
export class Cauchy extends LocationScaleDistribution {
  /** @internal */
  static readonly parameters = LOC_AND_SCALE;

  constructor(...args: Arguments<typeof LOC_AND_SCALE>) {
    super('Cauchy', args);
  }

  override get mean(): Tensor {
    return this.constant(Number.NaN);
  }

  override get variance(): Tensor {
    return this.constant(Number.POSITIVE_INFINITY);
  }

  /** @internal */
  protected standard(shape: Shape): Tensor {
    return empty(shape, like(this.loc)).cauchy_();
  }
}

/** The distribution of the largest of many samples. */
export class Gumbel extends LocationScaleDistribution {
  /** @internal */
  static readonly parameters = LOC_AND_SCALE;

  constructor(...args: Arguments<typeof LOC_AND_SCALE>) {
    super('Gumbel', args);
  }

  override get mean(): Tensor {
    return this.evaluate('mean');
  }

  /** @internal */
  protected standard(shape: Shape): Tensor {
    return exponentials(shape, this.loc).log_().neg_();
  }
}

const UNIFORM = [parameter('low'), parameter('high'), VALIDATE_ARGS] as const;

/** Equal density from `low` up to but not including `high`. */
export class Uniform extends InvertibleDistribution {
  /** @internal */
  static readonly parameters = UNIFORM;
  declare readonly low: Tensor;
  declare readonly high: Tensor;

  constructor(...args: Arguments<typeof UNIFORM>) {
    const { validateArgs, ...given } = bind('Uniform', UNIFORM, args);
    super('Uniform', given, validateArgs);
  }

  override get argConstraints(): Record<string, Constraint> {
    return { low: lessThan(this.high), high: greaterThan(this.low) };
  }

  override get support(): Constraint {
    return interval(this.low, this.high);
  }

  override get mean(): Tensor {
    return this.evaluate('mean');
  }

  override get mode(): Tensor {
    return this.constant(Number.NaN);
  }

  override get variance(): Tensor {
    return this.evaluate('variance');
  }

  override rsample(sampleShape: Ints = []): Tensor {
    return scope(() => this.icdf(rand(this.extendedShape(sampleShape), like(this.low))));
  }
}

/** A distribution of magnitudes, whose density is highest at 0. */
export abstract class DecayingDistribution extends InvertibleDistribution {
  override get support(): Constraint {
    return nonnegative;
  }

  override get mode(): Tensor {
    return this.constant(0);
  }

  override get variance(): Tensor {
    return this.evaluate('variance');
  }
}

const HALF_NORMAL = [parameter('scale'), VALIDATE_ARGS] as const;

/** The magnitude of a normal number with mean 0 and standard deviation `scale`. */
export class HalfNormal extends DecayingDistribution {
  /** @internal */
  static readonly parameters = HALF_NORMAL;
  declare readonly scale: Tensor;

  constructor(...args: Arguments<typeof HALF_NORMAL>) {
    const { scale, validateArgs } = bind('HalfNormal', HALF_NORMAL, args);
    super('HalfNormal', { scale }, validateArgs);
  }

  override get argConstraints(): Record<string, Constraint> {
    return { scale: positive };
  }

  override get mean(): Tensor {
    return this.scale.mul(Math.sqrt(2 / Math.PI));
  }

  override rsample(sampleShape: Ints = []): Tensor {
    return scope(() => randn(this.extendedShape(sampleShape), like(this.scale)).abs_().mul(this.scale));
  }
}

export const RATE = [parameter('rate'), VALIDATE_ARGS] as const;

/** The waiting time for an event that comes at this `rate`. */
export class Exponential extends DecayingDistribution {
  /** @internal */
  static readonly parameters = RATE;
  declare readonly rate: Tensor;

  constructor(...args: Arguments<typeof RATE>) {
    const { rate, validateArgs } = bind('Exponential', RATE, args);
    super('Exponential', { rate }, validateArgs);
  }

  override get argConstraints(): Record<string, Constraint> {
    return { rate: positive };
  }

  override get mean(): Tensor {
    return this.rate.reciprocal();
  }

  override rsample(sampleShape: Ints = []): Tensor {
    return scope(() => exponentials(this.extendedShape(sampleShape), this.rate).div(this.rate));
  }
}
