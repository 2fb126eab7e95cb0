import { describe } from '../../errors.js';
import {
  type Arguments,
  number,
  type Parameter,
  type Parameters,
  refuse,
  resolve,
  type Values,
} from '../../ops/parameters.js';
import { Tensor } from '../../tensor.js';
import { configured, optionsOf } from '../configured.js';
import * as F from '../functional/index.js';
import { legacyReduction, reduce, sizeAverage } from '../legacy.js';
import type { UsualArguments } from '../loss-signatures.js';
import type { Module, StrictModule } from '../module.js';
import { options } from '../options.js';
import { Buffer } from '../state.js';

/** The options that become buffers, so that they move and are saved with the module, and their state keys. */
const BUFFERS = { weight: 'weight', posWeight: 'pos_weight' } as const;

/** What every loss has. */
interface Loss<Inputs extends Parameters> {
  /** How far the predictions are from their targets. */
  forward(...args: Arguments<Inputs>): Tensor;
}

type Buffers<Given> = { [Name in keyof Given & keyof typeof BUFFERS as (typeof BUFFERS)[Name]]: Buffer | null };
type Instance<P extends Parameters, Inputs extends Parameters> = StrictModule &
  Loss<Inputs> &
  Omit<Values<P>, keyof typeof BUFFERS | 'sizeAverage' | 'reduce'> &
  Buffers<Values<P>>;
interface LossModule<P extends Parameters, Inputs extends Parameters> {
  new (...args: Arguments<P>): Instance<P, Inputs>;
  new (...args: UsualArguments<P>): Instance<P, Inputs>;
}
/** A loss's required parameters are the inputs of its module's `forward`, and the others are the module's options. */
type InputsOf<P> = P extends readonly [infer First extends Parameter & { optional: false }, ...infer Rest]
  ? [First, ...InputsOf<Rest>]
  : [];
type OptionsOf<P extends Parameters> = P extends readonly [{ optional: false }, ...infer Rest extends Parameters]
  ? OptionsOf<Rest>
  : P;
type AnyLoss = { (...args: never): Tensor; parameters: Parameters };

/** The module for a loss. Its options are the op's, unless they are listed. */
function loss<Op extends AnyLoss, const P extends Parameters = OptionsOf<Op['parameters']>>(
  op: Op,
  parameters?: P,
): LossModule<P, InputsOf<Op['parameters']>>;
function loss(op: AnyLoss, parameters: Parameters = op.parameters.filter(({ optional }) => optional)): unknown {
  const inputs = op.parameters.filter(({ optional }) => !optional);
  const buffers = Object.entries(BUFFERS).filter(([option]) => parameters.some(({ name }) => name === option));
  const kept = parameters.filter((each) => !(each.name in BUFFERS) && each !== sizeAverage && each !== reduce);
  return class extends (configured(kept) as unknown as new (given: object) => Module) {
    static readonly parameters = parameters;

    constructor(...args: unknown[]) {
      const caller = new.target.name;
      const given: Record<string, unknown> = options(caller, parameters, args);
      for (const [name] of buffers) {
        if (given[name] !== null && !(given[name] instanceof Tensor))
          refuse(caller, `${name} is ${describe(given[name])}, but must be a tensor`);
      }
      given.reduction = legacyReduction(given.sizeAverage, given.reduce) ?? given.reduction;
      super(Object.fromEntries(kept.map(({ name }) => [name, given[name]])));
      for (const [name, key] of buffers) Reflect.set(this, key, given[name] && new Buffer(given[name] as Tensor));
    }

    forward(...args: unknown[]): Tensor {
      const named = optionsOf(this, kept);
      for (const [name, key] of buffers) named[name] = Reflect.get(this, key);
      return (op as unknown as (...args: unknown[]) => Tensor)(...resolve(this.constructor.name, inputs, args), named);
    }
  };
}

const [, , , , reduction] = F.mseLoss.parameters;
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
/** The negative log-likelihood of `target`, under normal distributions with the means `input` and the variances `var`. */
export class GaussianNLLLoss extends loss(F.gaussianNllLoss) {}
/** The negative log-likelihood of `target`, under Poisson distributions whose rates, or their logarithms, are `input`. */
export class PoissonNLLLoss extends loss(F.poissonNllLoss) {}
/** log(1 + e^(-target × input)), for targets of 1 and -1. */
export class SoftMarginLoss extends loss(F.softMarginLoss) {}
/** The mean over classes of `BCEWithLogitsLoss`. */
export class MultiLabelSoftMarginLoss extends loss(F.multilabelSoftMarginLoss) {}
/** The distance `input` where the target is 1, and its shortfall from `margin` where that is -1. */
export class HingeEmbeddingLoss extends loss(F.hingeEmbeddingLoss) {}
/** 1 - the inputs' cosine where the target is 1, and its excess over `margin` where that is -1. */
export class CosineEmbeddingLoss extends loss(F.cosineEmbeddingLoss) {}
/** The shortfall of target × (input1 - input2) from `margin`. */
export class MarginRankingLoss extends loss(F.marginRankingLoss) {}
/** How far `anchor` is from being `margin` nearer to `positive` than to `negative`. */
export class TripletMarginLoss extends loss(F.tripletMarginLoss) {}
/** The connectionist temporal classification loss. */
export class CTCLoss extends loss(F.ctcLoss) {}
