import { execFileSync } from 'node:child_process';
import * as tw from 'tensorweft';
import { Conversation } from '../../examples/chat/conversation.js';
import { downloadDefaultModel, loadModel } from '../../examples/chat/load.js';
import { pytorch } from '../../scripts/lib/toolchain.js';
import { smolLmGguf } from '../support/chat-models.js';

const COUNT = 100;
const MESSAGES = [
  'Tell me a story about a weaver.',
  'Naïve café owners in 東京 sold 1250 cups ☕. How do I say "thank you" to them in Japanese?',
  'What is the capital of France?',
];

const folder = await downloadDefaultModel();
const chat = (args, input) =>
  execFileSync(process.execPath, ['examples/chat/main.js', '--greedy', ...args], {
    input,
    encoding: 'utf8',
    stdio: 'pipe',
  });
let turns;

beforeAll(async () => {
  await tw.init({ threads: 1 });
  const args = ['-B', 'test/oracle/llama.py', folder, `${COUNT}`, ...MESSAGES];
  turns = JSON.parse(execFileSync(await pytorch(), args, { stdio: 'pipe' }));
}, 900_000);

test.each([
  ['folder', async () => folder],
  ['GGUF file', () => smolLmGguf('BF16')],
])("with 16-bit weights from a %s, the greedy tokens are PyTorch's in float32", async (_, path) => {
  const loaded = await loadModel(await path(), '16');
  const conversation = new Conversation(loaded, { temperature: 0, maxTokens: COUNT });
  for (const { message, prompt, tokens } of turns) {
    expect(await conversation.reply(message, () => {})).toMatchObject({ tokens, promptTokens: prompt.length });
  }
  conversation.dispose();
  loaded.model.dispose();
});

test('by default the command downloads the model, and prints the same replies', () => {
  expect(chat(['--tokens', `${COUNT}`], MESSAGES.join('\n'))).toBe(turns.map(({ text }) => `${text}\n`).join(''));
});

test.each(['8', '4'])('it still answers in %s bits', (precision) => {
  expect(chat(['--precision', precision, '--tokens', '8', MESSAGES[2]])).toMatch(/^The capital of France is Paris/);
});

test("it answers from llama.cpp's mix of quantised types", async () => {
  const path = await smolLmGguf('Q4_K_M');
  expect(chat(['--model', path, '--tokens', '8', MESSAGES[2]])).toMatch(/^The capital of France is Paris/);
});
