import { customOp, nativeOp, op } from '../../ops/op.js';
import { flag, input, kind, number, type Parameters, tensor } from '../../ops/parameters.js';
import { legacyReduction, reduce, sizeAverage } from '../legacy.js';
import { checkOption } from '../options.js';

const target = tensor('target');
const weight = tensor('weight', null);
const ignoreIndex = number('ignoreIndex', -100);
const reduction = kind<'mean' | 'sum' | 'none'>()('reduction', 'mean');

/** A loss with the deprecated flags among its parameters. */
function loss<const P extends Parameters>(name: string, parameters: P) {
  const isCurrent = (_: unknown, index: number) => parameters[index] !== sizeAverage && parameters[index] !== reduce;
  const native = nativeOp(name, parameters.filter(isCurrent));
  const [averages, reduces, mode] = ['sizeAverage', 'reduce', 'reduction'].map((wanted) =>
    parameters.findIndex((parameter) => parameter.name === wanted),
  ) as [number, number, number];
  return customOp(name, parameters, (values) => {
    checkOption(name, sizeAverage, values[averages]);
    checkOption(name, reduce, values[reduces]);
    values[mode] = legacyReduction(values[averages], values[reduces]) ?? values[mode];
    return native.call(values.filter(isCurrent));
  });
}

const reducing = [sizeAverage, reduce, reduction] as const;
const classifying = [input, target, weight, sizeAverage, ignoreIndex, reduce, reduction] as const;

/** The squared error. */
export const mseLoss = loss('mseLoss', [input, target, ...reducing, weight]);
/** The absolute error. */
export const l1Loss = loss('l1Loss', [input, target, ...reducing, weight]);
/** The absolute error, rounded off within `beta`. */
export const smoothL1Loss = loss('smoothL1Loss', [input, target, ...reducing, number('beta', 1)]);
/** Half the squared error within `delta`, and linear beyond. */
export const huberLoss = op('huberLoss', [input, target, reduction, number('delta', 1), weight]);
/** The negative of the log-probability that `input` gives each target class. */
export const nllLoss = loss('nllLoss', classifying);
/** The cross entropy between logits and a target of class indices or of probabilities. */
export const crossEntropy = loss('crossEntropy', [...classifying, number('labelSmoothing', 0)]);
/** The Kullback-Leibler divergence of `target` from the log-probabilities in `input`. */
export const klDiv = loss('klDiv', [
  input,
  target,
  sizeAverage,
  reduce,
  kind<'mean' | 'batchmean' | 'sum' | 'none'>()('reduction', 'mean'),
  flag('logTarget', false),
]);
/** The cross entropy between probabilities. */
export const binaryCrossEntropy = loss('binaryCrossEntropy', [input, target, weight, ...reducing]);
/** The cross entropy between the sigmoid of `input` and probabilities, computed stably. */
export const binaryCrossEntropyWithLogits = loss('binaryCrossEntropyWithLogits', [
  input,
  target,
  weight,
  ...reducing,
  tensor('posWeight', null),
]);
