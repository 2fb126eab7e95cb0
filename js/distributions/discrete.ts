// The distributions of counts. As in PyTorch, their samples are whole numbers in the parameters' floating dtype.
import { noGrad } from '../grad-mode.js';
import { arange, poisson, rand, zerosLike } from '../ops/creation.js';
import { finfo } from '../ops/dtypes.js';
import { type Arguments, bind } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import { nativeFunction } from '../runtime/message.js';
import type { Tensor } from '../tensor.js';
import type { Ints, Operand } from '../types.js';
import {
  boolean,
  type Constraint,
  integerInterval,
  nonnegative,
  nonnegativeInteger,
  real,
  unitInterval,
} from './constraints.js';
import { RATE } from './continuous.js';
import { Distribution, ScalarDistribution, VALIDATE_ARGS } from './distribution.js';
import {
  alongSupport,
  anotherHandle,
  closedForm,
  exponentials,
  like,
  onlyOne,
  parameter,
  unsupported,
} from './tensors.js';

const binomial = nativeFunction<[Tensor, Tensor], Tensor>('binomial', 'Binomial.sample');

const TRIAL = [parameter('probs', null), parameter('logits', null), VALIDATE_ARGS] as const;

interface TrialArguments {
  probs: Operand | null;
  logits: Operand | null;
  validateArgs: boolean | null;
}

/** A distribution over independent trials. It takes the chance of a success as `probs` or as `logits`, and has both. */
export abstract class TrialDistribution extends Distribution {
  declare readonly probs: Tensor;
  declare readonly logits: Tensor;

  /** @internal */
  constructor({ probs, logits, validateArgs, ...others }: TrialArguments) {
    super([], [], validateArgs);
    const [name, value] = onlyOne(this.name, { probs, logits });
    this.build(() => {
      const given = this.checked<string>({ ...others, [name]: value })[name] as Tensor;
      return name === 'probs' ? { logits: given.logit(finfo(given.dtype).eps) } : { probs: given.sigmoid() };
    });
  }

  override get argConstraints(): Record<string, Constraint> {
    return { probs: unitInterval, logits: real };
  }
}

/** 1 for a success, and otherwise 0. */
export class Bernoulli extends TrialDistribution {
  /** @internal */
  static readonly parameters = TRIAL;

  constructor(...args: Arguments<typeof TRIAL>) {
    super(bind('Bernoulli', TRIAL, args));
  }

  override get support(): Constraint {
    return boolean;
  }

  override get mean(): Tensor {
    return anotherHandle(this.probs);
  }

  override get mode(): Tensor {
    return closedForm('Bernoulli.mode', this.probs);
  }

  override get variance(): Tensor {
    return closedForm('Bernoulli.variance', this.probs);
  }

  override sample(sampleShape: Ints = []): Tensor {
    const { dtype, device } = this.probs;
    const uniform = { dtype: dtype === 'float64' ? dtype : 'float32', device } as const;
    return scope(() => rand(this.extendedShape(sampleShape), uniform).lt(this.probs.to(uniform)).to(dtype));
  }

  override logProb(value: Tensor): Tensor {
    this.validateSample(value);
    return closedForm('Bernoulli.logProb', this.logits, value);
  }

  override entropy(): Tensor {
    return scope(() => closedForm('Bernoulli.logProb', this.logits, this.probs).neg());
  }

  override enumerateSupport(expand = true): Tensor {
    return scope(() => alongSupport(arange(2, like(this.probs)), this.batchShape, expand));
  }
}

/** The logarithm of the probability of `count` successes. */
export const binomialLogProb = (trials: Operand, logits: Tensor, count: Tensor): Tensor =>
  closedForm('Binomial.logWays', trials, count).add(closedForm('Binomial.logLikelihood', trials, logits, count));

const BINOMIAL = [parameter('totalCount', 1), ...TRIAL] as const;

/** The number of successes in `totalCount` trials. */
export class Binomial extends TrialDistribution {
  /** @internal */
  static readonly parameters = BINOMIAL;
  declare readonly totalCount: Tensor;

  constructor(...args: Arguments<typeof BINOMIAL>) {
    super(bind('Binomial', BINOMIAL, args));
  }

  override get argConstraints(): Record<string, Constraint> {
    return { totalCount: nonnegativeInteger, ...super.argConstraints };
  }

  override get support(): Constraint {
    return integerInterval(0, this.totalCount);
  }

  override get mean(): Tensor {
    return this.totalCount.mul(this.probs);
  }

  override get mode(): Tensor {
    return closedForm('Binomial.mode', this.totalCount, this.probs);
  }

  override get variance(): Tensor {
    return closedForm('Binomial.variance', this.totalCount, this.probs);
  }

  override sample(sampleShape: Ints = []): Tensor {
    const shape = this.extendedShape(sampleShape);
    return scope(() => binomial(this.totalCount.expand(shape), this.probs.expand(shape)));
  }

  override logProb(value: Tensor): Tensor {
    this.validateSample(value);
    return scope(() => binomialLogProb(this.totalCount, this.logits, value));
  }

  override entropy(): Tensor {
    return scope(() => {
      const logProbs = binomialLogProb(this.totalCount, this.logits, this.enumerateSupport(false));
      return closedForm('Categorical.weighted', logProbs.exp(), logProbs).sum(0).neg();
    });
  }

  override enumerateSupport(expand = true): Tensor {
    return scope(() => {
      const [fewest, most] = this.totalCount.aminmax().map((count) => count.item()) as [number, number];
      if (fewest !== most) unsupported(this.name, 'listing the support needs one totalCount for the whole batch');
      return alongSupport(arange(most + 1, like(this.probs)), this.batchShape, expand);
    });
  }
}

const POSSIBLE: Constraint = {
  ...unitInterval,
  description: 'greater than 0, and at most 1',
  check: (value) => scope(() => value.gt(0).logicalAnd(value.le(1))),
};

/** The number of failures before the first success. */
export class Geometric extends TrialDistribution {
  /** @internal */
  static readonly parameters = TRIAL;

  constructor(...args: Arguments<typeof TRIAL>) {
    super(bind('Geometric', TRIAL, args));
  }

  override get argConstraints(): Record<string, Constraint> {
    return { probs: POSSIBLE, logits: real };
  }

  override get support(): Constraint {
    return nonnegativeInteger;
  }

  override get mean(): Tensor {
    return closedForm('Geometric.mean', this.probs);
  }

  override get mode(): Tensor {
    return zerosLike(this.probs);
  }

  override get variance(): Tensor {
    return closedForm('Geometric.variance', this.probs);
  }

  override sample(sampleShape: Ints = []): Tensor {
    const shape = this.extendedShape(sampleShape);
    return scope(() => closedForm('Geometric.failuresWithin', this.probs.detach(), exponentials(shape, this.probs)));
  }

  override logProb(value: Tensor): Tensor {
    this.validateSample(value);
    return closedForm('Geometric.logProb', this.probs, value);
  }

  override entropy(): Tensor {
    return closedForm('Geometric.entropy', this.probs);
  }
}

/** The number of events in a unit of time, where they come at this `rate`. */
export class Poisson extends ScalarDistribution {
  /** @internal */
  static readonly parameters = RATE;
  declare readonly rate: Tensor;

  constructor(...args: Arguments<typeof RATE>) {
    const { rate, validateArgs } = bind('Poisson', RATE, args);
    super('Poisson', { rate }, validateArgs);
  }

  override get argConstraints(): Record<string, Constraint> {
    return { rate: nonnegative };
  }

  override get support(): Constraint {
    return nonnegativeInteger;
  }

  override get mean(): Tensor {
    return anotherHandle(this.rate);
  }

  override get mode(): Tensor {
    return this.rate.floor();
  }

  override get variance(): Tensor {
    return anotherHandle(this.rate);
  }

  override sample(sampleShape: Ints = []): Tensor {
    return noGrad(() => scope(() => poisson(this.rate.expand(this.extendedShape(sampleShape)))));
  }
}
