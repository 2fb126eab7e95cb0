// The chat example on tiny models, against what transformers made of them (test/oracle/tiny_llamas.py).
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as tw from 'tensorweft';
import { loadSafetensors, saveSafetensors } from 'tensorweft/io';
import { Conversation } from '../../examples/chat/conversation.js';
import { Decoder } from '../../examples/chat/decoder.js';
import { loadModel } from '../../examples/chat/load.js';
import { parseOptions } from '../../examples/chat/options.js';
import { sample } from '../../examples/chat/sampling.js';

const fixture = (name) => join('test/fixtures/chat', name);
const records = readFileSync(fixture('replies.jsonl'), 'utf8').trim().split('\n').map(JSON.parse);
const turnsOf = (file) => records.find(({ name }) => name === file.replace('.gguf', '')).turns;
const GREEDY = { temperature: 0, maxTokens: 24 };
const scratch = mkdtempSync(join(tmpdir(), 'tensorweft-'));

beforeAll(() => tw.init({ threads: 1 }));
afterAll(() => rmSync(scratch, { recursive: true }));

/** A copy of a model's folder. A change is a file's new text, keys to merge into its JSON, or null to delete it. */
function changed(name, changes) {
  const folder = mkdtempSync(join(scratch, name));
  cpSync(fixture(name), folder, { recursive: true });
  for (const [file, change] of Object.entries(changes)) {
    const path = join(folder, file);
    if (change === null) rmSync(path);
    else if (typeof change === 'string') writeFileSync(path, change);
    else writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...change }));
  }
  return folder;
}

async function firstReply(path, settings = GREEDY, message = turnsOf('llama3')[0].message) {
  let text = '';
  const reply = await new Conversation(await loadModel(path, 'auto'), settings).reply(message, (piece) => {
    text += piece;
  });
  return { ...reply, text };
}

const firstLogitsError = (decoder, { prompt, firstLogits }) =>
  tw.scope(() =>
    decoder.predict(prompt).narrow(0, 0, firstLogits.length).sub(tw.tensor(firstLogits)).abs().max().item(),
  );

describe('against transformers', () => {
  test.each([
    ...records.map(({ name }) => [name, 'auto']),
    ['llama3', 'float32'],
    ['mistral', '16'],
    ['llama2.gguf', 'auto'],
    ['llama3.gguf', '16'],
    ['qwen3.gguf', 'float32'],
  ])('%s at precision %s has the same prompts, logits and greedy tokens', async (name, precision) => {
    const { model, tokenizer } = await loadModel(fixture(name), precision);
    const [decoder, messages] = [new Decoder(model), []];
    for (const turn of turnsOf(name)) {
      messages.push({ role: 'user', content: turn.message });
      expect(tokenizer.encodeChat(messages)).toEqual(turn.prompt);
      expect(firstLogitsError(decoder, turn)).toBeLessThan(1e-4);
      const tokens = [];
      for await (const token of decoder.generate(turn.prompt, (logits) => logits.argmax())) {
        if (tokens.push(token) === turn.tokens.length) break;
      }
      expect(tokens).toEqual(turn.tokens);
      messages.push({ role: 'assistant', content: turn.text });
    }
  });

  // Four bits hold these weights exactly, so the error is that of rounding activations to 8 bits. Logits reach about 4.
  test.each([
    ['llama3', '8', 8],
    ['qwen2', '4', 4],
    ['llama3.gguf', 'auto', 4],
    ['qwen3.gguf', '8', 8],
    ['llama2.gguf', '4', 4],
  ])('%s at precision %s has %i-bit weights, and nearly the same logits', async (name, precision, bits) => {
    const { model } = await loadModel(fixture(name), precision);
    expect([model.embed_tokens.weight.bits, [...model.layers][0].mlp.down_proj.weight.bits]).toEqual([bits, bits]);
    expect(firstLogitsError(new Decoder(model), turnsOf(name)[0])).toBeLessThan(0.15);
  });

  test('a folder as transformers 4 and a Windows editor leave it gives the same reply', async () => {
    const { rope_parameters, ...config } = JSON.parse(readFileSync(fixture('llama3/config.json'), 'utf8'));
    const { rope_theta, ...rope_scaling } = rope_parameters;
    const template = readFileSync(fixture('llama3/chat_template.jinja'), 'utf8').replaceAll('\n', '\r\n');
    const folder = changed('llama3', {
      'config.json': `\ufeff${JSON.stringify({ ...config, rope_theta, rope_scaling, head_dim: undefined })}`,
      'tokenizer_config.json': {
        chat_template: [{ name: 'default', template }],
        bos_token: { content: '<|begin_of_text|>' },
      },
      'chat_template.jinja': null,
      'generation_config.json': null,
    });
    const { tokens, text } = turnsOf('llama3')[0];
    expect(await firstReply(folder)).toMatchObject({ tokens, text });
  });

  test('redundant tensors are skipped, and a missing one is named', async () => {
    const folder = changed('qwen2', {});
    const path = join(folder, 'model.safetensors');
    const state = await loadSafetensors(path);
    const redundant = { 'lm_head.weight': state['model.embed_tokens.weight'], 'model.rotary_emb.inv_freq': tw.ones(4) };
    await saveSafetensors({ ...state, ...redundant }, path);
    expect((await firstReply(folder)).tokens).toEqual(turnsOf('qwen2')[0].tokens);
    await saveSafetensors(redundant, path);
    await expect(loadModel(folder, 'auto')).rejects.toThrow('model.embed_tokens.weight');
  });
});

describe('a conversation', () => {
  const [first] = turnsOf('llama3');

  test('reads only what is new in each turn, and frees what it made', async () => {
    const loaded = await loadModel(fixture('llama3'), 'auto');
    const before = tw.memory().cpu.tensors;
    const conversation = new Conversation(loaded, GREEDY);
    const replies = [];
    for (const { message } of turnsOf('llama3')) replies.push(await conversation.reply(message, () => {}));
    expect(replies.map(({ tokens }) => tokens)).toEqual(turnsOf('llama3').map(({ tokens }) => tokens));
    expect(replies[0].cachedTokens).toBe(0);
    expect(replies[2].cachedTokens).toBeGreaterThanOrEqual(replies[1].promptTokens);
    conversation.dispose();
    expect(tw.memory().cpu.tensors).toBeLessThanOrEqual(before);
  });

  test('ends a reply at any of the stop tokens', async () => {
    const folder = changed('llama3', { 'generation_config.json': { eos_token_id: [2, first.tokens[5]] } });
    expect(await firstReply(folder)).toMatchObject({ tokens: first.tokens.slice(0, 6), isComplete: true });
  });

  test('ends a reply when the context is full, and survives a message that does not fit', async () => {
    const folder = changed('llama3', { 'config.json': { max_position_embeddings: first.prompt.length + 3 } });
    const conversation = new Conversation(await loadModel(folder, 'auto'), GREEDY);
    await expect(conversation.reply(first.message.repeat(2), () => {})).rejects.toThrow('context holds only 132');
    const reply = await conversation.reply(first.message, () => {});
    expect(reply).toMatchObject({ tokens: first.tokens.slice(0, 3), isComplete: false });
  });

  test('ends a reply when it is aborted', async () => {
    const conversation = new Conversation(await loadModel(fixture('llama2'), 'auto'), GREEDY);
    const controller = new AbortController();
    const { tokens } = await conversation.reply(first.message, () => controller.abort(), controller.signal);
    expect(tokens).toEqual(turnsOf('llama2')[0].tokens.slice(0, 1));
  });

  test('with no template, continues the text', async () => {
    const { tokenizer } = await loadModel(changed('llama2', { 'chat_template.jinja': null }), 'auto');
    expect(tokenizer.encodeChat([{ role: 'user', content: 'The loom' }])).toEqual([1, ...tokenizer.encode('The loom')]);
  });

  test.each(['llama3', 'llama2', 'llama3.gguf', 'llama2.gguf'])(
    '%s streams whole characters, with their spaces',
    async (name) => {
      const { tokenizer } = await loadModel(fixture(name), 'auto');
      const [text, pieces] = ['The loom in 東京  wove 🧶 by the window', []];
      for await (const piece of tokenizer.decodeStream(tokenizer.encode(text))) pieces.push(piece);
      expect(pieces.join('')).toBe(text);
      expect(pieces).toEqual(expect.arrayContaining(['東', '京', '🧶']));
    },
  );
});

test.each([
  [{ temperature: 1, topK: 0, topP: 1 }, [0.1, 0.4, 0.2, 0.3]],
  [{ temperature: 0.5, topK: 9, topP: 1 }, [1 / 30, 16 / 30, 4 / 30, 9 / 30]],
  [{ temperature: 1, topK: 2, topP: 1 }, [0, 4 / 7, 0, 3 / 7]],
  [{ temperature: 1, topK: 0, topP: 0.75 }, [0, 4 / 9, 2 / 9, 3 / 9]],
  [{ temperature: 1, topK: 3, topP: 0.75 }, [0, 4 / 7, 0, 3 / 7]],
  [{ temperature: 1e-50, topK: 0, topP: 1 }, [0, 1, 0, 0]],
  [{ temperature: 0, topK: 0, topP: 1 }, [0, 1, 0, 0]],
])('sampling with %j', (sampling, expected) => {
  const [draws, counts] = [1000, [0, 0, 0, 0]];
  tw.manualSeed(1);
  for (let i = 0; i < draws; i++) counts[tw.scope(() => sample(tw.tensor([1, 4, 2, 3]).log(), sampling).item())]++;
  for (const [token, p] of expected.entries()) {
    expect(Math.abs(counts[token] - draws * p)).toBeLessThanOrEqual(4 * Math.sqrt(draws * p * (1 - p)));
  }
});

describe('errors', () => {
  test.each([
    [{ 'config.json': { model_type: 'gpt2' } }, 'model_type "gpt2" is not supported'],
    [{ 'config.json': { hidden_act: 'gelu' } }, 'hidden_act "gelu" is not supported'],
    [{ 'config.json': { rope_scaling: { type: 'yarn' } } }, 'RoPE scaling of type "yarn" is not supported'],
    [{ 'config.json': { rope_scaling: { rope_type: 'llama3' } } }, 'needs a positive factor'],
    [{ 'config.json': { quantization_config: { bits: 4 } } }, 'quantization_config in config.json is not supported'],
    [{ 'config.json': { hidden_size: '32' } }, 'hidden_size in config.json must be a positive integer'],
    [{ 'config.json': { intermediate_size: 96 } }, 'has shape [64, 32], but must have [96, 32]'],
    [{ 'config.json': '{' }, 'config.json is not JSON'],
    [{ 'tokenizer.json': null }, 'has no tokenizer.json'],
    [{ 'model.safetensors': null }, 'has neither model.safetensors'],
  ])('a folder with %j', async (changes, message) => {
    await expect(loadModel(changed('qwen2', changes), 'auto')).rejects.toThrow(message);
  });

  test.each([
    ['qwen3', 'gemma', 'architecture "gemma" is not supported'],
    ['gpt2', 'bert', 'tokenizer "bert" is not supported'],
    ['qwen2', 'bloom', 'pre-tokenizer "bloom" is not supported'],
    ['block_count', 'block_total', 'no number for qwen3.block_count'],
  ])('a GGUF file with %s changed to %s', async (from, to, message) => {
    const path = join(scratch, `${to}.gguf`);
    writeFileSync(path, readFileSync(fixture('qwen3.gguf'), 'latin1').replace(from, to), 'latin1');
    await expect(loadModel(path, 'auto')).rejects.toThrow(message);
  });

  test.each(['--precision=3', '--tokens=0', '--top-p=0', '--top-k=1.5', '--temperature=-1', '--seed='])(
    '%s',
    (option) => {
      expect(() => parseOptions([option])).toThrow(`${option.split('=')[0]} takes`);
    },
  );
});

describe('the command', () => {
  const chat = (args, input) =>
    spawnSync(process.execPath, ['examples/chat/main.js', '--threads', '1', '--tokens', '24', ...args], {
      input,
      encoding: 'utf8',
    });
  const [first, , third] = turnsOf('llama3');

  test('answers each line of its input, and /clear starts afresh', () => {
    const input = [first.message, '', '/clear', third.message.repeat(3)].join('\r\n');
    const { status, stdout, stderr } = chat(['--model', fixture('llama3'), '--greedy'], input);
    expect([status, stdout]).toEqual([0, `${first.text}\n`.repeat(2)]);
    expect(stderr).toMatch(/reply: 24 tokens at [\d.]+ tokens\/s.*128 more from the cache/);
  });

  test('a seed decides the reply to one message', () => {
    const [a, b, c] = ['1', '1', '2'].map(
      (seed) => chat(['--model', fixture('llama3.gguf'), '--seed', seed, 'Hi']).stdout,
    );
    expect(b).toBe(a);
    expect(c).not.toBe(a);
  });

  test('a missing model is one line and a failure', () => {
    const path = join(scratch, 'absent');
    expect(chat(['--model', path, 'Hi'])).toMatchObject({
      status: 1,
      stderr: `There is no folder or file at ${path}.\n`,
    });
  });
});
