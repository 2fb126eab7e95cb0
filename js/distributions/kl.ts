// The registry of Kullback-Leibler divergences.
import { describe } from '../errors.js';
import { refuse } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { Distribution, requireDistribution } from './distribution.js';
import { unsupported } from './tensors.js';

/** A class of distributions. */
export type DistributionClass<T extends Distribution = Distribution> = abstract new (...args: never) => T;

/** By the prototypes of the two classes. */
const rules = new Map<unknown, Map<unknown, (p: never, q: never) => Tensor>>();

function* prototypesOf(instance: object): Generator<object> {
  for (let each = Object.getPrototypeOf(instance); each; each = Object.getPrototypeOf(each)) yield each;
}

/** Gives `klDivergence` a rule for two classes and their subclasses. It replaces any rule for the same two. */
export function registerKl<P extends Distribution, Q extends Distribution>(
  typeP: DistributionClass<P>,
  typeQ: DistributionClass<Q>,
  divergence: (p: P, q: Q) => Tensor,
): void {
  for (const type of [typeP, typeQ] as DistributionClass[]) {
    if (type !== Distribution && !(type?.prototype instanceof Distribution))
      refuse('registerKl', `expected a class of distributions, but got ${describe(type)}`);
  }
  if (typeof divergence !== 'function') refuse('registerKl', `expected a function, but got ${describe(divergence)}`);
  rules.set(typeP.prototype, (rules.get(typeP.prototype) ?? new Map()).set(typeQ.prototype, divergence));
}

/** KL(p ‖ q) for each pair of the broadcast batches, by the rule for the nearest class of `p`, and then of `q`. */
export function klDivergence(p: Distribution, q: Distribution): Tensor {
  requireDistribution('klDivergence', 'p', p);
  requireDistribution('klDivergence', 'q', q);
  for (const first of prototypesOf(p)) {
    for (const second of prototypesOf(q)) {
      const rule = rules.get(first)?.get(second);
      if (rule) return scope(() => rule(p as never, q as never));
    }
  }
  return unsupported('klDivergence', `there is no rule for ${p.name} and ${q.name}; add one with registerKl`);
}
