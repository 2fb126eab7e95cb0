// Tree ensembles: random forests, and the boosted trees of scikit-learn, XGBoost and LightGBM.
import type { Tensor } from '../../../index.js';
import { NativeFunction } from '../../../runtime/message.js';
import type { Call } from '../../call.js';
import { fail, malformed } from '../../errors.js';
import type { Expander, Expansions } from '../../expansion.js';
import { FLOAT } from '../../format/schema.js';
import type { Id } from '../../graph.js';
import { item, range } from '../../lists.js';
import type { Operators } from '../../operator.js';
import { type Forest, indexedForest, labelledForest } from './forest.js';
import {
  asRows,
  bestLabels,
  binaryScores,
  labelsOf,
  regressionScores,
  TRANSFORMS,
  transformed,
  transformOf,
} from './scores.js';

const forestScores = new NativeFunction<Tensor>('forest_scores', 'TreeEnsemble');

/** In the order in which TreeEnsemble numbers them. */
const AGGREGATES = ['AVERAGE', 'SUM', 'MIN', 'MAX'];

function walkForest(call: Call): Tensor {
  const [rows, featureCount] = [asRows(call.input()), call.number('features')];
  if (rows.size(1) < featureCount) fail('SHAPE_MISMATCH', `the trees need ${featureCount} features in each row`);
  const tables = range(1, 8).map((index) => call.input(index));
  const aggregate = call.choice('aggregate_function', { SUM: 'sum', AVERAGE: 'sum', MIN: 'min', MAX: 'max' });
  const scores = forestScores.call([rows, tables, call.number('targets'), aggregate]);
  return call.string('aggregate_function') === 'AVERAGE' ? scores.div(item(tables, 0).numel()) : scores;
}

/** The aggregated weights for each target, plus `base`, in `float64`. */
function scoresOf(
  node: Expander,
  forest: Forest,
  targets: number,
  aggregate: string,
  base: readonly number[] = [],
): Id {
  node.requireHostMemory();
  const integers = (values: number[]) => node.constant(values, 'int32');
  const numbers = (values: readonly number[]) => node.constant(values, 'float64');
  const tables = [
    ...[integers(forest.roots), integers(forest.nodes), numbers(forest.splits), numbers(forest.members)],
    ...[integers(forest.leaves), integers(forest.targets), numbers(forest.weights)],
  ];
  const attributes = { targets, features: forest.featureCount, aggregate_function: aggregate };
  const scores = node.emit('WalkForest', [node.id(0), ...tables], attributes);
  if (base.length > 1 && base.length !== targets)
    malformed(`${base.length} base values do not suit ${targets} targets`);
  return base.length > 0 ? node.emit('Add', [scores, numbers(base)]) : scores;
}

const baseValuesOf = (node: Expander) => node.table(['base_values', 'base_values_as_tensor']).values as number[];

const toFloat = (node: Expander, x: Id): Id => node.emit('Cast', [x], { to: FLOAT });

function classifier(node: Expander): Id[] {
  const [labels, base] = [labelsOf(node, 'classlabels_int64s'), baseValuesOf(node)];
  const forest = labelledForest(node, 'class', labels.length);
  const hasOneScore = labels.length === 2 && forest.targets.every((target) => target === forest.targets[0]);
  if (!hasOneScore) {
    const scores = scoresOf(node, forest, labels.length, 'SUM', base);
    return [bestLabels(node, scores, labels), toFloat(node, transformed(node, scores))];
  }
  // The score is the second class's, whichever class the file gives it to.
  const score = scoresOf(node, { ...forest, targets: forest.targets.map(() => 0) }, 1, 'SUM', base.slice(-1));
  const isProbability = transformOf(node) !== 'LOGISTIC' && forest.weights.every((weight) => weight >= 0);
  const scores = toFloat(node, binaryScores(node, score, isProbability));
  return [bestLabels(node, scores, labels), scores];
}

function regressor(node: Expander): void {
  const [targets, aggregate] = [node.number('n_targets'), node.string('aggregate_function', 'SUM')];
  const scores = scoresOf(node, labelledForest(node, 'target', targets), targets, aggregate, baseValuesOf(node));
  toFloat(node, regressionScores(node, scores, targets));
}

function ensemble(node: Expander): void {
  const [targets, aggregate] = [node.number('n_targets'), item(AGGREGATES, node.number('aggregate_function', 1))];
  const scores = scoresOf(node, indexedForest(node, targets), targets, aggregate);
  const transform = item(TRANSFORMS, node.number('post_transform', 0));
  node.emit('CastLike', [regressionScores(node, scores, targets, transform), node.id(0)]);
}

export const trees: Expansions = {
  TreeEnsemble: ensemble,
  TreeEnsembleClassifier: classifier,
  TreeEnsembleRegressor: regressor,
};

/** The host walks the trees, which a trace cannot record. */
export const treeParts: Operators = { WalkForest: { eager: true, lower: walkForest } };
