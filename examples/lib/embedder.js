import { readFile } from 'node:fs/promises';
import { Tokenizer } from '@huggingface/tokenizers';
import * as tw from 'tensorweft';
import { loadOnnx } from 'tensorweft/onnx';
import { hubFile } from './hub.js';

/** The longest input that MiniLM was trained on. Longer texts are truncated. */
const MAX_TOKENS = 256;

/**
 * Returns a function that embeds each text as a unit vector. Similar texts have a large dot product.
 * @param {(name: string) => string | Promise<string>} fileOf The path of one of the model's files.
 * @param {tw.Device} [device]
 */
export async function loadEmbedder(fileOf = (name) => hubFile('Xenova/all-MiniLM-L6-v2', name), device = 'cpu') {
  const readJson = async (/** @type {string} */ name) => JSON.parse(await readFile(await fileOf(name), 'utf8'));
  const tokenizer = new Tokenizer(await readJson('tokenizer.json'), await readJson('tokenizer_config.json'));
  const model = await loadOnnx(await fileOf('onnx/model.onnx'), { device });

  /** @param {string} text */
  function tokenize(text) {
    const { ids } = tokenizer.encode(text);
    // The last token marks the end, and must stay.
    return ids.length > MAX_TOKENS ? [...ids.slice(0, MAX_TOKENS - 1), ...ids.slice(-1)] : ids;
  }

  return (/** @type {string[]} */ texts) =>
    tw.scope(() => {
      const rows = texts.map(tokenize);
      const length = Math.max(...rows.map((row) => row.length));
      const padded = rows.map((row) => Array.from({ length }, (_, index) => row[index] ?? 0));
      const ids = tw.tensor(padded, 'int64');
      const mask = tw
        .arange(length)
        .lt(tw.tensor(rows.map((row) => [row.length])))
        .long();
      const results = model.run({ input_ids: ids, attention_mask: mask, token_type_ids: tw.zerosLike(ids) });
      return tw.nn.functional.normalize(results.last_hidden_state.mul(mask.to(device).unsqueeze(2)).sum(1));
    });
}
