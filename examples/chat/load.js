import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import * as tw from 'tensorweft';
import { hubFile } from '../lib/hub.js';
import { readFolder } from './folder.js';
import { readGguf } from './gguf.js';
import { Llama } from './llama.js';

/** @import { Config } from './llama.js' */
/** @import { Precision, Weight } from './precision.js' */
/** @import { ChatTokenizer } from './tokenizer.js' */

/**
 * @typedef {object} Checkpoint
 * @property {Config} config
 * @property {ChatTokenizer} tokenizer
 * @property {(keys: string[]) => Promise<Map<string, Weight>>} weights Given the names of the model's parameters.
 */

/**
 * @callback Reader
 * @param {string} path
 * @param {Precision} precision
 * @param {(fraction: number) => void} onProgress
 * @returns {Promise<Checkpoint>}
 */

const DEFAULT_MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';

/** The folder of the default model, which is downloaded on first use. */
export async function downloadDefaultModel() {
  for (const name of ['config.json', 'generation_config.json', 'tokenizer.json', 'tokenizer_config.json']) {
    await hubFile(DEFAULT_MODEL, name);
  }
  return dirname(await hubFile(DEFAULT_MODEL, 'model.safetensors'));
}

/**
 * @param {string} path A folder, or a GGUF file.
 * @param {Precision} precision
 * @param {(fraction: number) => void} [onProgress]
 */
export async function loadModel(path, precision, onProgress = () => {}) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`There is no folder or file at ${path}.`);
  try {
    const { config, tokenizer, weights } = await (stats.isDirectory() ? readFolder : readGguf)(
      path,
      precision,
      onProgress,
    );
    const model = tw.nn.utils.skipInit(Llama, config);
    const keys = Array.from(model.namedParameters(), ([key]) => key);
    const state = await weights(keys);
    model.loadStateDict(state, { assign: true });
    for (const weight of state.values()) weight.dispose(); // The model has its own handles to the same elements.
    return { model: model.eval(), tokenizer };
  } catch (cause) {
    throw new Error(`Could not load ${path}. ${/** @type {Error} */ (cause).message}`, { cause });
  }
}
