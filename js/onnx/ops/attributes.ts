// The attributes that each operator accepts. A model with any other is refused, since ignoring it could change results.
import type { Attribute } from '../graph.js';
import * as contrib from './contrib/attributes.js';
import * as ml from './ml/attributes.js';

const WINDOW = 'auto_pad dilations kernel_shape pads strides';
const RECURRENT = 'activation_alpha activation_beta activations clip direction layout';

/** The attributes that the operators read. Each row is some operators, and the attributes that they all have. */
const HONOURED: Record<string, string> = {
  'Add And Div Equal Greater Less Mul Or Pow Sub Xor': 'axis broadcast',
  'Celu Elu LeakyRelu SwiGLU Swish ThresholdedRelu': 'alpha',
  'Compress Concat Flatten Gather GatherElements Hardmax LogCumSumExp LogSoftmax OneHot Scatter Softmax': 'axis',
  'CenterCropPad Squeeze Unsqueeze': 'axes',
  'ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax': 'axes keepdims noop_with_empty_axes',
  'ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare': 'axes keepdims noop_with_empty_axes',
  AffineGrid: 'align_corners',
  'ArgMax ArgMin': 'axis keepdims select_last_index',
  Attention:
    'is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode right_window_size scale softcap',
  AveragePool: `${WINDOW} ceil_mode count_include_pad`,
  BatchNormalization: 'epsilon is_test momentum training_mode',
  Bernoulli: 'dtype seed',
  'BitCast Cast': 'to',
  BitShift: 'direction',
  'BlackmanWindow HannWindow': 'output_datatype periodic',
  CausalConvWithState: 'activation dilation',
  Clip: 'max min',
  Col2Im: 'dilations pads strides',
  ConcatFromSequence: 'axis new_axis',
  Constant: 'sparse_value value value_float value_floats value_int value_ints value_string value_strings',
  ConstantOfShape: 'value',
  'Conv ConvInteger QLinearConv': `${WINDOW} group`,
  ConvTranspose: `${WINDOW} group output_padding output_shape`,
  'CumProd CumSum': 'exclusive reverse',
  DFT: 'axis inverse onesided',
  DeformConv: `${WINDOW} group offset_group`,
  'DepthToSpace SpaceToDepth': 'blocksize mode',
  DequantizeLinear: 'axis block_size output_dtype',
  Dropout: 'is_test ratio seed',
  Einsum: 'equation',
  EyeLike: 'dtype k',
  GRU: `${RECURRENT} linear_before_reset`,
  GatherND: 'batch_dims',
  'GeGLU Gelu': 'approximate',
  Gemm: 'alpha beta transA transB',
  GlobalLpPool: 'p',
  GridSample: 'align_corners mode padding_mode',
  GroupNormalization: 'epsilon num_groups',
  GroupedMatMul: 'transB',
  HammingWindow: 'alpha beta output_datatype periodic',
  HardSigmoid: 'alpha beta',
  If: 'else_branch then_branch',
  InstanceNormalization: 'epsilon',
  IsInf: 'detect_negative detect_positive',
  LRN: 'alpha beta bias size',
  LSTM: `${RECURRENT} input_forget`,
  LayerNormalization: 'axis epsilon stash_type',
  LinearAttention: 'kv_num_heads q_num_heads scale update_rule v_num_heads',
  'Loop SequenceMap': 'body',
  LpNormalization: 'axis p',
  LpPool: `${WINDOW} ceil_mode p`,
  MaxPool: `${WINDOW} ceil_mode storage_order`,
  MaxRoiPool: 'pooled_shape spatial_scale',
  MaxUnpool: 'kernel_shape pads strides',
  MeanVarianceNormalization: 'axes epsilon',
  MelWeightMatrix: 'output_datatype',
  Mod: 'fmod',
  Multinomial: 'dtype sample_size seed',
  'NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss': 'ignore_index reduction',
  NonMaxSuppression: 'center_point_box',
  Pack: 'axis bits group_size output_type radix',
  Pad: 'mode pads value',
  QuantizeLinear: 'axis block_size output_dtype precision',
  'RMSNormalization SimplifiedLayerNormalization': 'axis epsilon',
  RNN: RECURRENT,
  RandomNormal: 'dtype mean scale seed shape',
  RandomNormalLike: 'dtype mean scale seed',
  RandomUniform: 'dtype high low seed shape',
  RandomUniformLike: 'dtype high low seed',
  Reshape: 'allowzero shape',
  Resize:
    'antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside extrapolation_value ' +
    'keep_aspect_ratio_policy mode nearest_mode',
  ReverseSequence: 'batch_axis time_axis',
  RoiAlign: 'coordinate_transformation_mode mode output_height output_width sampling_ratio spatial_scale',
  RotaryEmbedding: 'interleaved num_heads rotary_embedding_dim',
  STFT: 'onesided',
  Scan: 'body directions num_scan_inputs scan_input_axes scan_input_directions scan_output_axes scan_output_directions',
  ScatterElements: 'axis reduction',
  ScatterND: 'reduction',
  Selu: 'alpha gamma',
  Shape: 'end start',
  Shrink: 'bias lambd',
  Slice: 'axes ends starts',
  Split: 'axis split',
  SplitToSequence: 'axis keepdims',
  TensorScatter: 'axis mode',
  TfIdfVectorizer: 'max_gram_length max_skip_count min_gram_length mode ngram_counts ngram_indexes pool_int64s weights',
  TopK: 'axis k largest',
  Transpose: 'perm',
  Trilu: 'upper',
  Unique: 'axis sorted',
  Unpack: 'axis bits group_size radix',
  Upsample: 'height_scale mode scales width_scale',
};

/** The attributes that operators can safely ignore. */
const IGNORED: Record<string, string> = {
  // These restate what the inputs' shapes and types, or the node's outputs, already say.
  'GRU LSTM RNN': 'hidden_size output_sequence',
  BatchNormalization: 'spatial',
  Gemm: 'broadcast',
  Optional: 'type',
  SequenceEmpty: 'dtype',
  Split: 'num_outputs',
  // These set the precision of intermediate values, which is always at least float32 here.
  Attention: 'softmax_precision',
  'GroupNormalization RMSNormalization Range SimplifiedLayerNormalization': 'stash_type',
  // These apply only to 8-bit floats, which are refused.
  'Cast CastLike': 'round_mode saturate',
  QuantizeLinear: 'saturate',
  // These are hints. A sorted result is also a valid unsorted one.
  LinearAttention: 'chunk_size',
  TopK: 'sorted',
};

/** A table's rows as "operator attribute" pairs. */
const pairsOf = (table: Record<string, string>, prefix = ''): string[] =>
  Object.entries(table).flatMap(([ops, names]) =>
    ops.split(' ').flatMap((op) => names.split(' ').map((name) => `${prefix}${op} ${name}`)),
  );

const ACCEPTED = new Set([
  ...[HONOURED, IGNORED].flatMap((table) => pairsOf(table)),
  ...[contrib, ml].flatMap((domain) =>
    [domain.HONOURED, domain.IGNORED, domain.ONLY_AS_DEFAULT].flatMap((table) => pairsOf(table, domain.PREFIX)),
  ),
]);

/** ONNX reserves names that start with `__` for tools' own notes, and `consumed_inputs` was a memory hint. */
export const acceptsAttribute = (op: string, name: string, value: Attribute): boolean =>
  ACCEPTED.has(`${op} ${name}`) ||
  (!Array.isArray(value) && ACCEPTED.has(`${op} ${name}=${value}`)) ||
  name.startsWith('__') ||
  name === 'consumed_inputs';

/** The name of an optional input that an operator does not honour. */
export const refusedInput = (op: string, index: number): string | undefined => contrib.REFUSED_INPUTS.get(op)?.[index];
