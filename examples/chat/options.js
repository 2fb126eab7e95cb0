import { parseArgs } from 'node:util';
import { PRECISIONS } from './precision.js';

export const USAGE = `Usage: npm run chat -- ["One message"] [options]

  --model path      A folder as transformers saves it, or a GGUF file. By default, SmolLM2-135M-Instruct.
  --precision name  ${PRECISIONS.join(', ')}. The default, auto, keeps the weights as they are stored.
  --device name     cpu or webgpu. By default, webgpu if there is a GPU.
  --system text     The system message.
  --tokens n        The most tokens in a reply (512).
  --temperature t   Higher is more random (0.6).
  --top-k n         Draw from the n likeliest tokens (40), or from all with 0.
  --top-p p         Draw from the likeliest tokens whose probabilities add up to p (0.9).
  --seed n          Makes the draws repeatable.
  --greedy          Always take the likeliest token.
  --threads n       The number of threads.`;

/** @type {Record<string, [description: string, test: (value: number) => boolean]>} */
const NUMBERS = {
  tokens: ['a positive integer', (value) => Number.isSafeInteger(value) && value > 0],
  threads: ['a positive integer', (value) => Number.isSafeInteger(value) && value > 0],
  'top-k': ['an integer from 0', (value) => Number.isSafeInteger(value) && value >= 0],
  seed: ['an integer from 0', (value) => Number.isSafeInteger(value) && value >= 0],
  temperature: ['a number from 0', (value) => Number.isFinite(value) && value >= 0],
  'top-p': ['a number above 0 and at most 1', (value) => value > 0 && value <= 1],
};

/** @param {string[]} args */
export function parseOptions(args) {
  const [text, flag] = /** @type {const} */ ([{ type: 'string' }, { type: 'boolean' }]);
  const numbers = Object.fromEntries(Object.keys(NUMBERS).map((name) => [name, text]));
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { ...numbers, model: text, device: text, precision: text, system: text, greedy: flag, help: flag },
  });

  /** @param {string} name */
  function number(name) {
    const [given, [description, test]] = [Reflect.get(values, name), NUMBERS[name]];
    if (given === undefined) return undefined;
    if (!given.trim() || !test(Number(given))) throw new Error(`--${name} takes ${description}, not "${given}".`);
    return Number(given);
  }

  const precision = PRECISIONS.find((name) => name === (values.precision ?? 'auto'));
  if (!precision) throw new Error(`--precision takes one of ${PRECISIONS.join(', ')}, not "${values.precision}".`);
  const message = positionals.length > 0 ? positionals.join(' ') : undefined;
  if (message?.trim() === '') throw new Error('The message is empty.');
  const temperature = number('temperature') ?? 0.6;
  return {
    message,
    precision,
    help: values.help,
    model: values.model,
    device: values.device,
    seed: number('seed'),
    threads: number('threads'),
    settings: {
      system: values.system,
      maxTokens: number('tokens') ?? 512,
      temperature: values.greedy ? 0 : temperature,
      topK: number('top-k') ?? 40,
      topP: number('top-p') ?? 0.9,
    },
  };
}
