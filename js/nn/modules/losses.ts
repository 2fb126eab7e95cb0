import { describe } from '../../errors.js';
import {
  type Arguments,
  input,
  number,
  type Parameters,
  refuse,
  resolve,
  tensor,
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
const INPUTS = [input, tensor('target')] as const;

/** What every loss has. */
interface Loss {
  /** How far `input` is from `target`. */
  forward(...args: Arguments<typeof INPUTS>): Tensor;
}

type Buffers<Given> = { [Name in keyof Given & keyof typeof BUFFERS as (typeof BUFFERS)[Name]]: Buffer | null };
type Instance<P extends Parameters> = StrictModule &
  Loss &
  Omit<Values<P>, keyof typeof BUFFERS | 'sizeAverage' | 'reduce'> &
  Buffers<Values<P>>;
interface LossModule<P extends Parameters> {
  new (...args: Arguments<P>): Instance<P>;
  new (...args: UsualArguments<P>): Instance<P>;
}
type Options<P> = P extends readonly [unknown, unknown, ...infer Rest extends Parameters] ? Rest : never;
type AnyLoss = { (...args: never): Tensor; parameters: Parameters };

/** The module for a loss. Its options are the op's, unless they are listed. */
function loss<Op extends AnyLoss>(op: Op): LossModule<Options<Op['parameters']>>;
function loss<const P extends Parameters>(op: AnyLoss, parameters: P): LossModule<P>;
function loss(op: AnyLoss, parameters: Parameters = op.parameters.slice(2)): unknown {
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
      return (op as unknown as (...args: unknown[]) => Tensor)(...resolve(this.constructor.name, INPUTS, args), named);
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
