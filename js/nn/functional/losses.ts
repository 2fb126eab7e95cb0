import { customOp, nativeOp } from '../../ops/op.js';
import { flag, input, kind, number, type Parameters, tensor } from '../../ops/parameters.js';
import { warnOnce } from '../../runtime/warnings.js';
import { Tensor } from '../../tensor.js';
import type { Ints } from '../../types.js';
import { legacyReduction, reduce, sizeAverage } from '../legacy.js';
import type { LossOp } from '../loss-signatures.js';
import { checkOption } from '../options.js';

const target = tensor('target');
const weight = tensor('weight', null);
const ignoreIndex = number('ignoreIndex', -100);
const reduction = kind<'mean' | 'sum' | 'none'>()('reduction', 'mean');

/** Targets of shape [n] against predictions of [n, 1] give n × n errors, and a model that learns only their mean. */
function warnOfBroadcast(name: string, [predicted, wanted]: unknown[]): void {
  if (!(predicted instanceof Tensor && wanted instanceof Tensor)) return;
  const [shape, targetShape] = [predicted.shape, wanted.shape];
  if (!targetShape.some((size, dim) => size > 1 && (shape.at(dim - targetShape.length) ?? 1) === 1)) return;
  warnOnce(
    `${name}: an input of shape [${shape.join(', ')}] is broadcast against a target of shape [${targetShape.join(', ')}], ` +
      'so each prediction is compared with several targets. Give them one shape, with squeeze() or unsqueeze().',
    warnOfBroadcast,
  );
}

/** A loss, whose parameters may include the deprecated flags. `inspect` sees the arguments of a call that succeeded. */
function loss<const P extends Parameters>(name: string, parameters: P, inspect?: typeof warnOfBroadcast) {
  const isCurrent = (_: unknown, index: number) => parameters[index] !== sizeAverage && parameters[index] !== reduce;
  const native = nativeOp(name, parameters.filter(isCurrent));
  const [averages, reduces, mode] = ['sizeAverage', 'reduce', 'reduction'].map((wanted) =>
    parameters.findIndex((parameter) => parameter.name === wanted),
  ) as [number, number, number];
  return customOp(name, parameters, (values) => {
    if (averages >= 0) {
      checkOption(name, sizeAverage, values[averages]);
      checkOption(name, reduce, values[reduces]);
      values[mode] = legacyReduction(values[averages], values[reduces]) ?? values[mode];
    }
    const result = native.call(values.filter(isCurrent));
    inspect?.(name, values);
    return result;
  }) as LossOp<P>;
}

/** A loss that compares its input and its target element by element, after broadcasting them. */
const elementwiseLoss = <const P extends Parameters>(name: string, parameters: P) =>
  loss(name, parameters, warnOfBroadcast);

const reducing = [sizeAverage, reduce, reduction] as const;
const pair = [tensor('input1'), tensor('input2')] as const;
const lengths = kind<Tensor | Ints>();
const classifying = [input, target, weight, sizeAverage, ignoreIndex, reduce, reduction] as const;

/** The squared error. */
export const mseLoss = elementwiseLoss('mseLoss', [input, target, ...reducing, weight]);
/** The absolute error. */
export const l1Loss = elementwiseLoss('l1Loss', [input, target, ...reducing, weight]);
/** The absolute error, rounded off within `beta`. */
export const smoothL1Loss = elementwiseLoss('smoothL1Loss', [input, target, ...reducing, number('beta', 1)]);
/** Half the squared error within `delta`, and linear beyond. */
export const huberLoss = elementwiseLoss('huberLoss', [input, target, reduction, number('delta', 1), weight]);
/** The negative of the log-probability that `input` gives each target class. */
export const nllLoss = loss('nllLoss', classifying);
/** The cross entropy between logits and a target of class indices or of probabilities. */
export const crossEntropy = loss('crossEntropy', [...classifying, number('labelSmoothing', 0)]);
/** The Kullback-Leibler divergence of `target` from the log-probabilities in `input`. */
export const klDiv = elementwiseLoss('klDiv', [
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
/** The negative log-likelihood of `target`, under normal distributions with the means `input` and the variances `var`. */
export const gaussianNllLoss = elementwiseLoss('gaussianNllLoss', [
  input,
  target,
  kind<Tensor | number>()('var'),
  flag('full', false),
  number('eps', 1e-6),
  reduction,
]);
/** The negative log-likelihood of `target`, under Poisson distributions whose rates, or their logarithms, are `input`. */
export const poissonNllLoss = elementwiseLoss('poissonNllLoss', [
  input,
  target,
  flag('logInput', true),
  flag('full', false),
  sizeAverage,
  number('eps', 1e-8),
  reduce,
  reduction,
]);
/** log(1 + e^(-target × input)), for targets of 1 and -1. */
export const softMarginLoss = loss('softMarginLoss', [input, target, ...reducing]);
/** The mean over classes of `binaryCrossEntropyWithLogits`. */
export const multilabelSoftMarginLoss = elementwiseLoss('multilabelSoftMarginLoss', [
  input,
  target,
  weight,
  ...reducing,
]);
/** The distance `input` where the target is 1, and its shortfall from `margin` where that is -1. */
export const hingeEmbeddingLoss = elementwiseLoss('hingeEmbeddingLoss', [
  input,
  target,
  number('margin', 1),
  ...reducing,
]);
/** 1 - the inputs' cosine where the target is 1, and its excess over `margin` where that is -1. */
export const cosineEmbeddingLoss = loss('cosineEmbeddingLoss', [...pair, target, number('margin', 0), ...reducing]);
/** The shortfall of target × (input1 - input2) from `margin`. */
export const marginRankingLoss = loss('marginRankingLoss', [...pair, target, number('margin', 0), ...reducing]);
/** How far `anchor` is from being `margin` nearer to `positive` than to `negative`. */
export const tripletMarginLoss = loss('tripletMarginLoss', [
  tensor('anchor'),
  tensor('positive'),
  tensor('negative'),
  number('margin', 1),
  number('p', 2),
  number('eps', 1e-6),
  flag('swap', false),
  ...reducing,
]);
/**
 * The connectionist temporal classification loss, for `logProbs` of [time, batch, classes]. If `targets` is 1-d and
 * `targetLengths` is on the GPU, it waits to read the longest.
 */
export const ctcLoss = loss('ctcLoss', [
  tensor('logProbs'),
  tensor('targets'),
  lengths('inputLengths'),
  lengths('targetLengths'),
  number('blank', 0),
  reduction,
  flag('zeroInfinity', false),
]);
