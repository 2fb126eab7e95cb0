// Reads a model's folder, as Hugging Face's transformers saves it.
import { loadSafetensors } from 'tensorweft/io';
import { toPrecision } from './precision.js';
import { baseFrequencies, scaleFrequencies } from './rope.js';
import { ChatTokenizer } from './tokenizer.js';

/** @import { Source } from 'tensorweft/io' */
/** @import { Config } from './llama.js' */
/** @import { Precision, Weight } from './precision.js' */
/** @typedef {Record<string, any>} Json */

/**
 * A model's files, on a disk or in a page.
 * @typedef {object} Folder
 * @property {(name: string) => Source | undefined} find What a loader can read the file from, if it is there.
 * @property {(name: string) => Promise<ArrayBuffer | Uint8Array>} read
 */

const MODEL_TYPES = ['llama', 'mistral', 'qwen2', 'qwen3'];
const WEIGHT_FILES = ['model.safetensors', 'model.safetensors.index.json'];

/**
 * The text of one of the folder's files, if it is there.
 * @param {Folder} folder
 * @param {string} name
 */
async function readText(folder, name) {
  if (!folder.find(name)) return undefined;
  const bytes = await folder.read(name);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(`${name} is not UTF-8 text; save it as that.`, { cause });
  }
}

/**
 * @param {Folder} folder
 * @param {string} name
 * @param {Json} [fallback] Stands in for a file that may be absent.
 * @returns {Promise<Json>}
 */
async function readJson(folder, name, fallback) {
  const text = await readText(folder, name);
  if (text === undefined && fallback) return fallback;
  if (text === undefined) throw new Error(`The folder has no ${name}.`);
  try {
    return { ...JSON.parse(text) };
  } catch (cause) {
    throw new Error(`${name} is not JSON: ${/** @type {Error} */ (cause).message}`, { cause });
  }
}

/**
 * @param {Json} json The contents of config.json.
 * @returns {Config}
 */
function configOf(json) {
  const { model_type: type, hidden_act: activation = 'silu' } = json;
  if (!MODEL_TYPES.includes(type)) {
    throw new Error(`The model_type "${type}" is not supported, only ${MODEL_TYPES.join(', ')}.`);
  }
  if (activation !== 'silu') throw new Error(`The hidden_act "${activation}" is not supported, only silu.`);
  const rope = json.rope_scaling ?? json.rope_parameters ?? {};
  const unsupported = {
    quantization_config: json.quantization_config,
    use_sliding_window: json.use_sliding_window,
    partial_rotary_factor: (rope.partial_rotary_factor ?? json.partial_rotary_factor ?? 1) !== 1,
  };
  for (const [key, isUsed] of Object.entries(unsupported)) {
    if (isUsed) throw new Error(`The ${key} in config.json is not supported.`);
  }

  /** @type {(key: string, fallback?: number) => number} */
  const size = (key, fallback) => {
    const value = json[key] ?? fallback;
    if (Number.isSafeInteger(value) && value > 0) return value;
    throw new Error(`The ${key} in config.json must be a positive integer, but is ${JSON.stringify(value)}.`);
  };
  const [hiddenSize, heads] = [size('hidden_size'), size('num_attention_heads')];
  const headDim = size('head_dim', hiddenSize / heads);
  const attentionBias = json.attention_bias ?? false;
  return {
    vocabSize: size('vocab_size'),
    hiddenSize,
    intermediateSize: size('intermediate_size'),
    layers: size('num_hidden_layers'),
    heads,
    keyValueHeads: size('num_key_value_heads', heads),
    headDim,
    eps: json.rms_norm_eps ?? 1e-6,
    contextLength: size('max_position_embeddings', 2048),
    slidingWindow: type === 'mistral' && json.sliding_window ? size('sliding_window') : undefined,
    ropeFrequencies: scaleFrequencies(baseFrequencies(headDim, rope.rope_theta ?? json.rope_theta ?? 10_000), rope),
    ropeInterleaved: false,
    tiedEmbeddings: json.tie_word_embeddings ?? false,
    qkNorm: type === 'qwen3',
    bias: { qkv: attentionBias || type === 'qwen2', output: attentionBias, mlp: json.mlp_bias ?? false },
  };
}

/**
 * @param {Folder} folder
 * @param {Json} configJson
 */
async function readTokenizer(folder, configJson) {
  const settings = await readJson(folder, 'tokenizer_config.json', {});
  const generation = await readJson(folder, 'generation_config.json', {});
  const templates = (await readText(folder, 'chat_template.jinja')) ?? settings.chat_template;
  const token = (/** @type {string} */ key) => settings[key]?.content ?? settings[key] ?? undefined;
  return new ChatTokenizer(await readJson(folder, 'tokenizer.json'), {
    template: Array.isArray(templates) ? templates.find(({ name }) => name === 'default')?.template : templates,
    bosToken: token('bos_token'),
    eosToken: token('eos_token'),
    stopIds: [generation.eos_token_id ?? configJson.eos_token_id ?? []].flat(),
  });
}

/**
 * Reads and converts one layer at a time, so that quantising a model takes little more memory than the result.
 * @param {Source} source
 * @param {string[]} keys
 * @param {Precision} precision
 * @param {(fraction: number) => void} onProgress
 */
async function readWeights(source, keys, precision, onProgress) {
  const layerOf = (/** @type {string} */ key) => /^layers\.\d+/.exec(key)?.[0] ?? key;
  const nameOf = (/** @type {string} */ key) => (key.startsWith('lm_head') ? key : `model.${key}`);
  /** @type {Map<string, Weight>} */
  const weights = new Map();
  for (const layer of new Set(keys.map(layerOf))) {
    const batch = keys.filter((key) => layerOf(key) === layer);
    const tensors = await loadSafetensors(source, { dtype: 'auto', names: batch.map(nameOf) });
    for (const key of batch) weights.set(key, toPrecision(tensors[nameOf(key)], precision));
    onProgress(weights.size / keys.length);
  }
  return weights;
}

/** @type {import('./checkpoint.js').Reader<Folder>} */
export async function readFolder(folder, precision, onProgress) {
  const json = await readJson(folder, 'config.json');
  const config = configOf(json);
  const tokenizer = await readTokenizer(folder, json);
  const source = WEIGHT_FILES.map(folder.find).find(Boolean);
  if (!source) throw new Error(`The folder has neither ${WEIGHT_FILES.join(' nor ')}.`);
  return { config, tokenizer, weights: (keys) => readWeights(source, keys, precision, onProgress) };
}
