// Continues a text with a pretrained DistilGPT2, taking the likeliest token each time.
import { parseArgs } from 'node:util';
import * as tw from 'tensorweft';
import { loadSafetensors } from 'tensorweft/io';
import { GPT2 } from './gpt2.js';
import { downloadConfig, downloadTokenizer, downloadWeights } from './hub.js';

const USAGE = 'Usage: npm run generate -- "Some text to continue" [--tokens 40] [--weights model.safetensors]';
const DEFAULT_PROMPT = 'The best way to learn a new language is';

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { tokens: { type: 'string', default: '40' }, weights: { type: 'string' } },
  });
  const text = positionals.length > 0 ? positionals.join(' ') : DEFAULT_PROMPT;
  const count = Number(values.tokens);
  if (!text || !Number.isInteger(count) || count < 1) throw new Error(USAGE);

  const [config, tokenizer] = [await downloadConfig(), await downloadTokenizer()];
  const prompt = tokenizer.encode(text).ids;
  if (prompt.length + count > config.n_positions) {
    throw new Error(
      `The text has ${prompt.length} tokens, and with ${count} more would pass the model's limit of ${config.n_positions}.`,
    );
  }
  await tw.init();
  const model = GPT2.from(config, await loadSafetensors(values.weights ?? (await downloadWeights())));

  process.stdout.write(text);
  const started = performance.now();
  let made = 0;
  /** @type {number[]} */
  let unshown = [];
  const decode = () => tokenizer.decode(unshown, { clean_up_tokenization_spaces: false });
  for await (const token of model.generate(prompt, count)) {
    made++;
    unshown.push(token);
    // A character may span several tokens.
    if (decode().endsWith('\ufffd')) continue;
    process.stdout.write(decode());
    unshown = [];
  }
  console.log(unshown.length > 0 ? decode() : '');
  console.error(`${made} tokens in ${((performance.now() - started) / 1000).toFixed(1)} s`);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
