// The demo page with the published models, and with all of its check's cases on the software GPUs.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as tw from 'tensorweft';
import { Conversation } from '../../examples/chat/conversation.js';
import { downloadDefaultModel, loadModel } from '../../examples/chat/load.js';
import { launchChromium } from '../../scripts/lib/browser.js';
import { serve } from '../../scripts/lib/server.js';
import { cache } from '../../scripts/lib/shell.js';
import { startHub, visit } from '../support/demo-page.js';

const TIMEOUT_MS = 1_200_000;
const GGUF = 'test/fixtures/chat/llama3.gguf';
const folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
let browser;
let hub;
let site;
let visitor;

beforeAll(async () => {
  const build = `(await import('./scripts/lib/demo.js')).buildDemo(${JSON.stringify(folder)})`;
  execFileSync(process.execPath, ['--input-type=module', '--eval', build]);
  await downloadDefaultModel();
  hub = await startHub(join(cache, 'models'));
  site = await serve({ files: { '/demo/': folder } });
  browser = await launchChromium(false, true);
}, TIMEOUT_MS);
beforeEach(async () => {
  visitor = await visit(browser, `${site.url}demo/index.html`, hub);
  visitor.page.setDefaultTimeout(TIMEOUT_MS);
});
afterEach(async () => {
  await visitor.page.context().close();
  expect(visitor.mishaps).toEqual([]);
});
afterAll(async () => {
  await browser.close();
  for (const server of [hub, site]) server.close();
  rmSync(folder, { recursive: true });
});

test(
  'starts on the CPU where WebGPU is emulated, and trains on WebGPU when asked',
  async () => {
    const { page, choose, waitForText, text } = visitor;
    expect(await page.inputValue('#device :checked')).toBe('cpu');
    await choose('WebGPU');
    await page.click('.train');
    await waitForText('#digits .message', 'Step 2 of');
    expect(await text('#digits .timings')).toMatch(/^WebGPU [\d.]+ ms$/);
  },
  TIMEOUT_MS,
);

test(
  'SmolLM2 answers a question in 4 bits',
  async () => {
    const { page, outcome, text } = visitor;
    await page.click('#chat .default');
    expect(await outcome('#chat')).toBe('idle: SmolLM2 is ready, in 84 MB.');
    await page.fill('.temperature', '0');
    await page.fill('.question', 'What is the capital of France?');
    await page.press('.question', 'Enter');
    await outcome('#chat');
    expect(await text('.assistant')).toContain('Paris');
  },
  TIMEOUT_MS,
);

test(
  "all of the check's cases pass on every device",
  async () => {
    const { page, outcome, text } = visitor;
    await page.click('#check .start');
    await outcome('#check');
    expect((await text('.findings')).match(/^(.*passed|\s*(FAILED|INTERRUPTED)).*/gm)).toEqual(
      ['CPU', 'WebGL', 'WebGPU'].map((name) => `${name}: 300 passed, 0 failed`),
    );
  },
  TIMEOUT_MS,
);

test.each(['WebGL', 'WebGPU'])(
  "a tiny model's reply on %s starts as on the CPU",
  async (device) => {
    const { page, choose, outcome, waitForText, text } = visitor;
    // A GPU does not round its activations, so it computes as the CPU does in float32.
    await tw.init({ threads: 1 });
    const pieces = [];
    const conversation = new Conversation(await loadModel(GGUF, 'float32'), { temperature: 0, maxTokens: 16 });
    await conversation.reply('The loom', (piece) => pieces.push(piece));
    const expected = pieces.slice(0, -1).join('');
    expect(expected.length).toBeGreaterThan(8);

    await page.setInputFiles('#chat [type=file]', GGUF);
    await outcome('#chat');
    await choose(device);
    await page.fill('.temperature', '0');
    await page.fill('.question', 'The loom');
    await page.press('.question', 'Enter');
    await waitForText('.speed', new RegExp(`^([2-9]\\d|\\d{3}) tokens.* on ${device}`));
    expect((await text('.assistant')).slice(0, expected.length)).toBe(expected);
  },
  TIMEOUT_MS,
);
