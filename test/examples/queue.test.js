import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { near } from '../support/devices.js';
import { buildModel, floats } from '../support/onnx-builder.js';

const WORDS = ['north', 'east', 'south', 'west'];
const DIRECTIONS = [0, 1, 1, 0, 0, -1, -1, 0];
const folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
const [input, out, model] = ['input.txt', 'out.jsonl', 'model'].map((name) => join(folder, name));
const command = (...args) => ['examples/queue/main.js', '--model', model, '--out', out, ...args];

// A model with MiniLM's interface, whose embedding of a text is the direction that its words add up to.
beforeAll(() => {
  const ids = ['int64', 'batch', 'length'];
  const onnx = buildModel({
    inputs: { input_ids: ids, attention_mask: ids, token_type_ids: ids },
    weights: { table: floats([...DIRECTIONS, 0, 0], [5, 2]) },
    nodes: [['Gather', 'table input_ids', 'last_hidden_state']],
    outputs: ['last_hidden_state'],
  });
  const vocab = Object.fromEntries([...WORDS, '[UNK]'].map((word, id) => [word, id]));
  const tokenizer = {
    model: { type: 'WordPiece', vocab, unk_token: '[UNK]', continuing_subword_prefix: '##' },
    pre_tokenizer: { type: 'BertPreTokenizer' },
    added_tokens: [],
    normalizer: null,
    post_processor: null,
    decoder: null,
  };
  mkdirSync(join(model, 'onnx'), { recursive: true });
  writeFileSync(join(model, 'onnx', 'model.onnx'), onnx);
  writeFileSync(join(model, 'tokenizer.json'), JSON.stringify(tokenizer));
  writeFileSync(join(model, 'tokenizer_config.json'), '{}');
});
afterAll(() => rmSync(folder, { recursive: true }));

test('with a worker killed midway, every result still appears exactly once', async () => {
  const expected = Array.from({ length: 16_001 }, (_, index) => {
    const [north, east] = [1 + (index % 7), index % 5];
    const length = Math.hypot(north, east);
    const text = `${'north '.repeat(north)}${'east '.repeat(east)}${index}`;
    return { line: index + 1, text, embedding: near([east / length, north / length]) };
  });
  writeFileSync(input, expected.map(({ text }) => `${text}\n`).join(''));

  const run = spawn(process.execPath, command(input, '--workers', '2'), {
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: 170_000,
  });
  const ended = once(run, 'exit');
  const said = [];
  let hasKilled = false;
  for await (const line of createInterface(run.stdout)) {
    // A worker takes its next batch as it hands in the last, so while any are waiting it always holds one.
    const [, pid] = /^Worker (\d+) has finished/.exec(line) ?? [];
    if (pid && !hasKilled) hasKilled = process.kill(Number(pid), 'SIGKILL');
    said.push(line);
  }

  expect(await ended).toEqual([0, null]);
  expect(said.join('\n')).toMatch(/was killed by SIGKILL.*back on the queue.*Wrote 16001 embeddings/s);
  const lines = readFileSync(out, 'utf8').trimEnd().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toEqual(expected);
});

test.each([
  [[], /^Usage: /],
  [['missing.txt'], /no such file.*missing.txt/],
  [['README.md', '--workers', '0'], /^--workers must be from 1/],
  [['README.md', '--server', join(folder, 'no-socket')], /^Could not reach the queue's server/],
  [['README.md', '--model', folder], /no such file.*tokenizer.json/],
])('%j is refused in one line, leaving earlier output alone', (args, message) => {
  writeFileSync(out, 'earlier');
  const { status, stderr } = spawnSync(process.execPath, command(...args), { encoding: 'utf8', timeout: 60_000 });
  expect([status, stderr.trim().split('\n')]).toEqual([1, [expect.stringMatching(message)]]);
  expect([readFileSync(out, 'utf8'), readdirSync(folder).filter((name) => name.endsWith('partial'))]).toEqual([
    'earlier',
    [],
  ]);
});
