// The peak memory of loading the chat's model and generating. Run as a program, this is the process that is measured.
import '../examples/chat/small-heap.js';
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import * as tw from 'tensorweft';
import { Decoder } from '../examples/chat/decoder.js';
import { downloadDefaultModel, loadModel } from '../examples/chat/load.js';
import { sample } from '../examples/chat/sampling.js';
import { smolLmGguf } from '../test/support/chat-models.js';
import { binaryOptions } from './binary.js';
import { inFreshProcess } from './fresh-process.js';

const thisFile = fileURLToPath(import.meta.url);
const TOKENS = 200;
const limitFor = (/** @type {number} */ weightMegabytes) => Math.round(1.2 * weightMegabytes + 120);

export async function* chatMemory() {
  const folder = await downloadDefaultModel();
  const cases = [
    ['`float32`', folder, 'float32'],
    ...['16', '8', '4'].map((bits) => [`${bits} bits`, folder, bits]),
    ['GGUF, Q8_0', await smolLmGguf('Q8_0'), 'auto'],
    ['GGUF, Q4_0', await smolLmGguf('Q4_0'), 'auto'],
  ];
  for (const [work, path, precision] of cases) {
    const { peak, held, text } = JSON.parse(await inFreshProcess(thisFile, tw.info().binary, path, precision));
    if (!text.includes('Paris')) throw new Error(`${work} answered ${text}`);
    const weights = path === folder ? held : statSync(path).size / 1e6;
    yield { work, amount: peak, unit: 'MB', limit: limitFor(weights), note: `weights: ${Math.round(weights)} MB` };
  }
}

if (process.argv[1] === thisFile) {
  const [binary, path, precision] = process.argv.slice(2);
  await tw.init(binaryOptions(binary));
  const { model, tokenizer } = await loadModel(path, /** @type {any} */ (precision));
  const held = tw.memory().cpu.bytes / 1e6;
  const prompt = tokenizer.encodeChat([{ role: 'user', content: 'What is the capital of France?' }]);
  const choose = (/** @type {tw.Tensor} */ logits) => sample(logits, { temperature: 0.2, topK: 40, topP: 0.9 });
  const tokens = [];
  for await (const token of new Decoder(model).generate(prompt, choose)) if (tokens.push(token) === TOKENS) break;
  let text = '';
  for await (const piece of tokenizer.decodeStream(tokens)) text += piece;
  console.log(JSON.stringify({ peak: (1024 * process.resourceUsage().maxRSS) / 1e6, held, text }));
}
