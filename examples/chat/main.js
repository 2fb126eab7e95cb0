// Chats with a language model. Replies go to standard output, and everything else to standard error.
import './small-heap.js';
import { createInterface } from 'node:readline';
import * as tw from 'tensorweft';
import { chooseDevice } from '../lib/device.js';
import { withProgressBar } from '../lib/progress.js';
import { Conversation } from './conversation.js';
import { downloadDefaultModel, loadModel } from './load.js';
import { parseOptions, USAGE } from './options.js';

/**
 * Prints the reply to a message as it is made, and then its speed.
 * @param {Conversation} conversation
 * @param {string} message
 * @param {AbortSignal} [signal]
 */
async function answer(conversation, message, signal) {
  const reply = await conversation.reply(message, (text) => process.stdout.write(text), signal);
  const { tokens, isComplete, promptTokens, cachedTokens, prefillMs, decodingMs } = reply;
  /** @type {(count: number, ms: number) => string} */
  const rate = (count, ms) => (count > 0 ? ` at ${((1000 * count) / ms).toFixed(1)} tokens/s` : '');
  const read = promptTokens - cachedTokens;
  console.log();
  console.error(
    `[reply: ${tokens.length} tokens${rate(tokens.length - 1, decodingMs)}${isComplete ? '' : ', cut short'}; ` +
      `prompt: ${read} tokens${rate(read, prefillMs)}, ${cachedTokens} more from the cache]`,
  );
}

/**
 * Answers each line of standard input.
 * @param {Conversation} conversation
 */
async function converse(conversation) {
  const terminal = Boolean(process.stdin.isTTY);
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal, prompt: '\n> ' });
  /** @type {AbortController | undefined} */
  let replying;
  let isOpen = true;
  lines.on('SIGINT', () => (replying ? replying.abort() : lines.close()));
  lines.on('close', () => {
    isOpen = false;
  });
  if (terminal) {
    console.error('Type a message. Ctrl-C stops a reply, /clear starts afresh, and Ctrl-D leaves.');
    lines.prompt();
  }
  for await (const line of lines) {
    const message = line.trim();
    replying = new AbortController();
    try {
      if (message === '/clear') conversation.clear();
      else if (message) await answer(conversation, message, replying.signal);
    } catch (error) {
      // Someone at a keyboard can try a shorter message, or /clear.
      if (!terminal) throw error;
      console.error(/** @type {Error} */ (error).message);
    }
    replying = undefined;
    if (terminal && isOpen) lines.prompt();
  }
}

async function main() {
  const { message, help, model, device, precision, seed, threads, settings } = parseOptions(process.argv.slice(2));
  if (help) return console.log(USAGE);

  const path = model ?? (await downloadDefaultModel());
  await tw.init({ threads });
  const loaded = await withProgressBar('Loading', (onProgress) => loadModel(path, precision, onProgress));
  console.error(`The weights take ${Math.round(tw.memory().cpu.bytes / 1e6)} MB.`);
  loaded.model.to(await chooseDevice(device));
  if (!loaded.tokenizer.hasTemplate) console.error('This model has no chat template, so it will continue your text.');

  tw.manualSeed(seed ?? Date.now());
  const conversation = new Conversation(loaded, settings);
  await (message === undefined ? converse(conversation) : answer(conversation, message));
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
