// What ONNX Runtime's own operators accept, in the form of the tables in ../attributes.ts.

export const PREFIX = 'com.microsoft.';

const WINDOW = 'auto_pad dilations kernel_shape pads strides';
const ATTENTION = 'mask_filter_value num_heads scale unidirectional';

export const HONOURED: Record<string, string> = {
  Attention: `${ATTENTION} qkv_hidden_sizes`,
  'DequantizeLinear QLinearConcat QuantizeLinear': 'axis',
  DynamicQuantizeLSTM: 'activation_alpha activation_beta activations clip direction input_forget',
  'EmbedLayerNormalization QEmbedLayerNormalization': 'epsilon',
  FusedConv: `${WINDOW} activation activation_params group`,
  FusedGemm: 'activation activation_alpha activation_beta activation_gamma alpha beta transA transB',
  FusedMatMul: 'alpha transA transB transBatchA transBatchB',
  GatherBlockQuantized: 'bits block_size gather_axis quantize_axis',
  GroupQueryAttention:
    'causal do_rotary k_norm_epsilon kv_num_heads local_window_size num_heads q_norm_epsilon qk_norm_epsilon ' +
    'qk_output rotary_interleaved scale smooth_softmax softcap',
  MatMulBnb4: 'K N block_size quant_type',
  MatMulNBits: 'K N accuracy_level bits block_size',
  'MultiHeadAttention QAttention': ATTENTION,
  NhwcMaxPool: `${WINDOW} ceil_mode`,
  'QGemm TransposeMatMul': 'alpha transA transB',
  QLinearAveragePool: 'auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides',
  QLinearConv: `${WINDOW} channels_last group`,
  QLinearGlobalAveragePool: 'channels_last',
  'QLinearLeakyRelu QuickGelu': 'alpha',
  QLinearReduceMean: 'axes keepdims',
  QLinearSoftmax: 'axis opset',
  RotaryEmbedding: 'interleaved num_heads rotary_embedding_dim',
  'SkipLayerNormalization SkipSimplifiedLayerNormalization': 'epsilon',
};

export const IGNORED: Record<string, string> = {
  // These restate what the inputs' shapes, or the node's outputs, already say.
  DynamicQuantizeLSTM: 'hidden_size',
  EmbedLayerNormalization: 'mask_index_type',
  // This is a hint.
  MatMulBnb4: 'training_mode',
};

/** The attributes of features that are not supported, each with the value that turns its feature off. */
export const ONLY_AS_DEFAULT: Record<string, string> = {
  Attention: 'rotary_embedding_dim=0',
  'Attention QAttention': 'do_rotary=0 past_present_share_buffer=0',
  GroupQueryAttention: 'k_quant_type=NONE kv_cache_bit_width=0 sliding_window_cache=0 v_quant_type=NONE',
  MatMulBnb4: 'transB=1',
  RotaryEmbedding: 'is_packed_batching=0 scale=1',
};

/** The optional inputs of features that are not supported, by position. */
export const REFUSED_INPUTS = new Map<string, Record<number, string>>([
  [`${PREFIX}Attention`, { 6: 'past_sequence_length' }],
  [`${PREFIX}GroupQueryAttention`, { 12: 'k_scale', 13: 'v_scale', 16: 'query_seqlens' }],
  [`${PREFIX}MultiHeadAttention`, { 8: 'past_sequence_length', 9: 'cache_indirection' }],
]);
