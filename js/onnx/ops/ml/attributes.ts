// What the operators of ai.onnx.ml accept, in the form of the tables in ../attributes.ts.

export const PREFIX = 'ai.onnx.ml.';

const NODES = 'nodes_falsenodeids nodes_featureids nodes_missing_value_tracks_true nodes_modes nodes_truenodeids';
const TREES = `${NODES} base_values base_values_as_tensor nodes_nodeids nodes_treeids nodes_values nodes_values_as_tensor`;
const SVM = 'coefficients kernel_params kernel_type rho support_vectors';

export const HONOURED: Record<string, string> = {
  Binarizer: 'threshold',
  CategoryMapper: 'cats_int64s cats_strings default_int64 default_string',
  DictVectorizer: 'int64_vocabulary string_vocabulary',
  FeatureVectorizer: 'inputdimensions',
  Imputer: 'imputed_value_floats imputed_value_int64s replaced_value_float replaced_value_int64',
  LabelEncoder:
    'classes_strings default_float default_int64 default_string default_tensor keys_floats keys_int64s keys_strings ' +
    'keys_tensor values_floats values_int64s values_strings values_tensor',
  LinearClassifier: 'classlabels_ints classlabels_strings coefficients intercepts post_transform',
  LinearRegressor: 'coefficients intercepts post_transform targets',
  Normalizer: 'norm',
  OneHotEncoder: 'cats_int64s cats_strings zeros',
  SVMClassifier: `${SVM} classlabels_ints classlabels_strings post_transform prob_a prob_b vectors_per_class`,
  SVMRegressor: `${SVM} n_supports one_class`,
  Scaler: 'offset scale',
  TreeEnsemble:
    `${NODES} aggregate_function leaf_targetids leaf_weights membership_values n_targets nodes_falseleafs ` +
    'nodes_splits nodes_trueleafs post_transform tree_roots',
  TreeEnsembleClassifier:
    `${TREES} class_ids class_nodeids class_treeids class_weights class_weights_as_tensor classlabels_int64s ` +
    'classlabels_strings post_transform',
  TreeEnsembleRegressor:
    `${TREES} aggregate_function n_targets post_transform target_ids target_nodeids target_treeids target_weights ` +
    'target_weights_as_tensor',
  ZipMap: 'classlabels_int64s classlabels_strings',
};

export const IGNORED: Record<string, string> = {
  // This says how the model was trained.
  LinearClassifier: 'multi_class',
  // These are hints.
  'TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor': 'nodes_hitrates',
  'TreeEnsembleClassifier TreeEnsembleRegressor': 'nodes_hitrates_as_tensor',
};

export const ONLY_AS_DEFAULT: Record<string, string> = { SVMRegressor: 'post_transform=NONE' };
