import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import sharp from 'sharp';
import * as tw from 'tensorweft';
import { saveSafetensors } from 'tensorweft/io';
import { loadPhoto } from '../../examples/classify/photo.js';
import { ResNet18 } from '../../examples/classify/resnet.js';
import { launchChromium } from '../../scripts/lib/browser.js';
import { serve } from '../../scripts/lib/server.js';
import { buildModel, floats } from '../support/onnx-builder.js';

const folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
const at = (name) => join(folder, name);
const MARKUP = '<b>x</b>';
let browser;
let hub;
let likeliest;

// The hub is stood in for by a server with a ResNet-18 of random weights.
beforeAll(async () => {
  const build = `(await import('./scripts/lib/demo.js')).buildDemo(${JSON.stringify(at('site'))})`;
  execFileSync(process.execPath, ['--input-type=module', '--eval', build]);

  await tw.init({ threads: 1 });
  const net = new ResNet18().eval();
  await saveSafetensors(net.stateDict(), at('model.safetensors'));
  writeFileSync(at('config.json'), JSON.stringify({ id2label: Array.from({ length: 1000 }, (_, i) => `class ${i}`) }));
  await sharp({ create: { width: 320, height: 240, channels: 3, background: '#c72' } }).toFile(at('photo.png'));
  likeliest = `class ${net
    .forward(await loadPhoto(at('photo.png')))
    .argmax()
    .item()}`;

  const model = {
    inputs: { [MARKUP]: ['float32', 'batch', 2] },
    weights: { w: floats([1, 2, 3, 4, 5, 6], [2, 3]) },
    nodes: [['MatMul', `${MARKUP} w`, 'y']],
    outputs: ['y'],
  };
  writeFileSync(at('model.onnx'), buildModel(model));
  hub = await serve({ files: { '/hub/': folder }, headers: { 'Access-Control-Allow-Origin': '*' } });
  browser = await launchChromium();
});
afterAll(async () => {
  await browser.close();
  hub.close();
  rmSync(folder, { recursive: true });
});

describe.each([
  ['with threads, on a desktop', true, 1200],
  ['without threads, on a phone', false, 360],
])('%s', (_name, isolated, width) => {
  let page;
  let site;
  let hubIsUp = true;
  const crashes = [];

  beforeAll(async () => {
    site = await serve({ isolated, files: { '/some/folder/': at('site') } });
    const context = await browser.newContext({ viewport: { width, height: 800 }, permissions: ['camera'] });
    await context.route('https://huggingface.co/**', (route) => {
      const location = `${hub.url}hub/${route.request().url().split('/').at(-1)}`;
      const headers = { location, 'Access-Control-Allow-Origin': '*' };
      return hubIsUp ? route.fulfill({ status: 302, headers }) : route.abort();
    });
    page = await context.newPage();
    page.setDefaultTimeout(150_000);
    page.on('pageerror', (error) => crashes.push(error.message));
    await page.goto(`${site.url}some/folder/index.html`);
    await page.waitForSelector('#playground:not([inert])');
  });
  afterEach(() => expect(crashes).toEqual([]));
  afterAll(async () => {
    await page.context().close();
    site.close();
  });

  const text = (selector) => page.locator(selector).first().textContent();
  const waitForText = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
  const settled = (panel) => page.waitForSelector(`${panel}[aria-busy=false]`);
  const choose = (device) => page.click(`#device label:has-text("${device}")`);
  const evaluate = async (source) => {
    await page.fill('#playground input', source);
    await page.press('#playground input', 'Enter');
  };

  test('says how it runs', async () => {
    const threads = isolated
      ? /-threads\.wasm on \d+ threads/
      : /on 1 thread, because the page is not cross-origin isolated/;
    expect(await text('#runtime')).toMatch(threads);
  });

  test('trains, and then reads a drawn digit', async () => {
    // A software GPU is slow, so only one of the pages takes its first steps there.
    await choose(isolated ? 'WebGL' : 'CPU');
    await page.click('#digits .train');
    await waitForText('#digits .timings', 'ms');
    await choose('CPU');
    await waitForText('#digits .train', 'Train again');
    expect(Number(/([\d.]+)% right/.exec(await text('#digits .status'))[1])).toBeGreaterThan(94);
    expect((await page.getAttribute('#digits .smooth', 'points')).split(' ')).toHaveLength(500);
    expect(await text('#digits .timings')).toMatch(isolated ? /^CPU [\d.]+ msWebGL [\d.]+ ms$/ : /^CPU [\d.]+ ms$/);

    // A small seven, off centre.
    await page.locator('#digits canvas').hover({ position: { x: 30, y: 40 } });
    const { x, y } = await page.locator('#digits canvas').boundingBox();
    await page.mouse.down();
    await page.mouse.move(x + 120, y + 40);
    await page.mouse.move(x + 70, y + 170);
    await page.mouse.up();
    await waitForText('#digits .guess', 'It reads');
    expect(await text('#digits .guess')).toBe('It reads 7.');
  });

  test('shows the result of an expression, its GLSL and its errors', async () => {
    await evaluate('y.at(0).mul(2).tanh().mul(0).add(7)');
    await waitForText('#playground .result', 'tensor([7., 7., 7., 7.])');
    expect(await text('#playground .shaders')).toMatch(/#version 300 es.*op_tanh\(/s);
    await choose('WebGL');
    await waitForText('#playground .result', "device='webgl'");
    await choose('CPU');
    await evaluate('x.matmul(y)');
    await waitForText('#playground .error', 'matmul: ');
  });

  test('stays responsive during an endless loop, and can stop it', async () => {
    await evaluate('for (;;) tw.scope(() => void x.add(y))');
    await page.click('#playground .stop');
    await waitForText('#playground .error', 'Stopped.');
    await evaluate(JSON.stringify(MARKUP));
    await waitForText('#playground .result', MARKUP);
  });

  test("shows a dropped ONNX model's inputs, outputs and profile, and refuses another file", async () => {
    await page.setInputFiles('#onnx [type=file]', at('config.json'));
    await waitForText('#onnx .error', 'loadOnnx: ');

    const dataTransfer = await page.evaluateHandle(`(async () => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([await (await fetch('${hub.url}hub/model.onnx')).blob()], 'model.onnx'));
      return transfer;
    })()`);
    await page.dispatchEvent('#onnx .drop', 'drop', { dataTransfer });
    await waitForText('#onnx .outputs', '1, 3');
    expect(await text('#onnx .inputs tbody')).toBe(`${MARKUP}float32 [batch, 2]`);
    expect(await text('#onnx .bars')).toMatch(/gemm.* × 1/i);

    await page.fill('#onnx .inputs input', '5, 2');
    await page.click('#onnx button');
    await waitForText('#onnx .outputs', '5, 3');
  });

  test('classifies a photo and the webcam, with progress, after a download that failed', async () => {
    await page.setInputFiles('#photo [type=file]', at('model.onnx'));
    await waitForText('#photo .error', 'cannot read model.onnx as a photo');
    hubIsUp = false;
    await page.setInputFiles('#photo [type=file]', at('photo.png'));
    await waitForText('#photo .error', 'Could not download');

    hubIsUp = true;
    await page.evaluate(`new MutationObserver((changes) => {
      globalThis.progress ??= changes[0].addedNodes[0]?.textContent;
    }).observe(document.querySelector('#photo .status'), { childList: true })`);
    await page.setInputFiles('#photo [type=file]', at('photo.png'));
    expect(await text('#photo .bars span')).toBe(likeliest);
    expect(await page.evaluate('progress')).toMatch(/^Downloaded \d+ of 47 MB$/);

    await page.evaluate("document.querySelector('#photo .bars').replaceChildren()");
    await page.click('#photo .webcam');
    expect(await text('#photo .bars span')).toMatch(/^class \d+$/);
    await page.click('#photo .webcam');
    await settled('#photo');
    expect(await text('#photo .error')).toBe('');
  });

  test('fits its window', async () => {
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
  });
});
