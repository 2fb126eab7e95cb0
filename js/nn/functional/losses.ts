import { op } from '../../ops/op.js';
import { flag, input, kind, number, tensor } from '../../ops/parameters.js';

const target = tensor('target');
const weight = tensor('weight', null);
const ignoreIndex = number('ignoreIndex', -100);
const reduction = kind<'mean' | 'sum' | 'none'>()('reduction', 'mean');

/** The squared error. */
export const mseLoss = op('mseLoss', [input, target, reduction, weight]);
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
/** The absolute error. */
export const l1Loss = op('l1Loss', [input, target, reduction, weight]);
/** The absolute error, rounded off within `beta`. */
export const smoothL1Loss = op('smoothL1Loss', [input, target, reduction, number('beta', 1)]);
/** Half the squared error within `delta`, and linear beyond. */
export const huberLoss = op('huberLoss', [input, target, reduction, number('delta', 1), weight]);
/** The Kullback-Leibler divergence of `target` from the log-probabilities in `input`. */
export const klDiv = op('klDiv', [
  input,
  target,
  kind<'mean' | 'batchmean' | 'sum' | 'none'>()('reduction', 'mean'),
  flag('logTarget', false),
]);
/** The cross entropy between probabilities. */
export const binaryCrossEntropy = op('binaryCrossEntropy', [input, target, weight, reduction]);
/** The cross entropy between the sigmoid of `input` and probabilities, computed stably. */
export const binaryCrossEntropyWithLogits = op('binaryCrossEntropyWithLogits', [
  input,
  target,
  weight,
  reduction,
  tensor('posWeight', null),
]);
