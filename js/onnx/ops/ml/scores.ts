// What classifiers and regressors share: rows of features in, and labels and transformed scores out.
import { cat, type Tensor, where } from '../../../index.js';
import { malformed } from '../../errors.js';
import type { Expander } from '../../expansion.js';
import type { Id } from '../../graph.js';
import type { Operators } from '../../operator.js';

/** In the order in which TreeEnsemble numbers them. */
export const TRANSFORMS = ['NONE', 'SOFTMAX', 'LOGISTIC', 'SOFTMAX_ZERO', 'PROBIT'] as const;
export type Transform = (typeof TRANSFORMS)[number];

export const transformOf = (node: Expander): Transform => node.oneOf('post_transform', TRANSFORMS);

/** A matrix with a row for each sample. A vector is one sample. */
export const asRows = (x: Tensor): Tensor => (x.ndim < 2 ? x.reshape(1, x.numel()) : x.flatten(1));

/** The quantile function of the normal distribution, by Winitzki's approximation, which ONNX Runtime uses. */
function probit(p: Tensor): Tensor {
  const A = 0.147;
  const x = p.mul(2).sub(1);
  const log = x.square().neg().log1p();
  const middle = log.div(2).add(2 / (Math.PI * A));
  return middle.square().sub(log.div(A)).sqrt().sub(middle).mul(2).sqrt().mul(x.sign());
}

/** A softmax over the scores that are not zero. */
const softmaxOfNonzero = (scores: Tensor): Tensor => where(scores.abs().gt(1e-7), scores, -Infinity).softmax(1);

const TRANSFORM_FUNCTIONS: Record<Transform, (scores: Tensor) => Tensor> = {
  NONE: (scores) => scores,
  SOFTMAX: (scores) => scores.softmax(1),
  LOGISTIC: (scores) => scores.sigmoid(),
  SOFTMAX_ZERO: softmaxOfNonzero,
  PROBIT: probit,
};

export const transformed = (node: Expander, scores: Id, transform = transformOf(node)): Id =>
  node.emit('TransformScores', [scores], { post_transform: transform });

/** A regressor's output. As in ONNX Runtime, the only transform of a single target is the probit. */
export function regressionScores(node: Expander, scores: Id, targets: number, transform = transformOf(node)): Id {
  return transformed(node, scores, targets > 1 || transform === 'PROBIT' ? transform : 'NONE');
}

/** The scores of two classes from that of the second, which is a probability or else a margin. */
export const bothClasses = (node: Expander, score: Id, isProbability: boolean): Id =>
  node.emit('BothClasses', [score], { total: Number(isProbability) });

/** The same, transformed. As in ONNX Runtime, the only transform is the logistic, and it takes a margin. */
export function binaryScores(node: Expander, score: Id, isProbability: boolean): Id {
  if (transformOf(node) !== 'LOGISTIC') return bothClasses(node, score, isProbability);
  return transformed(node, bothClasses(node, score, false));
}

/** The node's labels, which are strings or else the integers in the attribute `integers`. */
export function labelsOf(node: Expander, integers: string): readonly string[] | readonly number[] {
  const { values } = node.table(['classlabels_strings', integers]);
  return values.length > 0 ? values : malformed('there are no class labels');
}

/** The label of the first greatest score in each row. */
export function bestLabels(node: Expander, scores: Id, labels: readonly string[] | readonly number[]): Id {
  const best = node.emit('ArgMax', [scores], { axis: 1, keepdims: 0 });
  return node.emit('Gather', [node.constant(labels, 'int64'), best]);
}

export const scoreParts: Operators = {
  FloatRows: (call) => asRows(call.input()).to(call.dtype('to', 'float32')),
  TransformScores: (call) => call.choice('post_transform', TRANSFORM_FUNCTIONS)(call.input()),
  BothClasses: (call) => cat([call.input().neg().add(call.number('total')), call.input()], 1),
};
