// Linear models and support vector machines.
import { cat, type Tensor, where, zeros } from '../../../index.js';
import { NativeFunction } from '../../../runtime/message.js';
import type { Call } from '../../call.js';
import { fail, malformed } from '../../errors.js';
import type { Expander, Expansions } from '../../expansion.js';
import { FLOAT, FLOAT64 } from '../../format/schema.js';
import type { Id } from '../../graph.js';
import { item, range } from '../../lists.js';
import type { Operators } from '../../operator.js';
import { F } from '../common.js';
import {
  bestLabels,
  binaryScores,
  bothClasses,
  labelsOf,
  regressionScores,
  transformed,
  transformOf,
} from './scores.js';

const couplePairwise = new NativeFunction<Tensor>('couple_pairwise', 'SVMClassifier');

/** An attribute as a matrix with this many rows. */
function matrixOf(node: Expander, name: string, rows: number, dtype: 'float32' | 'float64' = 'float32'): Id {
  const values = node.numbers(name);
  if (rows < 1 || values.length % rows !== 0) malformed(`the ${values.length} ${name} do not make ${rows} rows`);
  return node.constant(values, dtype, [rows, values.length / rows]);
}

function linearScores(node: Expander, targets: number, intercepts: number[]): Id {
  const bias = intercepts.length > 0 ? [node.constant(intercepts, 'float32')] : [];
  const operands = [node.emit('FloatRows', [node.id(0)]), matrixOf(node, 'coefficients', targets)];
  return node.emit('Gemm', [...operands, ...bias], { transB: 1 });
}

function linearClassifier(node: Expander): Id[] {
  const [labels, intercepts] = [labelsOf(node, 'classlabels_ints'), node.numbers('intercepts', [])];
  const count = intercepts.length || labels.length;
  const scores = linearScores(node, count, intercepts);
  if (count === labels.length && count > 1) return [bestLabels(node, scores, labels), transformed(node, scores)];
  if (count !== 1 || labels.length !== 2) malformed(`${count} scores do not suit ${labels.length} labels`);
  // ONNX Runtime picks the class by the sign of a single score, but gives it as if it were a probability.
  return [bestLabels(node, bothClasses(node, scores, false), labels), binaryScores(node, scores, true)];
}

/** The kernel of each sample with each support vector. */
function kernelMatrix(call: Call): Tensor {
  const [x, vectors] = call.take(2);
  const [gamma = 0, offset = 0, degree = 0] = call.numbers('kernel_params');
  const products = F.linear(x, vectors);
  const squaredDistances = () => x.square().sum(1, true).add(vectors.square().sum(1)).sub(products.mul(2)).clamp(0);
  return call.choice('kernel_type', {
    LINEAR: () => products,
    POLY: () => products.mul(gamma).add(offset).pow(degree),
    RBF: () => squaredDistances().mul(-gamma).exp(),
    SIGMOID: () => products.mul(gamma).add(offset).tanh(),
  })();
}

/** In `float64`, because the squared distances are differences of large sums. */
function kernelsOf(node: Expander, vectorCount: number): Id {
  const x = node.emit('FloatRows', [node.id(0)], { to: FLOAT64 });
  return node.emit('KernelMatrix', [x, matrixOf(node, 'support_vectors', vectorCount, 'float64')], {
    kernel_type: node.string('kernel_type', 'LINEAR'),
    kernel_params: node.numbers('kernel_params', []),
  });
}

function svmRegressor(node: Expander): void {
  const [count, rho] = [node.number('n_supports', 0), item(node.numbers('rho'), 0)];
  const withKernels = () => {
    const operands = [kernelsOf(node, count), matrixOf(node, 'coefficients', 1, 'float64')];
    return node.emit('Gemm', [...operands, node.constant([rho], 'float64')], { transB: 1 });
  };
  const scores = node.emit('Cast', [count > 0 ? withKernels() : linearScores(node, 1, [rho])], { to: FLOAT });
  if (node.flag('one_class')) node.emit('InlierSign', [scores]);
}

/**
 * The one-against-one decision of each pair of classes, and each class's votes. Each support vector has a coefficient
 * for each class but its own. The last two inputs are the first and the second class of each pair.
 */
function pairwiseDecisions(call: Call): Tensor[] {
  const [[kernels, coefficients, rho], first, second] = [call.take(3), call.input(3), call.input(4)];
  const counts = call.numbers('vectors_per_class');
  const weights = coefficients.split(counts, 1);
  const parts = kernels.split(counts, 1).map((each, index) => F.linear(each, item(weights, index)));
  const sums = cat(parts, 1);
  const sumOf = (own: Tensor, other: Tensor) => sums.indexSelect(1, own.mul(counts.length - 1).add(other));
  const decisions = sumOf(first, second.sub(1)).add(sumOf(second, first)).add(rho);
  const firstWins = decisions.gt(0);
  const votes = zeros([kernels.size(0), counts.length], 'int32', kernels.device)
    .indexAdd(1, first, firstWins.int())
    .indexAdd(1, second, firstWins.logicalNot().int());
  return [decisions.float(), votes];
}

/** Platt scaling of each pair's decision, and then the class probabilities that agree best with those. */
function classProbabilities(call: Call): Tensor {
  const [decisions, slopes, intercepts] = call.take(3);
  const pairwise = decisions.mul(slopes).add(intercepts).neg().sigmoid();
  return couplePairwise.call([pairwise.clamp(1e-7, 1 - 1e-7), call.number('classes')]).float();
}

function svmClassifier(node: Expander): Id[] {
  const [labels, counts] = [labelsOf(node, 'classlabels_ints'), node.numbers('vectors_per_class', [])];
  if (counts.length === 0) fail('UNSUPPORTED', 'there are no support vectors; such a model is a LinearClassifier');
  const [classes, rho] = [labels.length, node.numbers('rho')];
  if (counts.length !== classes || rho.length !== (classes * (classes - 1)) / 2) {
    malformed(`vectors_per_class and rho do not suit ${classes} classes`);
  }
  const pairs = range(0, classes).flatMap((first) => range(first + 1, classes).map((second) => [first, second]));
  const members = [0, 1].map((side) => pairs.map((pair) => item(pair, side)));
  const inputs = [
    kernelsOf(
      node,
      counts.reduce((total, count) => total + count),
    ),
    matrixOf(node, 'coefficients', classes - 1, 'float64'),
    node.constant(rho, 'float64'),
    ...members.map((each) => node.constant(each, 'int64')),
  ];
  const [decisions, votes] = node.emitMany(2, 'PairwiseDecisions', inputs, { vectors_per_class: counts }) as [Id, Id];
  const best = bestLabels(node, votes, labels);
  if (node.numbers('prob_a', []).length > 0) {
    node.requireHostMemory();
    const platt = ['prob_a', 'prob_b'].map((name) => node.constant(node.numbers(name), 'float32'));
    return [best, transformed(node, node.emit('ClassProbabilities', [decisions, ...platt], { classes }))];
  }
  return [
    best,
    classes > 2 ? transformed(node, decisions) : binaryScores(node, decisions, transformOf(node) !== 'NONE'),
  ];
}

export const linearModels: Expansions = {
  LinearClassifier: linearClassifier,
  LinearRegressor(node) {
    const targets = node.number('targets', 1);
    regressionScores(node, linearScores(node, targets, node.numbers('intercepts', [])), targets);
  },
  SVMClassifier: svmClassifier,
  SVMRegressor: svmRegressor,
};

export const linearModelParts: Operators = {
  KernelMatrix: kernelMatrix,
  PairwiseDecisions: pairwiseDecisions,
  ClassProbabilities: { eager: true, lower: classProbabilities },
  InlierSign: (call) => where(call.input().gt(0), 1, -1).float(),
};
