// The divergences that come with the library: those that PyTorch has for the same classes.
import { describe } from '../errors.js';
import { logsigmoid } from '../nn/functional/index.js';
import { full } from '../ops/creation.js';
import { gt, lt } from '../ops/elementwise.js';
import { where } from '../ops/functions.js';
import { areSame } from '../runtime/guards.js';
import type { Tensor } from '../tensor.js';
import type { Operand } from '../types.js';
import { Categorical, type CategoryDistribution, OneHotCategorical } from './categorical.js';
import { Independent } from './composite.js';
import { Cauchy, Exponential, Gumbel, HalfNormal, Laplace, Normal, Uniform } from './continuous.js';
import { Bernoulli, Binomial, Geometric, Poisson, type TrialDistribution } from './discrete.js';
import type { Distribution, ScalarDistribution } from './distribution.js';
import { Beta, Dirichlet, Gamma, logBeta, meanLogs } from './gamma.js';
import { type DistributionClass, klDivergence, registerKl } from './kl.js';
import { halfLogDeterminant, MultivariateNormal, mahalanobis, solveLower } from './multivariate-normal.js';
import { broadcast, closedForm, like, refuseShape, requireAll, sumLast, unsupported } from './tensors.js';
import { TransformedDistribution } from './transformed.js';

const INFINITY = Number.POSITIVE_INFINITY;
type Family = DistributionClass<ScalarDistribution>;

function requireSameEvents(p: Distribution, q: Distribution): void {
  if (!areSame(p.eventShape, q.eventShape))
    refuseShape('klDivergence', `the event shapes ${describe(p.eventShape)} and ${describe(q.eventShape)} differ`);
}

function ofOneTrial(p: TrialDistribution, q: TrialDistribution): Tensor {
  const [successes, failures] = [1, -1].map((side) => {
    const outcome = ({ probs, logits }: TrialDistribution) => [
      side > 0 ? probs : probs.neg().add(1),
      logsigmoid(logits.mul(side)),
    ];
    return closedForm('kl.outcome', ...outcome(p), ...outcome(q));
  }) as [Tensor, Tensor];
  return successes.add(failures);
}

function registerWithinFamilies(): void {
  for (const [name, type] of Object.entries<Family>({ Beta, Cauchy, Exponential, Gamma, Laplace, Normal, Poisson })) {
    registerKl(type, type, (p, q) => closedForm(`kl.${name}`, ...p.parameters, ...q.parameters));
  }
  registerKl(HalfNormal, HalfNormal, (p, q) => closedForm('kl.Normal', 0, p.scale, 0, q.scale));
  registerKl(Geometric, Geometric, (p, q) => closedForm('kl.Geometric', p.probs, q.probs));
  registerKl(Bernoulli, Bernoulli, ofOneTrial);
  registerKl(Binomial, Binomial, (p, q) => {
    requireAll('klDivergence', p.totalCount.ge(q.totalCount), 'there is no closed form where q has more trials than p');
    return where(p.totalCount.gt(q.totalCount), INFINITY, p.totalCount.mul(ofOneTrial(p, q)));
  });
  for (const type of [Categorical, OneHotCategorical]) {
    registerKl<CategoryDistribution, CategoryDistribution>(type, type, (p, q) => {
      if (p.probs.size(-1) !== q.probs.size(-1)) refuseShape('klDivergence', 'the numbers of categories differ');
      return closedForm('kl.outcome', p.probs, p.logits, q.probs, q.logits).sum(-1);
    });
  }
  registerKl(Dirichlet, Dirichlet, (p, q) => {
    requireSameEvents(p, q);
    const [own, other] = [p.concentration, q.concentration];
    return logBeta(other)
      .sub(logBeta(own))
      .add(own.sub(other).mul(meanLogs(own)).sum(-1));
  });
  registerKl(MultivariateNormal, MultivariateNormal, (p, q) => {
    requireSameEvents(p, q);
    const trace = solveLower(q.factor, p.factor).sumSquare([-2, -1]);
    const half = trace
      .add(mahalanobis(q.factor, q.loc.sub(p.loc)))
      .sub(p.loc.size(-1))
      .div(2);
    return half.add(halfLogDeterminant(q.factor)).sub(halfLogDeterminant(p.factor));
  });
  registerKl(Independent, Independent, (p, q) => {
    if (p.reinterpretedBatchNdims !== q.reinterpretedBatchNdims)
      unsupported('klDivergence', 'the two must have the same reinterpretedBatchNdims');
    return sumLast(klDivergence(p.baseDist, q.baseDist), p.reinterpretedBatchNdims);
  });
  registerKl(TransformedDistribution, TransformedDistribution, (p, q) => {
    if (!p.whole.equals(q.whole)) unsupported('klDivergence', 'the two must have the same transforms');
    requireSameEvents(p, q);
    return klDivergence(p.baseDist, q.baseDist);
  });
}

/** The ends of a family's support. */
function endsOf(each: ScalarDistribution): [Operand, Operand] {
  if (each instanceof Uniform) return [each.low, each.high];
  if (each instanceof Beta) return [0, 1];
  return [each instanceof Exponential || each instanceof Gamma ? 0 : -INFINITY, INFINITY];
}

/** KL(p ‖ q) is the cross-entropy less p's entropy, and the cross-entropy needs only a few of p's moments. */
function registerByCrossEntropy<Q extends ScalarDistribution>(
  types: Family[],
  typeQ: DistributionClass<Q>,
  crossEntropy: (p: ScalarDistribution, q: Q) => Tensor,
): void {
  for (const typeP of types) {
    registerKl(typeP, typeQ, (p, q) => {
      const divergence = crossEntropy(p, q).sub(p.entropy());
      if (!(p instanceof Uniform || q instanceof Uniform)) return divergence;
      const [[low, high], [lowest, highest]] = [endsOf(p), endsOf(q)];
      return where(lt(low, lowest).logicalOr(gt(high, highest)), INFINITY, divergence);
    });
  }
}

function registerAcrossFamilies(): void {
  registerByCrossEntropy([Beta, Exponential, Gamma, Gumbel, Laplace, Uniform], Normal, (p, q) =>
    closedForm('crossEntropy.Normal', ...q.parameters, p.mean, p.variance),
  );
  registerByCrossEntropy([Exponential, Gamma, Gumbel, Normal, Uniform], Gumbel, (p, q) =>
    closedForm('crossEntropy.Gumbel', ...q.parameters, p.mean, p.evaluate('cumulant', q.scale.reciprocal().neg())),
  );
  registerByCrossEntropy([Beta, Exponential, Uniform], Gamma, (p, q) =>
    closedForm('crossEntropy.Gamma', ...q.parameters, p.mean, p.evaluate('meanLog')),
  );
  registerByCrossEntropy([Uniform], Beta, (p, q) =>
    closedForm('crossEntropy.Beta', ...q.parameters, p.evaluate('meanLog'), p.evaluate('meanLogComplement')),
  );
  registerByCrossEntropy([Normal], Laplace, (p, q) =>
    closedForm('crossEntropy.LaplaceOfNormal', ...q.parameters, ...p.parameters),
  );
  registerByCrossEntropy([Beta, Gamma, Uniform], Exponential, (p, q) => q.evaluate('logProb', p.mean).neg());
  registerByCrossEntropy([Beta, Uniform], Uniform, (_, q) => q.entropy());
  registerKl(Bernoulli, Poisson, (p, q) => q.rate.sub(p.probs.xlogy(q.rate)).sub(p.entropy()));

  // In each of these, p can give values that q cannot.
  const beyondSupport: [Family[], DistributionClass[]][] = [
    [
      [Exponential, Gamma],
      [Beta, Uniform],
    ],
    [
      [Gumbel, Laplace, Normal],
      [Beta, Exponential, Gamma, Uniform],
    ],
    [[Poisson], [Bernoulli, Binomial]],
  ];
  const infinite = (p: ScalarDistribution, q: Distribution) =>
    full(broadcast('klDivergence', p.batchShape, q.batchShape), INFINITY, like(p.parameters[0]));
  for (const [firsts, seconds] of beyondSupport) {
    for (const typeP of firsts) for (const typeQ of seconds) registerKl(typeP, typeQ, infinite);
  }
}

registerWithinFamilies();
registerAcrossFamilies();
