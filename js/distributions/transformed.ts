import { describe } from '../errors.js';
import { noGrad } from '../grad-mode.js';
import { type Arguments, bind, kind, type Parameters } from '../ops/parameters.js';
import { areSame } from '../runtime/guards.js';
import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { Ints } from '../types.js';
import { distribution, Independent } from './composite.js';
import { type Constraint, independent, positive, real } from './constraints.js';
import { LOC_AND_SCALE, Normal } from './continuous.js';
import { Distribution, requireDistribution, VALIDATE_ARGS } from './distribution.js';
import { closedForm, refuseShape, requireTensor, sumLast, withoutLast } from './tensors.js';
import { ComposeTransform, type Transform } from './transform.js';
import { ExpTransform } from './transforms.js';

const TRANSFORMED = [
  distribution('baseDistribution'),
  kind<Transform | readonly Transform[]>()('transforms'),
  VALIDATE_ARGS,
] as const;

/** The distribution of a sample of `baseDistribution` after each of `transforms` in turn. */
export class TransformedDistribution extends Distribution {
  /** @internal */
  static readonly parameters: Parameters = TRANSFORMED;
  /** The base, expanded to the transforms' batch, and with events as large as theirs. */
  readonly baseDist: Distribution;
  readonly transforms: readonly Transform[];

  constructor(...args: Arguments<typeof TRANSFORMED>) {
    const caller = 'TransformedDistribution';
    const { baseDistribution: given, transforms, validateArgs } = bind(caller, TRANSFORMED, args);
    requireDistribution(caller, 'baseDistribution', given);
    const whole = new ComposeTransform([transforms].flat());
    const { domain, codomain } = whole;
    const givenShape = [...given.batchShape, ...given.eventShape];
    if (givenShape.length < domain.eventDim)
      refuseShape(
        caller,
        `the transforms need ${domain.eventDim} dimensions, but the base has shape ${describe(givenShape)}`,
      );
    const shape = whole.forwardShape(givenShape);
    const missingDims = Math.max(domain.eventDim - given.eventShape.length, 0);
    const batchShape = withoutLast(shape, given.eventShape.length + missingDims + codomain.eventDim - domain.eventDim);
    super(batchShape, shape.slice(batchShape.length), validateArgs);

    const baseBatch = withoutLast(whole.inverseShape(shape), given.eventShape.length);
    this.ownsParts = !areSame(baseBatch, given.batchShape);
    const base = this.ownsParts ? given.expand(baseBatch) : given;
    this.baseDist =
      missingDims > 0 ? Object.assign(new Independent(base, missingDims), { ownsParts: this.ownsParts }) : base;
    this.transforms = whole.parts;
  }

  override get support(): Constraint {
    const last = this.transforms.at(-1)?.codomain ?? this.baseDist.support;
    return independent(last, this.eventShape.length - last.eventDim);
  }

  override get hasRsample(): boolean {
    return this.baseDist.hasRsample;
  }

  override sample(sampleShape: Ints = []): Tensor {
    return noGrad(() => this.scoped(() => this.whole.forward(this.baseDist.sample(sampleShape))));
  }

  override rsample(sampleShape: Ints = []): Tensor {
    return this.scoped(() => this.whole.forward(this.baseDist.rsample(sampleShape)));
  }

  override logProb(value: Tensor): Tensor {
    this.validateSample(value);
    return this.scoped(() => {
      const corrections: Tensor[] = [];
      let [y, eventDim] = [value, this.eventShape.length];
      for (const transform of this.transforms.toReversed()) {
        const x = transform.inverse(y);
        corrections.push(sumLast(transform.logAbsDetJacobian(x, y), eventDim - transform.codomain.eventDim));
        [y, eventDim] = [x, eventDim + transform.domain.eventDim - transform.codomain.eventDim];
      }
      return corrections.reduce((logProb, each) => logProb.sub(each), this.baseDist.logProb(y));
    });
  }

  override cdf(value: Tensor): Tensor {
    requireTensor(this.name, 'value', value);
    return this.scoped(() => this.fromBelow(this.baseDist.cdf(this.whole.inverse(value))));
  }

  override icdf(value: Tensor): Tensor {
    requireTensor(this.name, 'value', value);
    return this.scoped(() => this.whole.forward(this.baseDist.icdf(this.fromBelow(value))));
  }

  /** @internal */
  get whole(): Transform {
    return new ComposeTransform(this.transforms);
  }

  /** A decreasing transform swaps the probabilities below and above a value. */
  private fromBelow(probability: Tensor): Tensor {
    const { sign } = this.whole;
    return sign === 1 ? probability : probability.sub(0.5).mul(sign).add(0.5);
  }
}

/** The distribution of e^x, for a normal x with mean `loc` and standard deviation `scale`. */
export class LogNormal extends TransformedDistribution {
  /** @internal */
  static override readonly parameters = LOC_AND_SCALE;
  declare readonly baseDist: Normal;

  constructor(...args: Arguments<typeof LOC_AND_SCALE>) {
    const { loc, scale, validateArgs } = bind('LogNormal', LOC_AND_SCALE, args);
    super(new Normal(loc, scale, validateArgs), new ExpTransform(), validateArgs);
    this.ownsParts = true;
  }

  get loc(): Tensor {
    return this.baseDist.loc;
  }

  get scale(): Tensor {
    return this.baseDist.scale;
  }

  override get argConstraints(): Record<string, Constraint> {
    return { loc: real, scale: positive };
  }

  override get mean(): Tensor {
    return closedForm('LogNormal.mean', this.loc, this.scale);
  }

  override get mode(): Tensor {
    return closedForm('LogNormal.mode', this.loc, this.scale);
  }

  override get variance(): Tensor {
    return closedForm('LogNormal.variance', this.loc, this.scale);
  }

  override entropy(): Tensor {
    return scope(() => this.baseDist.entropy().add(this.loc));
  }
}
