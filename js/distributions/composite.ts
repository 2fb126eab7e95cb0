// The distributions that are made of others.
import { describe } from '../errors.js';
import { noGrad } from '../grad-mode.js';
import { type Arguments, bind, kind, number, refuse } from '../ops/parameters.js';
import { areSame } from '../runtime/guards.js';
import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { Ints } from '../types.js';
import { Categorical } from './categorical.js';
import { type Constraint, independent } from './constraints.js';
import { Distribution, requireDistribution, VALIDATE_ARGS } from './distribution.js';
import { broadcast, refuseShape, requireTensor, sumLast, withoutLast } from './tensors.js';

export const distribution = kind<Distribution>();

const INDEPENDENT = [distribution('baseDistribution'), number('reinterpretedBatchNdims'), VALIDATE_ARGS] as const;

/** Takes the last batch dimensions of a distribution as part of its events, so that `logProb` sums over them. */
export class Independent extends Distribution {
  /** @internal */
  static readonly parameters = INDEPENDENT;
  readonly baseDist: Distribution;
  readonly reinterpretedBatchNdims: number;

  constructor(...args: Arguments<typeof INDEPENDENT>) {
    const {
      baseDistribution: base,
      reinterpretedBatchNdims: count,
      validateArgs,
    } = bind('Independent', INDEPENDENT, args);
    requireDistribution('Independent', 'baseDistribution', base);
    const { batchShape, eventShape } = base;
    if (!Number.isInteger(count) || count < 0 || count > batchShape.length)
      refuse(
        'Independent',
        `reinterpretedBatchNdims is ${describe(count)}, but must be from 0 to ${batchShape.length}`,
      );
    const kept = withoutLast(batchShape, count);
    super(kept, [...batchShape.slice(kept.length), ...eventShape], validateArgs);
    this.baseDist = base;
    this.reinterpretedBatchNdims = count;
  }

  override get support(): Constraint {
    return independent(this.baseDist.support, this.reinterpretedBatchNdims);
  }

  override get hasRsample(): boolean {
    return this.baseDist.hasRsample;
  }

  override get mean(): Tensor {
    return this.baseDist.mean;
  }

  override get mode(): Tensor {
    return this.baseDist.mode;
  }

  override get variance(): Tensor {
    return this.baseDist.variance;
  }

  override sample(sampleShape: Ints = []): Tensor {
    return this.baseDist.sample(sampleShape);
  }

  override rsample(sampleShape: Ints = []): Tensor {
    return this.baseDist.rsample(sampleShape);
  }

  override logProb(value: Tensor): Tensor {
    return this.scoped(() => sumLast(this.baseDist.logProb(value), this.reinterpretedBatchNdims));
  }

  override entropy(): Tensor {
    return scope(() => sumLast(this.baseDist.entropy(), this.reinterpretedBatchNdims));
  }
}

const MIXTURE = [
  kind<Categorical>()('mixtureDistribution'),
  distribution('componentDistribution'),
  VALIDATE_ARGS,
] as const;

/** A draw from one of several components, which lie along the last batch dimension of `componentDistribution`. */
export class MixtureSameFamily extends Distribution {
  /** @internal */
  static readonly parameters = MIXTURE;
  declare readonly mixtureDistribution: Categorical;
  declare readonly componentDistribution: Distribution;

  constructor(...args: Arguments<typeof MIXTURE>) {
    const caller = 'MixtureSameFamily';
    const { validateArgs, ...parts } = bind(caller, MIXTURE, args);
    const { mixtureDistribution: mixture, componentDistribution: components } = parts;
    if (!(mixture instanceof Categorical))
      refuse(caller, `mixtureDistribution is ${describe(mixture)}, but must be a Categorical`);
    requireDistribution(caller, 'componentDistribution', components);
    const count = mixture.probs.size(-1);
    if (components.batchShape.at(-1) !== count)
      refuseShape(caller, `the components' batch shape ${describe(components.batchShape)} must end in ${count}`);
    const batchShape = broadcast(caller, mixture.batchShape, components.batchShape.slice(0, -1));
    super(batchShape, components.eventShape, validateArgs);
    this.ownsParts = !areSame([...mixture.batchShape, count], components.batchShape);
    this.build(() =>
      this.ownsParts
        ? {
            mixtureDistribution: mixture.expand(batchShape),
            componentDistribution: components.expand([...batchShape, count]),
          }
        : parts,
    );
  }

  override get support(): Constraint {
    const { support } = this.componentDistribution;
    return { ...support, check: (value) => scope(() => support.check(this.forEachComponent(value)).all(-1)) };
  }

  override get mean(): Tensor {
    return scope(() => this.average(this.componentDistribution.mean));
  }

  override get variance(): Tensor {
    return scope(() => {
      const { mean, variance } = this.componentDistribution;
      return this.average(variance.add(mean.sub(this.forEachComponent(this.average(mean))).square()));
    });
  }

  override sample(sampleShape: Ints = []): Tensor {
    const shape = this.extendedShape(sampleShape);
    const draw = () => {
      const chosen = this.forEachElement(this.mixtureDistribution.sample(sampleShape)).expand(shape);
      const candidates = this.componentDistribution.sample(sampleShape);
      return candidates.gather(this.componentDim, this.forEachComponent(chosen)).squeeze(this.componentDim);
    };
    return noGrad(() => scope(draw));
  }

  override logProb(value: Tensor): Tensor {
    this.validateSample(value);
    return scope(() => {
      const logProbs = this.componentDistribution.logProb(this.forEachComponent(value));
      return logProbs.add(this.mixtureDistribution.logits.logSoftmax(-1)).logsumexp(-1);
    });
  }

  override cdf(value: Tensor): Tensor {
    requireTensor(this.name, 'value', value);
    const { componentDistribution: components, mixtureDistribution: mixture } = this;
    return scope(() => components.cdf(this.forEachComponent(value)).mul(mixture.probs).sum(-1));
  }

  private get componentDim(): number {
    return -1 - this.eventShape.length;
  }

  private forEachComponent(events: Tensor): Tensor {
    return events.unsqueeze(this.componentDim);
  }

  private forEachElement(batch: Tensor): Tensor {
    return batch.reshape([...batch.shape, ...this.eventShape.map(() => 1)]);
  }

  private average(ofComponents: Tensor): Tensor {
    return ofComponents.mul(this.forEachElement(this.mixtureDistribution.probs)).sum(this.componentDim);
  }
}
