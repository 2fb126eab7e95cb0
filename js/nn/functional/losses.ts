import { op } from '../../ops/op.js';
import { input, kind, number, tensor } from '../../ops/parameters.js';

const target = tensor('target');
const weight = tensor('weight', null);
const ignoreIndex = number('ignoreIndex', -100);
const reduction = kind<'mean' | 'sum' | 'none'>()('reduction', 'mean');

/** The squared error. */
export const mseLoss = op('mseLoss', [input, target, reduction]);
/** The negative of the log-probability that `input` gives each target class. */
export const nllLoss = op('nllLoss', [input, target, weight, ignoreIndex, reduction]);
/** The cross entropy between logits and a target of class indices or of probabilities. */
export const crossEntropy = op('crossEntropy', [
  input,
  target,
  weight,
  ignoreIndex,
  reduction,
  number('labelSmoothing', 0),
]);
