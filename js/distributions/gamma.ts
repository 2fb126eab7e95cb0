// The distributions whose samples are made from gamma numbers, and have gradients by implicit reparameterisation.
import { randn } from '../ops/creation.js';
import { finfo } from '../ops/dtypes.js';
import { stack, where } from '../ops/functions.js';
import { type Arguments, bind, type Parameters, tensor } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import { nativeFunction } from '../runtime/message.js';
import type { Tensor } from '../tensor.js';
import type { Ints } from '../types.js';
import { type Constraint, independent, nonnegative, positive, real, simplex, unitInterval } from './constraints.js';
import { Distribution, ScalarDistribution, VALIDATE_ARGS } from './distribution.js';
import { alike, anotherHandle, closedForm, like, oneHotLike, parameter, vectorShapes } from './tensors.js';

const standardGamma = nativeFunction<[Tensor], Tensor>('standard_gamma', 'rsample');
const dirichlet = nativeFunction<[Tensor], Tensor>('dirichlet', 'rsample');

/** Keeps a sample off the edges of the simplex, where the density is 0 or infinite. */
function insideSimplex(sample: Tensor): Tensor {
  const { tiny, eps } = finfo(sample.dtype);
  return sample.clamp(tiny, 1 - eps / 2);
}

/** The logarithm of the multivariate beta function, along the last dimension. */
export const logBeta = (concentration: Tensor) => concentration.lgamma().sum(-1).sub(concentration.sum(-1).lgamma());
/** The mean of the logarithm of each coordinate of a Dirichlet sample. */
export const meanLogs = (concentration: Tensor) => concentration.digamma().sub(concentration.sum(-1, true).digamma());

function dirichletMode(concentration: Tensor): Tensor {
  const excess = concentration.sub(1).clamp(0);
  const mode = excess.div(excess.sum(-1, true));
  // With every concentration below 1, each vertex is a mode, and PyTorch gives the first.
  return where(concentration.lt(1).all(-1, true), oneHotLike(excess.argmax(-1), mode), mode);
}

/** One whose mean, variance and entropy have closed forms. */
export abstract class GammaFamilyDistribution extends ScalarDistribution {
  override get mean(): Tensor {
    return this.evaluate('mean');
  }

  override get variance(): Tensor {
    return this.evaluate('variance');
  }

  override entropy(): Tensor {
    return this.evaluate('entropy');
  }
}

const GAMMA = [parameter('concentration'), parameter('rate'), VALIDATE_ARGS] as const;

/** The gamma distribution, whose shape is `concentration`. */
export class Gamma extends GammaFamilyDistribution {
  /** @internal */
  static readonly parameters: Parameters = GAMMA;
  declare readonly concentration: Tensor;
  declare readonly rate: Tensor;

  constructor(...args: Arguments<typeof GAMMA>) {
    const { validateArgs, ...given } = bind('Gamma', GAMMA, args);
    super('Gamma', given, validateArgs);
  }

  override get argConstraints(): Record<string, Constraint> {
    return { concentration: positive, rate: positive };
  }

  override get support(): Constraint {
    return nonnegative;
  }

  override get mode(): Tensor {
    return this.evaluate('mode');
  }

  override cdf(value: Tensor): Tensor {
    this.validateSample(value);
    return this.evaluate('cdf', value);
  }

  override rsample(sampleShape: Ints = []): Tensor {
    return scope(() => {
      const standard = standardGamma(this.concentration.expand(this.extendedShape(sampleShape)));
      return standard.div(this.rate).clamp(finfo(standard.dtype).tiny);
    });
  }
}

const CHI2 = [parameter('df'), VALIDATE_ARGS] as const;

/** The sum of the squares of `df` standard normal numbers. */
export class Chi2 extends Gamma {
  /** @internal */
  static override readonly parameters = CHI2;

  constructor(...args: Arguments<typeof CHI2>) {
    const { df, validateArgs } = bind('Chi2', CHI2, args);
    const half = scope(() => alike('Chi2', { df }).df.div(2));
    try {
      super(half, 0.5, validateArgs);
    } finally {
      half.dispose();
    }
  }

  /** The degrees of freedom. */
  get df(): Tensor {
    return this.concentration.mul(2);
  }
}

const BETA = [parameter('concentration1'), parameter('concentration0'), VALIDATE_ARGS] as const;

/** The beta distribution, whose density is proportional to x^(concentration1 - 1) × (1 - x)^(concentration0 - 1). */
export class Beta extends GammaFamilyDistribution {
  /** @internal */
  static readonly parameters = BETA;
  declare readonly concentration1: Tensor;
  declare readonly concentration0: Tensor;

  constructor(...args: Arguments<typeof BETA>) {
    const { validateArgs, ...given } = bind('Beta', BETA, args);
    super('Beta', given, validateArgs);
  }

  override get argConstraints(): Record<string, Constraint> {
    return { concentration1: positive, concentration0: positive };
  }

  override get support(): Constraint {
    return unitInterval;
  }

  override get mode(): Tensor {
    return scope(() => dirichletMode(stack(this.parameters, -1)).select(-1, 0));
  }

  override rsample(sampleShape: Ints = []): Tensor {
    const shape = [...this.extendedShape(sampleShape), 2];
    return scope(() => insideSimplex(dirichlet(stack(this.parameters, -1).expand(shape)).select(-1, 0)));
  }
}

const STUDENT_T = [parameter('df'), parameter('loc', 0), parameter('scale', 1), VALIDATE_ARGS] as const;

/** Student's t-distribution with `df` degrees of freedom, stretched and shifted. */
export class StudentT extends GammaFamilyDistribution {
  /** @internal */
  static readonly parameters = STUDENT_T;
  declare readonly df: Tensor;
  declare readonly loc: Tensor;
  declare readonly scale: Tensor;

  constructor(...args: Arguments<typeof STUDENT_T>) {
    const { validateArgs, ...given } = bind('StudentT', STUDENT_T, args);
    super('StudentT', given, validateArgs);
  }

  override get argConstraints(): Record<string, Constraint> {
    return { df: positive, loc: real, scale: positive };
  }

  override get support(): Constraint {
    return real;
  }

  override get mode(): Tensor {
    return anotherHandle(this.loc);
  }

  override rsample(sampleShape: Ints = []): Tensor {
    const shape = this.extendedShape(sampleShape);
    return scope(() => {
      const half = this.df.div(2);
      const precision = standardGamma(half.expand(shape)).div(half).clamp(finfo(half.dtype).tiny);
      return this.loc.addcmul(this.scale, randn(shape, like(half)).mul(precision.rsqrt()));
    });
  }
}

const DIRICHLET = [tensor('concentration'), VALIDATE_ARGS] as const;

/** A distribution of probability vectors, along the last dimension of `concentration`. */
export class Dirichlet extends Distribution {
  /** @internal */
  static readonly parameters = DIRICHLET;
  declare readonly concentration: Tensor;

  constructor(...args: Arguments<typeof DIRICHLET>) {
    const { concentration, validateArgs } = bind('Dirichlet', DIRICHLET, args);
    super(...vectorShapes('Dirichlet', 'concentration', concentration), validateArgs);
    this.build(() => {
      const parameters = alike(this.name, { concentration });
      this.validateParameters(parameters);
      return parameters;
    });
  }

  override get argConstraints(): Record<string, Constraint> {
    return { concentration: independent(positive, 1) };
  }

  override get support(): Constraint {
    return simplex;
  }

  override get mean(): Tensor {
    return scope(() => this.concentration.div(this.concentration.sum(-1, true)));
  }

  override get mode(): Tensor {
    return scope(() => dirichletMode(this.concentration));
  }

  override get variance(): Tensor {
    const { concentration } = this;
    return scope(() => closedForm('Beta.variance', concentration, concentration.sum(-1, true).sub(concentration)));
  }

  override rsample(sampleShape: Ints = []): Tensor {
    return scope(() => insideSimplex(dirichlet(this.concentration.expand(this.extendedShape(sampleShape)))));
  }

  override logProb(value: Tensor): Tensor {
    this.validateSample(value);
    return scope(() => this.concentration.sub(1).xlogy(value).sum(-1).sub(logBeta(this.concentration)));
  }

  override entropy(): Tensor {
    const { concentration } = this;
    return scope(() => logBeta(concentration).sub(concentration.sub(1).mul(meanLogs(concentration)).sum(-1)));
  }
}
