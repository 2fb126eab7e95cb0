import { number, type Parameters } from '../../ops/parameters.js';
import { Tensor } from '../../tensor.js';
import { type Configured, forwarding } from '../configured.js';
import * as F from '../functional/index.js';
import type { Module } from '../module.js';
import { Buffer } from '../state.js';

/** What every loss has. */
interface Loss {
  /** How far `input` is from `target`. */
  forward(input: Tensor, target: Tensor): Tensor;
}

type Options<P> = P extends readonly [unknown, unknown, ...infer Rest extends Parameters] ? Rest : never;
type AnyLoss = { (...args: never): Tensor; parameters: Parameters };

/** The module for a loss. Tensors among its options become buffers, so that they move and are saved with it. */
function loss<Op extends AnyLoss>(op: Op): Configured<Options<Op['parameters']>, Loss>;
function loss<const P extends Parameters>(op: AnyLoss, parameters: P): Configured<P, Loss>;
function loss(op: AnyLoss, parameters: Parameters = op.parameters.slice(2)): unknown {
  return class extends forwarding<new (...args: unknown[]) => Module & Loss>(op, 2, parameters) {
    constructor(...args: unknown[]) {
      super(...args);
      for (const { name } of parameters) {
        const given = Reflect.get(this, name);
        if (!(given instanceof Tensor)) continue;
        // A member must be an own property, under PyTorch's state key.
        const key = name === 'posWeight' ? 'pos_weight' : name;
        const inherited = Object.getPrototypeOf(this);
        Object.defineProperty(this, key, {
          enumerable: true,
          get: () => Reflect.get(inherited, name, this),
          set: (value) => Reflect.set(inherited, name, value, this),
        });
        Reflect.set(this, key, new Buffer(given));
      }
    }
  };
}

const [, , sizeAverage, reduce, reduction] = F.mseLoss.parameters;
const REDUCING = [sizeAverage, reduce, reduction] as const;

/** The squared error. */
export class MSELoss extends loss(F.mseLoss, REDUCING) {}
/** The absolute error. */
export class L1Loss extends loss(F.l1Loss, REDUCING) {}
/** The absolute error, rounded off within `beta`. */
export class SmoothL1Loss extends loss(F.smoothL1Loss) {}
/** Half the squared error within `delta`, and linear beyond. */
export class HuberLoss extends loss(F.huberLoss, [reduction, number('delta', 1)]) {}
/** The negative of the log-probability that `input` gives each target class. */
export class NLLLoss extends loss(F.nllLoss) {}
/** The cross entropy between logits and a target of class indices or of probabilities. */
export class CrossEntropyLoss extends loss(F.crossEntropy) {}
/** The Kullback-Leibler divergence of `target` from the log-probabilities in `input`. */
export class KLDivLoss extends loss(F.klDiv) {}
/** The cross entropy between probabilities. */
export class BCELoss extends loss(F.binaryCrossEntropy) {}

/** The cross entropy between the sigmoid of `input` and probabilities, computed stably. */
export class BCEWithLogitsLoss extends loss(F.binaryCrossEntropyWithLogits) {}
