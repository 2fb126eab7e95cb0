// Finds the passages of a text file that are nearest in meaning to a question, with MiniLM.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import * as tw from 'tensorweft';
import { chooseDevice } from '../lib/device.js';
import { loadEmbedder } from '../lib/embedder.js';
import { readPassages } from './passages.js';

const USAGE = 'Usage: npm run search -- notes.txt "a question" [--top 3] [--model folder] [--device cpu|webgpu]';
const BATCH = 16;

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { top: { type: 'string', default: '3' }, model: { type: 'string' }, device: { type: 'string' } },
  });
  const [[path, ...words], top, folder] = [positionals, Number(values.top), values.model];
  const question = words.join(' ').trim();
  if (!question || !Number.isInteger(top) || top < 1) throw new Error(USAGE);

  // Sort by length, so that the texts in a batch need little padding.
  const passages = (await readPassages(path)).sort((a, b) => a.text.length - b.text.length);
  if (passages.length === 0) throw new Error(`${path} has no text.`);
  await tw.init();
  const device = await chooseDevice(values.device);
  const embed = await loadEmbedder(folder ? (name) => join(folder, name) : undefined, device);

  const query = embed([question]).select(0, 0);
  const scores = [];
  for (let start = 0; start < passages.length; start += BATCH) {
    const texts = passages.slice(start, start + BATCH).map(({ text }) => text);
    scores.push(tw.scope(() => embed(texts).mv(query)));
    if (process.stderr.isTTY) process.stderr.write(`Read ${start + texts.length} of ${passages.length} passages\r`);
  }
  if (process.stderr.isTTY) process.stderr.clearLine(0);

  const best = tw.cat(scores).to('cpu').topk(Math.min(top, passages.length));
  for (const [rank, index] of /** @type {number[]} */ (best.indices.tolist()).entries()) {
    const { line, text } = passages[index];
    console.log(`${best.values.at(rank).item().toFixed(2)}  line ${line}: ${text}`);
  }
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
