// What the readers of folders and GGUF files have in common. Like them, it runs in Node.js and in a browser.
import * as tw from 'tensorweft';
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
 * @template From
 * @callback Reader
 * @param {From} from
 * @param {Precision} precision
 * @param {(fraction: number) => void} onProgress
 * @returns {Promise<Checkpoint>}
 */

/** @param {Checkpoint} checkpoint */
export async function buildModel({ config, tokenizer, weights }) {
  const model = tw.nn.utils.skipInit(Llama, config);
  const state = await weights(Array.from(model.namedParameters(), ([key]) => key));
  model.loadStateDict(state, { assign: true });
  for (const weight of state.values()) weight.dispose(); // The model has its own handles to the same elements.
  return { model: model.eval(), tokenizer };
}
