// Reads a model from a GGUF file, as llama.cpp writes it.
import { loadGguf } from 'tensorweft/io';
import { ggufTokenizer } from './gguf-tokenizer.js';
import { toPrecision } from './precision.js';
import { baseFrequencies } from './rope.js';

/** @import { Tensor } from 'tensorweft' */
/** @import { Config } from './llama.js' */
/** @import { Weight } from './precision.js' */

const ARCHITECTURES = ['llama', 'qwen2', 'qwen3'];
/** Llama 3's RoPE scaling is stored as a divisor for each frequency. */
const ROPE_DIVISORS = 'rope_freqs.weight';

/** The name in transformers of each part of a tensor's name. */
const NAMES = new Map(
  Object.entries({
    token_embd: 'embed_tokens',
    blk: 'layers',
    attn_norm: 'input_layernorm',
    attn_q: 'self_attn.q_proj',
    attn_k: 'self_attn.k_proj',
    attn_v: 'self_attn.v_proj',
    attn_output: 'self_attn.o_proj',
    attn_q_norm: 'self_attn.q_norm',
    attn_k_norm: 'self_attn.k_norm',
    ffn_norm: 'post_attention_layernorm',
    ffn_gate: 'mlp.gate_proj',
    ffn_up: 'mlp.up_proj',
    ffn_down: 'mlp.down_proj',
    output_norm: 'norm',
    output: 'lm_head',
  }),
);

/**
 * @param {Record<string, any>} metadata
 * @param {Record<string, Weight>} tensors
 * @returns {Config}
 */
function configOf(metadata, tensors) {
  const architecture = metadata['general.architecture'];
  if (!ARCHITECTURES.includes(architecture)) {
    throw new Error(`The architecture "${architecture}" is not supported, only ${ARCHITECTURES.join(', ')}.`);
  }
  /** @type {(key: string, fallback?: number) => number} */
  const number = (key, fallback) => {
    const value = Number(metadata[`${architecture}.${key}`] ?? fallback);
    if (Number.isNaN(value)) throw new Error(`The file has no number for ${architecture}.${key}.`);
    return value;
  };
  const [hiddenSize, heads] = [number('embedding_length'), number('attention.head_count')];
  const headDim = number('attention.key_length', hiddenSize / heads);
  const scaling = metadata[`${architecture}.rope.scaling.type`] ?? 'linear';
  if (!['none', 'linear'].includes(scaling)) throw new Error(`RoPE scaling of type "${scaling}" is not supported.`);
  if (number('rope.dimension_count', headDim) !== headDim) throw new Error('RoPE on part of a head is not supported.');
  if (number('expert_count', 0) > 0) throw new Error('A mixture of experts is not supported.');
  if (metadata['split.count'] > 1) throw new Error('The model is split; join it with llama-gguf-split --merge.');

  const factor = (scaling === 'linear' && number('rope.scaling.factor', number('rope.scale_linear', 1))) || 1;
  const divisors = /** @type {Tensor | undefined} */ (tensors[ROPE_DIVISORS])?.toTypedArray();
  return {
    vocabSize: metadata['tokenizer.ggml.tokens']?.length,
    hiddenSize,
    intermediateSize: number('feed_forward_length'),
    layers: number('block_count'),
    heads,
    keyValueHeads: number('attention.head_count_kv', heads),
    headDim,
    eps: number('attention.layer_norm_rms_epsilon'),
    contextLength: number('context_length'),
    ropeFrequencies: baseFrequencies(headDim, number('rope.freq_base', 10_000)).map(
      (frequency, pair) => frequency / factor / Number(divisors?.[pair] ?? 1),
    ),
    // llama.cpp permutes the rows of a Llama's Q and K weights, so that each pair that RoPE turns is adjacent.
    ropeInterleaved: architecture === 'llama',
    tiedEmbeddings: !('output.weight' in tensors),
    qkNorm: 'blk.0.attn_q_norm.weight' in tensors,
    bias: {
      qkv: 'blk.0.attn_q.bias' in tensors,
      output: 'blk.0.attn_output.bias' in tensors,
      mlp: 'blk.0.ffn_up.bias' in tensors,
    },
  };
}

/** @type {import('./checkpoint.js').Reader<import('tensorweft/io').Source>} */
export async function readGguf(source, precision, onProgress) {
  const { tensors, metadata } = await loadGguf(source, {
    onProgress: ({ loaded, total }) => onProgress(loaded / (total ?? Infinity)),
  });
  const [config, tokenizer] = [configOf(metadata, tensors), ggufTokenizer(metadata)];
  /** @type {Map<string, Weight>} */
  const weights = new Map();
  for (const [name, tensor] of Object.entries(tensors)) {
    const key = name.replace(/[^.]+/g, (part) => NAMES.get(part) ?? part);
    if (name === ROPE_DIVISORS) tensor.dispose();
    else weights.set(key, toPrecision(tensor, precision));
  }
  return { config, tokenizer, weights: async () => weights };
}
