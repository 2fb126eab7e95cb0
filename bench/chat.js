// The speed of the chat example at each precision.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import * as tw from 'tensorweft';
import { Decoder } from '../examples/chat/decoder.js';
import { downloadDefaultModel, loadModel } from '../examples/chat/load.js';
import { llamaCpp, pytorch } from '../scripts/lib/toolchain.js';
import { smolLmGguf } from '../test/support/chat-models.js';
import { compare, pauseFor } from './harness.js';

/** @import { Precision } from '../examples/chat/precision.js' */

/** @type {[precision: Precision, label: string, decodingTarget?: number][]} */
export const PRECISIONS = [
  ['float32', '`float32`'],
  ['16', '16 bits', 1.5],
  ['8', '8 bits'],
  ['4', '4 bits', 3.2],
];
export const STORY = new URL('chat-story.txt', import.meta.url);

const [PROMPT, LONG_PROMPT, STEPS] = [128, 2048, 16];
/** Every precision starts its answer to this as PyTorch does. */
const QUESTION = 'What is the capital of France?';
const ANSWER_TOKENS = 7;

/**
 * @param {string} python
 * @param {string} folder
 * @returns {{ prompt: number[], tokens: number[] }}
 */
function pytorchAnswer(python, folder) {
  const args = ['-B', 'test/oracle/llama.py', folder, `${ANSWER_TOKENS}`, QUESTION];
  return JSON.parse(execFileSync(python, args, { encoding: 'utf8', stdio: 'pipe' }))[0];
}

/**
 * @param {import('../examples/chat/llama.js').Llama} model
 * @param {number[]} prompt
 */
async function greedyAnswer(model, prompt) {
  const [decoder, tokens] = [new Decoder(model), /** @type {number[]} */ ([])];
  for await (const token of decoder.generate(prompt, (logits) => logits.argmax())) {
    if (tokens.push(token) === ANSWER_TOKENS) break;
  }
  decoder.dispose();
  return tokens;
}

/**
 * Each kind of work, and a function that does it once. The cache keeps a prompt between runs, unless it starts differently.
 * @param {number[]} text
 * @returns {[work: string, tokens: number, run: (decoder: Decoder) => void][]}
 */
function worksOn(text) {
  const predict = (/** @type {Decoder} */ decoder, /** @type {number[]} */ tokens) =>
    tw.scope(() => decoder.predict(tokens).argmax().item());
  const decodeAfter = (/** @type {number} */ length) => (/** @type {Decoder} */ decoder) => {
    for (let step = 1; step <= STEPS; step++) predict(decoder, text.slice(0, length + step));
  };
  let firstToken = 0;
  return [
    [`Prefill of ${PROMPT} tokens`, PROMPT, (decoder) => predict(decoder, [++firstToken, ...text.slice(1, PROMPT)])],
    [`Decoding after ${PROMPT} tokens`, STEPS, decodeAfter(PROMPT)],
    [`Decoding after ${LONG_PROMPT.toLocaleString('en')} tokens`, STEPS, decodeAfter(LONG_PROMPT)],
  ];
}

/** @type {import('./harness.js').Suite} */
export async function* chat({ threads }) {
  const folder = await downloadDefaultModel();
  const expected = pytorchAnswer(await pytorch(), folder);
  const loaded = [];
  for (const [precision] of PRECISIONS) loaded.push(await loadModel(folder, precision));
  const [models, decoders] = [loaded.map(({ model }) => model), loaded.map(({ model }) => new Decoder(model))];
  const text = loaded[0].tokenizer.encode(readFileSync(STORY, 'utf8').repeat(3));

  for (const [work, tokens, run] of worksOn(text)) {
    const contenders = PRECISIONS.map(([, name], index) => ({
      name,
      run: () => run(decoders[index]),
      values: () => greedyAnswer(models[index], expected.prompt),
    }));
    const options = { reference: () => expected.tokens, repeats: tokens, warmUps: 1, pauseMs: pauseFor(threads) };
    const { ms = {} } = await compare(work, contenders, options);
    const [[, baseline], ...others] = PRECISIONS;
    yield { work: `${work}, ${baseline}`, amount: 1000 / ms[baseline], unit: 'tokens/s' };
    for (const [, label, decodingTarget] of others) {
      const target = work === `Decoding after ${PROMPT} tokens` ? decodingTarget : undefined;
      const note = `${(1000 / ms[label]).toFixed(0)} tokens/s`;
      yield { work: `${work}, ${label}`, ratio: ms[baseline] / ms[label], peer: baseline, target, note };
    }
  }

  for (const type of ['Q8_0', 'Q4_0']) {
    const args = ['-m', await smolLmGguf(type), '-t', `${threads}`, '-p', `${PROMPT}`, '-n', `${STEPS}`, '-o', 'json'];
    const [prefill, decoding] = JSON.parse(
      execFileSync(await llamaCpp('llama-bench'), args, { encoding: 'utf8', stdio: 'pipe' }),
    );
    yield { work: `llama.cpp's prefill, ${type}`, amount: prefill.avg_ts, unit: 'tokens/s' };
    yield { work: `llama.cpp's decoding, ${type}`, amount: decoding.avg_ts, unit: 'tokens/s' };
  }
}
