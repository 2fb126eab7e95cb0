// The operators of ai.onnx.ml. test/full has real exporters' files.
import * as tw from 'tensorweft';
import { loadOnnx } from 'tensorweft/onnx';
import { onEachGpu } from '../support/devices.js';
import { Float, floats, ints, message, values } from '../support/onnx-builder.js';
import { withModel } from '../support/onnx-checked.js';
import { integers, mapped, modelFor, noise, ourOutputs, single, testAgainstPeer } from '../support/onnx-peer.js';

const reals = (...numbers) => numbers.map((each) => new Float(each));
const someReals = (count) => reals(...noise(count).data);
const ml = (op, x, attributes, more) => single(`ai.onnx.ml.${op}`, 21, x.dtype ? { x } : x, attributes, more);
const classifier = (op, x, attributes) => ml(op, x, attributes, { outputs: 'label scores' });
const forEach = (choices, name, make) => Object.fromEntries(choices.map((each) => [`${name} ${each}`, make(each)]));

const TRANSFORMS = ['NONE', 'SOFTMAX', 'LOGISTIC', 'SOFTMAX_ZERO'];
const MODES = ['LEQ', 'LT', 'GTE', 'GT', 'EQ', 'NEQ'];

/** Every pair of these, some of which equal the trees' thresholds. */
const LEVELS = [-1, 0, 0.5, 2, NaN];
const grid = floats(
  LEVELS.flatMap((a) => LEVELS.flatMap((b) => [a, b])),
  [25, 2],
);

/** A tree of two tests, a tree of one, and a tree that is only a leaf. */
const branches = (mode = 'LEQ') => ({
  nodes_treeids: [0, 0, 0, 0, 0, 7, 7, 7, 9],
  nodes_nodeids: [0, 1, 2, 3, 4, 0, 1, 2, 0],
  nodes_modes: [mode, 0, mode, 0, 0, 'LT', 0, 0, 0].map((each) => (each ? `BRANCH_${each}` : 'LEAF')),
  nodes_featureids: [0, 0, 1, 0, 0, 1, 0, 0, 0],
  nodes_values: reals(0, 0, 0.5, 0, 0, 0.5, 0, 0, 0),
  nodes_truenodeids: [1, 0, 3, 0, 0, 1, 0, 0, 0],
  nodes_falsenodeids: [2, 0, 4, 0, 0, 2, 0, 0, 0],
  nodes_missing_value_tracks_true: [0, 0, 1, 0, 0, 0, 0, 0, 0],
});
const leaves = (prefix, targets, weights = [0.3, -0.7, 0.1, 0.45, -0.2, 0.05]) => ({
  [`${prefix}_treeids`]: [0, 0, 0, 7, 7, 9],
  [`${prefix}_nodeids`]: [1, 3, 4, 1, 2, 0],
  [`${prefix}_ids`]: targets,
  [`${prefix}_weights`]: weights,
});
const [ONE_TARGET, POSITIVE] = [Array(6).fill(0), [0.3, 0.6, 0.1, 0.25, 0.02, 0.05]];

const regressor = (attributes, x = grid) =>
  ml('TreeEnsembleRegressor', x, { ...branches(), ...leaves('target', ONE_TARGET), n_targets: 1, ...attributes });
const twoTargets = { ...leaves('target', [0, 1, 0, 1, 1, 0]), n_targets: 2 };
const treeClassifier = (labels, targets, attributes, weights) =>
  classifier('TreeEnsembleClassifier', grid, {
    ...branches(),
    ...leaves('class', targets, weights),
    classlabels_int64s: labels,
    ...attributes,
  });

const indexedTrees = (attributes) =>
  ml(
    'TreeEnsemble',
    grid,
    {
      n_targets: 2,
      tree_roots: [0, 2],
      nodes_featureids: [0, 1, 1],
      nodes_modes: values('uint8', [6, 1, 6]),
      nodes_splits: floats([0, 0.5, 0]),
      membership_values: floats([-1, 2, NaN, 0.5, NaN]),
      nodes_trueleafs: [1, 1, 1],
      nodes_truenodeids: [0, 1, 3],
      nodes_falseleafs: [0, 1, 1],
      nodes_falsenodeids: [1, 2, 4],
      leaf_targetids: [0, 1, 0, 1, 0],
      leaf_weights: floats([1, 2, 3, 4, 5]),
      ...attributes,
    },
    { mlOpset: 5 },
  );

const svmClassifier = (counts, attributes) =>
  classifier('SVMClassifier', noise(9, 2), {
    classlabels_ints: counts.map((_, index) => 10 + index),
    vectors_per_class: counts,
    support_vectors: someReals(2 * 6),
    coefficients: someReals((counts.length - 1) * 6),
    rho: someReals((counts.length * (counts.length - 1)) / 2),
    kernel_type: 'RBF',
    kernel_params: reals(0.7, 0.2, 3),
    ...attributes,
  });

beforeAll(() => tw.init());

testAgainstPeer((body, argument) => body(tw, 'cpu', argument), {
  ...forEach(MODES, 'TreeEnsembleRegressor with', (mode) => regressor(branches(mode))),
  ...forEach(['SUM', 'AVERAGE', 'MIN', 'MAX'], 'TreeEnsembleRegressor with', (aggregate_function) =>
    regressor({ ...twoTargets, aggregate_function, base_values: [0.5, 1.5] }),
  ),
  ...forEach(TRANSFORMS, 'TreeEnsembleRegressor with', (post_transform) =>
    regressor({ ...twoTargets, post_transform }),
  ),
  ...forEach(['LOGISTIC', 'PROBIT'], 'TreeEnsembleRegressor of one target with', (post_transform) =>
    regressor({ ...leaves('target', ONE_TARGET, POSITIVE), post_transform }),
  ),
  'TreeEnsembleRegressor of many rows': regressor({}, noise(300, 3)),
  'TreeEnsembleClassifier of three classes': treeClassifier([4, 2, 9], [0, 1, 2, 2, 1, 0], {
    base_values: [0.1, 0.01, -0.1],
    post_transform: 'SOFTMAX',
  }),
  ...forEach(['NONE', 'LOGISTIC'], 'TreeEnsembleClassifier of a margin with', (post_transform) =>
    treeClassifier([4, 2], ONE_TARGET, { post_transform, base_values: [0.125] }),
  ),
  'TreeEnsembleClassifier of a probability': treeClassifier([4, 2], ONE_TARGET, {}, POSITIVE),
  'TreeEnsemble with sets': indexedTrees({}),
  // ONNX Runtime swaps the transforms 1 and 2, against the specification.
  'TreeEnsemble with a maximum and a softmax': indexedTrees({
    aggregate_function: 3,
    post_transform: 3,
    leaf_targetids: [0, 0, 0, 1, 1],
  }),

  ...forEach(TRANSFORMS, 'LinearClassifier with', (post_transform) =>
    classifier('LinearClassifier', noise(5, 2), {
      coefficients: someReals(6),
      intercepts: someReals(3),
      classlabels_ints: [7, -1, 3],
      post_transform,
    }),
  ),
  ...forEach(['NONE', 'LOGISTIC'], 'LinearClassifier of one score with', (post_transform) =>
    classifier('LinearClassifier', integers('int64', -5, 5, 9, 2), {
      coefficients: someReals(2),
      intercepts: someReals(1),
      classlabels_ints: [7, 3],
      post_transform,
    }),
  ),
  ...forEach([1, 2], 'LinearRegressor with targets:', (targets) =>
    ml('LinearRegressor', noise(4, 3), { coefficients: someReals(3 * targets), targets, post_transform: 'LOGISTIC' }),
  ),
  ...forEach(['LINEAR', 'POLY', 'RBF', 'SIGMOID'], 'SVMClassifier with', (kernel_type) =>
    svmClassifier([1, 2, 1, 2], { kernel_type }),
  ),
  ...forEach(['NONE', 'LOGISTIC'], 'SVMClassifier of two classes with', (post_transform) =>
    svmClassifier([2, 4], { post_transform }),
  ),
  'SVMClassifier with probabilities': svmClassifier([3, 1, 2], { prob_a: someReals(3), prob_b: someReals(3) }),
  ...forEach([0, 1], 'SVMRegressor with one_class', (one_class) =>
    ml('SVMRegressor', noise(9, 2), {
      n_supports: 3,
      support_vectors: someReals(6),
      coefficients: someReals(3),
      rho: [0.01],
      kernel_type: 'POLY',
      kernel_params: reals(0.5, 0.1, 2),
      one_class,
    }),
  ),
  'SVMRegressor without support vectors': ml('SVMRegressor', noise(3, 2), {
    coefficients: someReals(2),
    rho: [0.5],
    kernel_params: reals(0, 0, 0),
  }),

  Scaler: ml('Scaler', integers('int32', -9, 9, 3, 2), { offset: someReals(2), scale: someReals(2) }),
  ...forEach(['MAX', 'L1', 'L2'], 'Normalizer with', (norm) =>
    ml('Normalizer', floats([1, -4, 0, 0, -2, -3], [3, 2]), { norm }),
  ),
  Binarizer: ml('Binarizer', noise(3, 2), { threshold: 0.25 }),
  'Imputer of NaN': ml('Imputer', grid, { imputed_value_floats: [7.5, 8.5], replaced_value_float: new Float(NaN) }),
  'Imputer of integers': ml('Imputer', ints([1, 2, 2, 3], [2, 2]), {
    imputed_value_int64s: [9],
    replaced_value_int64: 2,
  }),
  ArrayFeatureExtractor: ml('ArrayFeatureExtractor', { x: noise(2, 3, 4), indices: ints([3, 0], [2, 1]) }),
  'ArrayFeatureExtractor of a vector': ml('ArrayFeatureExtractor', { x: noise(4), indices: ints([3, 0, 3]) }),
  FeatureVectorizer: ml('FeatureVectorizer', { a: noise(2, 3), b: noise(2, 1) }, { inputdimensions: [2, 3] }),
  OneHotEncoder: ml(
    'OneHotEncoder',
    mapped(noise(4, 2), (each) => 3 * each),
    { cats_int64s: [2, -1, 0] },
  ),
  'LabelEncoder of floats': ml(
    'LabelEncoder',
    grid,
    { keys_floats: reals(2, NaN, -1), values_int64s: [5, 6, 7] },
    { mlOpset: 4 },
  ),
  'LabelEncoder with tensors': ml(
    'LabelEncoder',
    ints([3, 1, 8]),
    { keys_tensor: ints([8, 3]), values_tensor: floats([0.5, 1.5]), default_tensor: floats([42]) },
    { mlOpset: 4 },
  ),
});

onEachGpu((run) => {
  test('a tree ensemble is refused as it loads', async () => {
    const model = regressor({}, noise(1, 2));
    await expect(run(ourOutputs, { bytes: [...modelFor(model)], feeds: model.feeds })).rejects.toThrow(
      "loadOnnx: the model needs what runs only on 'cpu': ai.onnx.ml.TreeEnsembleRegressor",
    );
  });
});

describe('trees', () => {
  test.each([
    ['a tree has a cycle', regressor({ nodes_truenodeids: [1, 0, 0, 0, 0, 1, 0, 0, 0] })],
    ['tree 7 has no node 5', regressor({ nodes_truenodeids: [1, 0, 3, 0, 0, 5, 0, 0, 0] })],
    ['there is no target 1', regressor({ ...twoTargets, n_targets: 1 })],
    ['there is no feature -1', regressor({ nodes_featureids: Array(9).fill(-1) })],
    ['differ in length', regressor({ nodes_values: [0.5] })],
    ['there is no leaf 5', indexedTrees({ nodes_truenodeids: [0, 1, 5] })],
    ['there is no set of members', indexedTrees({ membership_values: floats([1]) })],
  ])('a file is refused if %s', (problem, model) =>
    expect(loadOnnx(modelFor(model))).rejects.toMatchObject({
      code: 'INVALID_FILE',
      message: expect.stringContaining(problem),
    }),
  );

  const anyRows = { inputs: { x: 'float32' }, nodes: regressor({}).nodes, outputs: ['y'] };

  // ONNX Runtime leaves such a score at 0, against the specification.
  test('a target that no leaf reaches has its base value', () => {
    const { nodes } = regressor({ n_targets: 2, base_values: [0.5, 1.5] });
    return withModel({ ...anyRows, nodes }, (model) =>
      expect(
        model
          .run({ x: tw.zeros(2) })
          .y.at(0, 1)
          .item(),
      ).toBe(1.5),
    );
  });

  test('an attribute may have more items than a model may have fields', async () => {
    const hints = message([1, 'nodes_hitrates'], [7, new Uint8Array(4 * 2_100_000)]);
    const { nodes } = regressor({ hints });
    await withModel({ ...anyRows, nodes }, (model) => expect(model.run({ x: tw.zeros(2) }).y.item()).toBeCloseTo(0.8));
  });

  test('rows may be absent, but not too short', () =>
    withModel(anyRows, (model) => {
      expect(model.run({ x: tw.zeros(0, 2) }).y.shape).toEqual([0, 1]);
      expect(() => model.run({ x: tw.zeros(3, 1) })).toThrow(/need 2 features/);
    }));
});
