// The distributions over categories, which lie along the last dimension of `probs` or of `logits`.
import { describe } from '../errors.js';
import { arange, eye, full, ones, zeros } from '../ops/creation.js';
import { finfo } from '../ops/dtypes.js';
import { type Arguments, bind, number, refuse, tensor } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { Ints } from '../types.js';
import { type Constraint, integerInterval, multinomial, oneHot, realVector, simplex } from './constraints.js';
import { binomialLogProb } from './discrete.js';
import { Distribution, VALIDATE_ARGS } from './distribution.js';
import {
  alike,
  alongSupport,
  anotherHandle,
  broadcast,
  closedForm,
  countOf,
  like,
  oneHotLike,
  onlyOne,
  shapeFrom,
  vectorShapes,
  withoutLast,
} from './tensors.js';

const WEIGHTS = [tensor('probs', null), tensor('logits', null), VALIDATE_ARGS] as const;

interface Weights {
  probs: Tensor | null;
  logits: Tensor | null;
  validateArgs: boolean | null;
}

/** A distribution over draws of categories. It takes `probs` or `logits` in any scale, and has both, normalised. */
export abstract class CategoryDistribution extends Distribution {
  declare readonly probs: Tensor;
  declare readonly logits: Tensor;

  /** @internal An event is a vector over the categories, or else an index. */
  constructor(family: string, { validateArgs, ...alternatives }: Weights, hasVectorEvents: boolean) {
    const [name, weights] = onlyOne<string, Tensor>(family, alternatives);
    const [batchShape, categories] = vectorShapes(family, name, weights);
    super(batchShape, hasVectorEvents ? categories : [], validateArgs);
    this.build(() => {
      const given = alike(family, { weights }).weights;
      if (name === 'logits') {
        const logits = given.logSoftmax(-1);
        this.validateParameters({ logits });
        return { logits, probs: logits.exp() };
      }
      const probs = given.div(given.sum(-1, true));
      this.validateParameters({ probs });
      const { eps } = finfo(probs.dtype);
      return { probs, logits: probs.clamp(eps, 1 - eps).log() };
    });
  }

  override get argConstraints(): Record<string, Constraint> {
    return { probs: simplex, logits: realVector };
  }

  override entropy(): Tensor {
    return scope(() => closedForm('Categorical.weighted', this.probs, this.logits).sum(-1).neg());
  }

  /** @internal */
  protected get categories(): number {
    return this.probs.size(-1);
  }

  /** @internal Indices of shape [...sampleShape, ...batchShape]. */
  protected drawIndices(sampleShape: Ints): Tensor {
    const draws = shapeFrom(`${this.name}.sample`, 'sampleShape', sampleShape);
    const shape = [...draws, ...this.batchShape];
    if (countOf(shape) === 0) return zeros(shape, { dtype: 'int64', device: this.probs.device });
    return this.probs.detach().reshape(-1, this.categories).multinomial(countOf(draws), true).t().reshape(shape);
  }

  /** @internal */
  protected logProbOfIndices(indices: Tensor): Tensor {
    const shape = broadcast(this.name, indices.shape, this.batchShape);
    const sampleShape = withoutLast(shape, this.batchShape.length);
    const batchShape = shape.slice(sampleShape.length);
    const all = indices.to({ dtype: 'int64', device: this.logits.device }).expand(shape);
    // The samples go last, so that the gradient is no larger than the logits, however many there are.
    const columns = all.reshape([countOf(sampleShape), ...batchShape]).movedim(0, -1);
    return this.logits
      .expand([...batchShape, this.categories])
      .gather(-1, columns)
      .movedim(-1, 0)
      .reshape(shape);
  }
}

/** The index of one category, as `int64`. */
export class Categorical extends CategoryDistribution {
  /** @internal */
  static readonly parameters = WEIGHTS;

  constructor(...args: Arguments<typeof WEIGHTS>) {
    super('Categorical', bind('Categorical', WEIGHTS, args), false);
  }

  override get support(): Constraint {
    return integerInterval(0, this.categories - 1);
  }

  override get mean(): Tensor {
    return full(this.batchShape, Number.NaN, like(this.probs));
  }

  override get mode(): Tensor {
    return this.probs.argmax(-1);
  }

  override get variance(): Tensor {
    return this.mean;
  }

  override sample(sampleShape: Ints = []): Tensor {
    return scope(() => this.drawIndices(sampleShape));
  }

  override logProb(value: Tensor): Tensor {
    this.validateSample(value);
    return scope(() => this.logProbOfIndices(value));
  }

  override enumerateSupport(expand = true): Tensor {
    return scope(() => alongSupport(arange(this.categories, { device: this.probs.device }), this.batchShape, expand));
  }
}

/** One category, as a vector of zeros with a single 1. */
export class OneHotCategorical extends CategoryDistribution {
  /** @internal */
  static readonly parameters = WEIGHTS;

  constructor(...args: Arguments<typeof WEIGHTS>) {
    super('OneHotCategorical', bind('OneHotCategorical', WEIGHTS, args), true);
  }

  override get support(): Constraint {
    return oneHot;
  }

  override get mean(): Tensor {
    return anotherHandle(this.probs);
  }

  override get mode(): Tensor {
    return scope(() => oneHotLike(this.probs.argmax(-1), this.probs));
  }

  override get variance(): Tensor {
    return closedForm('Bernoulli.variance', this.probs);
  }

  override sample(sampleShape: Ints = []): Tensor {
    return scope(() => oneHotLike(this.drawIndices(sampleShape), this.probs));
  }

  override logProb(value: Tensor): Tensor {
    this.validateSample(value);
    return scope(() => this.logProbOfIndices(value.argmax(-1)));
  }

  override enumerateSupport(expand = true): Tensor {
    return scope(() => alongSupport(eye(this.categories, like(this.probs)), this.batchShape, expand));
  }
}

const MULTINOMIAL = [number('totalCount', 1), ...WEIGHTS] as const;

/** How often each category comes in `totalCount` draws. `logProb` takes counts with any smaller total too. */
export class Multinomial extends CategoryDistribution {
  /** @internal */
  static readonly parameters = MULTINOMIAL;
  readonly totalCount: number;

  constructor(...args: Arguments<typeof MULTINOMIAL>) {
    const { totalCount, ...weights } = bind('Multinomial', MULTINOMIAL, args);
    if (!Number.isSafeInteger(totalCount) || totalCount < 0)
      refuse('Multinomial', `totalCount is ${describe(totalCount)}, but must be a whole number from 0`);
    super('Multinomial', weights, true);
    this.totalCount = totalCount;
  }

  override get support(): Constraint {
    return multinomial(this.totalCount);
  }

  override get mean(): Tensor {
    return this.probs.mul(this.totalCount);
  }

  override get variance(): Tensor {
    return closedForm('Binomial.variance', this.totalCount, this.probs);
  }

  override sample(sampleShape: Ints = []): Tensor {
    const shape = this.extendedShape(sampleShape);
    const counting = { dtype: 'int32', device: this.probs.device } as const;
    return scope(() => {
      const draws = this.drawIndices([this.totalCount, ...[sampleShape].flat()]).movedim(0, -1);
      return zeros(shape, counting).scatterAdd_(-1, draws, ones([], counting).expand(draws.shape)).to(this.probs.dtype);
    });
  }

  override logProb(value: Tensor): Tensor {
    this.validateSample(value);
    return scope(() => {
      const counts = value.to(this.probs.dtype);
      const terms = closedForm('Categorical.weighted', counts, this.logits).sub(counts.add(1).lgamma());
      return terms.sum(-1).add(counts.sum(-1).add(1).lgamma());
    });
  }

  override entropy(): Tensor {
    const { totalCount, probs } = this;
    return scope(() => {
      // Each category's count is binomial.
      const counts = alongSupport(arange(totalCount + 1, like(probs)), probs.shape, false);
      const weights = binomialLogProb(totalCount, probs.logit(finfo(probs.dtype).eps), counts).exp();
      const logFactorials = counts.add(1).lgamma();
      const logOrders = logFactorials
        .at(-1)
        .squeeze(-1)
        .sub(weights.mul(logFactorials).sum([0, -1]));
      return super.entropy().mul(totalCount).sub(logOrders);
    });
  }
}
