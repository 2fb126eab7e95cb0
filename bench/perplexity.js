// How much the chat's model loses at each precision, and whether it gets from a GGUF file what llama.cpp does.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import * as tw from 'tensorweft';
import { downloadDefaultModel, loadModel } from '../examples/chat/load.js';
import { llamaCpp } from '../scripts/lib/toolchain.js';
import { smolLmGguf } from '../test/support/chat-models.js';
import { PRECISIONS, STORY } from './chat.js';

const WINDOW = 256;
/** The two libraries round activations differently. */
const TOLERANCE = 0.03;

/**
 * As `llama-perplexity` measures it: the text is cut into windows, and the second half of each is scored.
 * @param {string} path
 * @param {import('../examples/chat/precision.js').Precision} precision
 */
async function ourPerplexity(path, precision) {
  const { model, tokenizer } = await loadModel(path, precision);
  const tokens = tokenizer.encode(readFileSync(STORY, 'utf8'));
  const lossOf = (/** @type {tw.Tensor} */ ids) => {
    const hidden = model.forward(ids, tw.arange(WINDOW), model.newCache(WINDOW));
    const [start, count] = [WINDOW / 2, WINDOW / 2 - 1];
    return tw.nn.functional.crossEntropy(model.logits(hidden.narrow(0, start, count)), ids.narrow(0, start + 1, count));
  };
  const result = tw.scope(() => {
    const windows = tw
      .tensor(tokens, 'int64')
      .split(WINDOW)
      .filter((ids) => ids.numel() === WINDOW);
    const losses = windows.map((ids) => tw.scope(() => tw.noGrad(() => lossOf(ids))));
    return Number(tw.stack(losses).mean().exp().item());
  });
  model.dispose();
  return result;
}

/** @param {string} path */
async function llamaCppPerplexity(path) {
  const args = ['-m', path, '-f', fileURLToPath(STORY), '-c', `${WINDOW}`, '-b', `${WINDOW}`, '-t', '1'];
  const { stdout, stderr } = await promisify(execFile)(await llamaCpp('llama-perplexity'), args);
  return Number(/Final estimate: PPL = ([\d.]+)/.exec(stdout + stderr)?.[1]);
}

export async function* perplexity() {
  const folder = await downloadDefaultModel();
  for (const [precision, work] of PRECISIONS) yield { work, amount: await ourPerplexity(folder, precision) };
  for (const type of ['BF16', 'Q8_0', 'Q4_K_M', 'Q4_0']) {
    const path = await smolLmGguf(type);
    const [ours, theirs] = [await ourPerplexity(path, 'auto'), await llamaCppPerplexity(path)];
    if (!(Math.abs(ours / theirs - 1) < TOLERANCE))
      throw new Error(`${type}: ours is ${ours}, and llama.cpp's ${theirs}`);
    yield { work: `GGUF, ${type}`, amount: ours, note: `llama.cpp: ${theirs.toFixed(2)}` };
  }
}
