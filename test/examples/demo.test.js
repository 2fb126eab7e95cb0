import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import sharp from 'sharp';
import * as tw from 'tensorweft';
import { saveSafetensors } from 'tensorweft/io';
import { Conversation } from '../../examples/chat/conversation.js';
import { DEFAULT_MODEL } from '../../examples/chat/default-model.js';
import { loadModel } from '../../examples/chat/load.js';
import { loadPhoto } from '../../examples/classify/photo.js';
import { ResNet18 } from '../../examples/classify/resnet.js';
import { launchChromium } from '../../scripts/lib/browser.js';
import { serve } from '../../scripts/lib/server.js';
import { startHub, visit } from '../support/demo-page.js';
import { buildModel, floats } from '../support/onnx-builder.js';

const folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
const at = (...names) => join(folder, ...names);
const read = (path) => readFileSync(path, 'utf8');
const MARKUP = '<b>x</b>';
const RESNET = at('hub/timm/resnet18.a1_in1k/model.safetensors');
const SMOLLM = at('hub', DEFAULT_MODEL.repository);
const GGUF = 'test/fixtures/chat/llama3.gguf';
let browser;
let hub;
let likeliest;

function write(path, contents) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, contents);
}

/** The hub has a ResNet-18 of random weights, and a tiny seeded model in place of SmolLM2. */
async function stockHub() {
  const net = new ResNet18().eval();
  write(RESNET, await saveSafetensors(net.stateDict()));
  const id2label = Array.from({ length: 1000 }, (_, i) => `thing ${i}`);
  write(at('hub/microsoft/resnet-50/config.json'), JSON.stringify({ id2label }));
  await sharp({ create: { width: 320, height: 240, channels: 3, background: '#c72' } }).toFile(at('photo.png'));
  likeliest = net
    .forward(await loadPhoto(at('photo.png')))
    .argmax()
    .item();

  cpSync('test/fixtures/chat/qwen2', SMOLLM, { recursive: true });
  const settings = JSON.parse(read(join(SMOLLM, 'tokenizer_config.json')));
  settings.chat_template = read(join(SMOLLM, 'chat_template.jinja'));
  write(join(SMOLLM, 'tokenizer_config.json'), JSON.stringify(settings));
}

function writeOnnxModels() {
  const linear = {
    inputs: { [MARKUP]: ['float32', 'batch', 2] },
    weights: { w: floats([1, 2, 3, 4, 5, 6], [2, 3]) },
    nodes: [['MatMul', `${MARKUP} w`, 'y']],
    outputs: ['y'],
  };
  write(at('linear.onnx'), buildModel(linear));
  const external = { ...linear.weights.w, external: { location: 'weights.bin' } };
  write(at('split.onnx'), buildModel({ ...linear, weights: { w: external } }));
  write(at('weights.bin'), new Float32Array(linear.weights.w.data));
  const inputs = {
    nhwc: ['float32', 'n', 'h', 'w', 3],
    unnamed: ['float32', 'a', 'unk_1', 'unk_2', 3],
    nchw: ['float32', 'a', 3, 'unk_1', 'unk_2'],
    ids: ['int64', 'batch_size', 'sequence_length'],
  };
  const nodes = Object.keys(inputs).map((name) => ['Neg', name, `minus_${name}`]);
  write(at('inputs.onnx'), buildModel({ inputs, nodes, outputs: nodes.map(([, , output]) => output) }));
  const powers = Array.from({ length: 200 }, (_, i) => ['MatMul', `x${i} x0`, `x${i + 1}`]);
  write(at('slow.onnx'), buildModel({ inputs: { x0: ['float32', 2048, 2048] }, nodes: powers, outputs: ['x200'] }));
}

beforeAll(async () => {
  const build = `(await import('./scripts/lib/demo.js')).buildDemo(${JSON.stringify(at('site'))})`;
  execFileSync(process.execPath, ['--input-type=module', '--eval', build]);
  await tw.init({ threads: 1 });
  await stockHub();
  writeOnnxModels();
  hub = await startHub(at('hub'));
  browser = await launchChromium(false, true);
});
afterAll(async () => {
  await browser.close();
  hub.close();
  rmSync(folder, { recursive: true });
});

let page;
let text;
let state;
let ready;
let choose;
let outcome;
let waitForText;

/** Opens the page for the tests of a `describe`, which are the steps of one visit. */
function useVisit({ isolated, width, inWorkers, inPage }) {
  let site;
  let mishaps;
  beforeAll(async () => {
    site = await serve({ isolated, files: { '/some/folder/': at('site') } });
    const visitor = await visit(browser, `${site.url}some/folder/index.html`, hub, { width, inWorkers, inPage });
    ({ page, mishaps, text, state, ready, choose, outcome, waitForText } = visitor);
  });
  afterEach(() => {
    hub.fault = null;
    expect(mishaps.splice(0)).toEqual([]);
  });
  afterAll(async () => {
    await page.context().close();
    site.close();
  });
}

const texts = (selector) => page.locator(selector).allTextContents();
const chosenDevice = () => page.inputValue('#device :checked');
const scrollWidth = () => page.evaluate('document.documentElement.scrollWidth');

async function evaluate(source) {
  await page.fill('.expression', source);
  await page.press('.expression', 'Enter');
}

async function printed(source) {
  await evaluate(source);
  expect(await outcome('#playground')).toMatch(/^idle/);
  return text('.result');
}

async function send(message) {
  await page.fill('.question', message);
  await page.press('.question', 'Enter');
}

/** What the chat example answers in Node.js. */
async function greedyReply(path, precision, message) {
  let reply = '';
  const conversation = new Conversation(await loadModel(path, precision), { temperature: 0, maxTokens: 512 });
  await conversation.reply(message, (piece) => {
    reply += piece;
  });
  return reply;
}

test("the docs are pages, and every link in them and in the demo's leads somewhere", () => {
  const pages = ['index.html', ...readdirSync(at('site/docs')).map((name) => `docs/${name}`)].filter((name) =>
    name.endsWith('.html'),
  );
  const sources = readdirSync('docs').filter((name) => name.endsWith('.md'));
  expect(pages).toEqual(expect.arrayContaining(sources.map((name) => `docs/${name.replace('.md', '.html')}`)));
  const broken = pages.flatMap((name) =>
    [...read(at('site', name)).matchAll(/<(?:a|img|link)\b[^>]* (?:href|src)="([^":#]*)(?:#([^"]*))?"/g)]
      .filter(([, file, id]) => {
        const target = at('site', dirname(name), file || basename(name));
        return !existsSync(target) || (id && id !== 'top' && !read(target).includes(`id="${id}"`));
      })
      .map(([link]) => `${name}: ${link}`),
  );
  expect(broken).toEqual([]);
});

describe('on a desktop, with threads and both GPU devices', () => {
  /** The page avoids a software adapter, which is all that the tests have. */
  function passForHardware() {
    Object.defineProperty(GPUDevice.prototype, 'adapterInfo', { value: { vendor: 'stand-in' } });
  }
  useVisit({ isolated: true, width: 1200, inWorkers: passForHardware });

  test('opens with what it is, how to get it, and a sample that is true', async () => {
    expect(await text('.lead')).toContain('JavaScript library');
    await page.click('#install button');
    const [, url] = /^npm install (http.*\.tgz)$/.exec(await page.evaluate('navigator.clipboard.readText()'));
    const input = Buffer.from(await (await fetch(url)).arrayBuffer());
    expect(String(execFileSync('tar', ['-tz'], { input }))).toContain('package/dist/browser/index.js');

    const sample = await text('#sample');
    const program = sample.replace('{ webgpu: true }', '{ threads: 1 }');
    const output = execFileSync(process.execPath, ['--input-type=module', '--eval', program], { encoding: 'utf8' });
    expect(`// ${output.trim()}`).toBe(sample.split('\n').at(-1));
  });

  test('starts on WebGPU, and keeps the chosen device after Back', async () => {
    expect(await text('#runtime')).toMatch(/on \d+ threads/);
    expect(await chosenDevice()).toBe('webgpu');
    await choose('WebGL');
    await page.click('header >> text=Docs');
    await page.click('nav >> text=Getting started');
    expect(await text('h1')).toBe('Getting started');
    await page.goBack();
    await page.goBack();
    await ready();
    expect(await chosenDevice()).toBe('webgl');
    expect(await printed('x.neg().sum()')).toBe("tensor(-3., device='webgl')");
  });

  describe('the playground', () => {
    test('runs again on each device that is chosen, and shows its shaders', async () => {
      await printed('y.at(0).tanh().mul(0).add(7)');
      expect(await text('.shaders')).toMatch(/lines of GLSL#version 300 es.*op_tanh\(/s);
      await choose('WebGPU');
      await waitForText('.result', "tensor([7., 7., 7., 7.], device='webgpu')");
      expect(await text('.shaders')).toMatch(/lines of WGSL.*@compute.*op_tanh\(/s);
      expect(await text('#playground .timings')).toMatch(/^WebGL [\d.]+ msWebGPU [\d.]+ ms$/);
    });

    test.each([
      ['tw.ones(3).exp()', 'CPU'],
      ['x.tanh().cpu().exp()', 'CPU + WebGPU'],
    ])('times %s as work on %s', async (source, place) => {
      await printed(source);
      expect((await text('#playground .timings')).replace(/ [\d.]+ ms$/, '')).toBe(place);
    });

    test.each([
      ['tw.tensor([0, 1, -1]).div(0).tolist()', '[ NaN, Infinity, -Infinity ]'],
      ['tw.arange(2).toTypedArray()', 'BigInt64Array(2) [ 0n, 1n ]'],
      ['x.shape', '[ 3, 4 ]'],
      ['({ loss: tw.ones(1) })', '{ loss: tensor([1.]) }'],
      ['tw.ones(2).read()', 'Float32Array(2) [ 1, 1 ]'],
      [JSON.stringify(MARKUP), MARKUP],
    ])('prints %s', async (source, expected) => {
      expect(await printed(source)).toBe(expected);
    });

    test.each([
      ['x + y', 'Write x.add(y)'],
      ['x.matmul(y)', 'matmul: shapes [3, 4] and [3, 4]'],
      ['throw null', 'It threw null.'],
    ])('explains why %s fails', async (source, message) => {
      await evaluate(source);
      expect(await outcome('#playground')).toMatch(/^failed/);
      expect(await text('#playground .message')).toContain(message);
    });

    test('keeps running after a double click on Run, and stops an endless loop', async () => {
      await choose('CPU');
      await outcome('#playground');
      await page.fill('.expression', 'for (;;) tw.scope(() => void x.add(y))');
      await page.dblclick('#playground [type=submit]');
      expect(await state('#playground')).toBe('running');
      await page.dblclick('#playground .stop');
      expect(await outcome('#playground')).toBe('idle: Stopped.');
      expect(await printed('1 + 1')).toBe('2');
    });
  });

  describe('the digits', () => {
    const steps = async () => (await page.getAttribute('.smooth', 'points')).split(' ').length;
    const pause = async () => {
      await page.dblclick('#digits .stop');
      expect([await outcome('#digits'), await text('.train')]).toEqual(['idle: Paused.', 'Resume']);
    };

    test('move between devices as they train, and a double click on Pause loses nothing', async () => {
      // A step is slow on a software GPU, and slowest on WebGPU, which test/full has.
      await choose('WebGL');
      await page.dblclick('.train');
      await waitForText('#digits .timings', 'WebGL');
      await choose('CPU');
      await waitForText('#digits .message', /Step \d\d\d/);
      await pause();

      const before = await page.getAttribute('.raw', 'points');
      await page.click('.train');
      const [, accuracy] = /^idle: Step 500 of 500, ([\d.]+)% right/.exec(await outcome('#digits'));
      expect(Number(accuracy)).toBeGreaterThan(94);
      expect((await page.getAttribute('.raw', 'points')).startsWith(before)).toBe(true);
      expect([await steps(), await text('.train')]).toEqual([500, 'Train again']);
    });

    async function guessAfter(draw) {
      await page.click('.clear');
      await waitForText('.guess', 'Draw a digit');
      await draw();
      await waitForText('.guess', 'It reads');
      return text('.guess');
    }

    test('a drawing smaller than two widths of the pen is read', async () => {
      const drawSeven = async () => {
        await page.locator('#digits canvas').hover({ position: { x: 30, y: 40 } });
        const { x, y } = await page.locator('#digits canvas').boundingBox();
        await page.mouse.down();
        await page.mouse.move(x + 47, y + 40);
        await page.mouse.move(x + 37, y + 65);
        await page.mouse.up();
      };
      expect(await guessAfter(drawSeven)).toBe('It reads 7.');
    });

    test('the keyboard shows samples', async () => {
      expect(await guessAfter(() => page.press('.sample', 'Enter'))).toBe('It reads 3.');
      for (const key of '0123456789') {
        expect(await guessAfter(() => page.press('#digits canvas', key))).toBe(`It reads ${key}.`);
      }
    });

    test('an answer for a drawing that was cleared is dropped', async () => {
      await page.evaluate(async () => {
        document.querySelector('.sample').click();
        await new Promise((resolve) => setTimeout(resolve));
        document.querySelector('.clear').click();
      });
      await page.waitForTimeout(300);
      expect(await text('.guess')).toBe('Draw a digit in the square.');
    });

    test('are read during a long ONNX run, which shows that it is working and can be stopped', async () => {
      await page.setInputFiles('#onnx [type=file]', at('slow.onnx'));
      await waitForText('#onnx .message', 'Compiling the model…');
      expect(await guessAfter(() => page.press('#digits canvas', '4'))).toBe('It reads 4.');
      expect([await state('#onnx'), await page.isVisible('#onnx progress')]).toEqual(['running', true]);
      await page.click('#onnx .stop');
      expect([await outcome('#onnx'), await page.isVisible('#onnx progress')]).toEqual(['idle: Stopped.', false]);
    });
  });

  describe('the ONNX panel', () => {
    beforeEach(() => choose('CPU'));

    const open = async (...names) => {
      await page.setInputFiles(
        '#onnx [type=file]',
        names.map((name) => at(name)),
      );
      return outcome('#onnx');
    };

    test("shows a dropped model's inputs, outputs and profile, for the visitor's shapes and devices", async () => {
      const dataTransfer = await page.evaluateHandle(
        (bytes) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([Uint8Array.from(bytes)], 'linear.onnx'));
          return transfer;
        },
        [...readFileSync(at('linear.onnx'))],
      );
      await page.dispatchEvent('#onnx .drop', 'drop', { dataTransfer });
      expect(await outcome('#onnx')).toBe('idle: Profiled linear.onnx.');
      expect(await text('.inputs tbody')).toBe(`${MARKUP}float32 [batch, 2]`);
      expect(await text('#onnx .bars')).toMatch(/gemm.* × 1/i);

      await page.fill('.shape', '5, 9');
      await page.press('.shape', 'Enter');
      expect(await outcome('#onnx')).toMatch(/^failed: The model cannot run on made-up inputs of these shapes/);
      await page.fill('.shape', '5, 2');
      await choose('WebGPU');
      await waitForText('#onnx .timings', 'WebGPU');
      expect(await text('.outputs td:last-child')).toBe('5, 3');
    });

    test('suggests shapes for images in either layout, and for text', async () => {
      expect(await open('inputs.onnx')).toMatch(/^idle/);
      const shapes = await page.locator('.shape').evaluateAll((fields) => fields.map(({ value }) => value));
      expect(shapes).toEqual(['1, 224, 224, 3', '1, 224, 224, 3', '1, 3, 224, 224', '1, 16']);
    });

    test('says plainly what is wrong with a file', async () => {
      expect(await open('photo.png')).toBe('failed: photo.png is not an ONNX model, or its files are damaged.');
      expect(await open('split.onnx')).toBe(
        'failed: split.onnx keeps its weights in weights.bin. Choose both files together.',
      );
      expect(await open('weights.bin', 'split.onnx')).toMatch(/^idle/);
    });
  });

  describe('the chat', () => {
    beforeAll(() => choose('CPU'));

    test('opens a GGUF file and replies as the command does, and refuses another file', async () => {
      await page.setInputFiles('#chat [type=file]', at('photo.png'));
      expect(await outcome('#chat')).toMatch(/^failed: photo.png is not a language model/);
      await page.setInputFiles('#chat [type=file]', GGUF);
      expect(await outcome('#chat')).toMatch(/^idle: llama3.gguf is ready/);
      await page.fill('.temperature', '0');
      await send(MARKUP);
      await outcome('#chat');
      expect(await texts('.log :is(.user, .assistant)')).toEqual([MARKUP, await greedyReply(GGUF, 'auto', MARKUP)]);
      expect(await text('.speed')).toMatch(/^\d+ tokens, [\d.]+ a second on CPU$/);
    });

    test('gives back a message that does not fit', async () => {
      const message = 'loom '.repeat(600).trim();
      await send(message);
      expect(await outcome('#chat')).toMatch(/^failed: That is more text than the model can hold/);
      expect([await page.inputValue('.question'), await texts('.log .user')]).toEqual([message, [MARKUP]]);
    });

    test('streams a reply on WebGPU until Stop', async () => {
      await page.click('#chat .new');
      await outcome('#chat');
      await choose('WebGPU');
      await send(MARKUP);
      await waitForText('.speed', 'a second on WebGPU');
      await page.locator('#chat .stop').last().dblclick();
      expect(await outcome('#chat')).toBe('idle: Stopped.');
      const [part] = await texts('.assistant');
      await page.waitForTimeout(300);
      expect(await texts('.assistant')).toEqual([part]);
    });

    test('says when the GPU is lost, and then loads the model again', async () => {
      await send('The loom');
      await waitForText('#chat .message', 'Replying');
      const loseDevice = () => {
        const { createCommandEncoder } = GPUDevice.prototype;
        GPUDevice.prototype.createCommandEncoder = function () {
          this.destroy();
          return createCommandEncoder.call(this);
        };
      };
      // The threads of the pools never return to their event loops, so they would not answer.
      for (const worker of page.workers()) worker.evaluate(loseDevice).catch(() => {});
      expect(await outcome('#chat')).toMatch(/^failed/);
      await choose('CPU');
      await send(MARKUP);
      await outcome('#chat');
      expect(await texts('.assistant')).toEqual([await greedyReply(GGUF, 'auto', MARKUP)]);
    });
  });

  test('checks each device, and copies a report that names a case that fails', async () => {
    // Software GPUs compile shaders slowly, so they get a few cases, and test/full runs them all.
    const [first, second, third] = JSON.parse(read(at('site/cases.json')));
    third.outputs[0].data[0] = 12345;
    await page.route('**/cases.json', (route) => route.fulfill({ json: [first, second, third] }));
    await page.dblclick('#check .start');
    expect(await outcome('#check')).toMatch(/^idle: Something fails on CPU and WebGL and WebGPU\./);
    await page.click('#check .copy');
    const [heading, ...devices] = (await page.evaluate('navigator.clipboard.readText()')).split('\n\n');
    expect(heading).toMatch(/^Tensorweft \d.*Browser: Mozilla.*WebGL renderer: ANGLE.*WebGPU adapter: stand-in/s);
    expect(devices.map((each) => each.split('\n  '))).toEqual(
      ['CPU', 'WebGL', 'WebGPU'].map((name) => [
        `${name}: 2 passed, 1 failed`,
        expect.stringMatching(`^FAILED ${third.op} .* expected 12345$`),
        ...Array(4).fill(expect.stringMatching(/: [\d.]+ ms$/)),
      ]),
    );
    expect(await scrollWidth()).toBe(1200);
  });
});

describe('on a phone, with no threads and no GPU', () => {
  function hideGpus() {
    delete WorkerNavigator.prototype.gpu;
    const { getContext } = OffscreenCanvas.prototype;
    OffscreenCanvas.prototype.getContext = function (type, options) {
      return type === 'webgl2' ? null : getContext.call(this, type, options);
    };
  }
  function recordCameras() {
    const open = navigator.mediaDevices?.getUserMedia.bind(navigator.mediaDevices);
    globalThis.streams = [];
    if (open) navigator.mediaDevices.getUserMedia = (wanted) => streams[streams.push(open(wanted)) - 1];
  }
  useVisit({ isolated: false, width: 360, inWorkers: hideGpus, inPage: recordCameras });

  test('says how it runs', async () => {
    expect(await text('#runtime')).toMatch(/1 thread, because .* not cross-origin isolated.*no WebGL or WebGPU/);
    expect([await chosenDevice(), await page.locator('#device :disabled').count()]).toEqual(['cpu', 2]);
    expect(await printed('x.sum()')).toBe('tensor(3.)');
  });

  describe('the photo panel', () => {
    const open = async (input, path) => {
      await page.setInputFiles(`#photo ${input}`, path);
      return outcome('#photo');
    };
    const camerasOn = () => page.evaluate('Promise.all(streams).then((all) => all.map(({ active }) => active))');

    test('says plainly what is wrong with a file or the network', async () => {
      expect(await open('.drop input', at('linear.onnx'))).toMatch(/^failed: .* cannot read linear.onnx as a photo/);
      hub.fault = 'no CORS';
      expect(await open('.drop input', at('photo.png'))).toMatch(/^failed: Could not download/);
      hub.fault = 'portal';
      expect(await open('.drop input', at('photo.png'))).toMatch(/^failed: The network sent something else/);
      expect(await open('.weights', join(SMOLLM, 'model.safetensors'))).toMatch(
        /^failed: .* does not hold a ResNet-18/,
      );
    });

    test('shows the progress of a download, cancels it, and takes weights from a file instead', async () => {
      hub.fault = 'stall';
      await page.setInputFiles('#photo .drop input', at('photo.png'));
      await waitForText('#photo .message', 'Downloading ResNet-18: 23 of 47 MB');
      expect(await state('#photo')).toBe('loading');
      expect(Number(await page.getAttribute('#photo progress', 'value'))).toBeCloseTo(0.5, 1);
      await page.click('#photo .stop');
      expect(await outcome('#photo')).toBe('idle: Stopped.');

      expect(await open('.weights', RESNET)).toBe(`idle: The likeliest is thing ${likeliest}.`);
      expect(hub.cancelled).toEqual(['/timm/resnet18.a1_in1k/model.safetensors']);
    });

    test('classifies a photo with the weights from the hub', async () => {
      await page.reload();
      await ready();
      await open('.drop input', at('photo.png'));
      expect(await text('#photo .bars span')).toBe(`thing ${likeliest}`);
    });

    test("opens the webcam once for a double click, and after Stop shows the labels' own picture", async () => {
      const corner = () =>
        page
          .locator('.picture canvas')
          .evaluate((canvas) => [...canvas.getContext('2d').getImageData(0, 0, 1, 1).data]);
      const photo = await corner();
      await page.dblclick('.webcam');
      await waitForText('#photo .message', 'Watching');
      await waitForText('#photo .bars', 'thing');
      expect(await camerasOn()).toEqual([true]);
      await page.dblclick('#photo .stop');
      expect([await outcome('#photo'), await camerasOn()]).toEqual(['idle: Stopped.', [false]]);
      expect(await page.isVisible('video')).toBe(false);
      expect(await corner()).not.toEqual(photo);
    });

    test('closes a webcam that opens only after Stop', async () => {
      await page.evaluate("for (const name of ['webcam', 'stop']) document.querySelector('#photo .' + name).click()");
      await page.waitForFunction('streams[1].then(({ active }) => !active)');
      expect([await outcome('#photo'), await camerasOn()]).toEqual(['idle: Stopped.', [false, false]]);
    });
  });

  describe('the chat', () => {
    async function loadAndAsk() {
      await page.dblclick('#chat .default');
      expect(await outcome('#chat')).toMatch(/^idle: SmolLM2 is ready, in [\d.]+ MB\.$/);
      await page.fill('.temperature', '0');
      await send('The loom');
      await outcome('#chat');
      return text('.assistant');
    }

    test('shows the progress of its download, which can be cancelled', async () => {
      hub.fault = 'stall';
      await page.click('#chat .default');
      await waitForText('#chat .message', /model.safetensors: [\d.]+ of [\d.]+ MB/);
      await page.click('#chat .stop');
      expect([await outcome('#chat'), await page.isDisabled('.question')]).toEqual(['idle: Stopped.', true]);
    });

    test('quantises the published weights, and on the next visit needs no hub', async () => {
      const expected = await greedyReply(SMOLLM, '4', 'The loom');
      expect(await loadAndAsk()).toBe(expected);
      const saved = await page.evaluate("caches.match('/model.safetensors').then((response) => response.text())");
      expect(saved).toContain('"layers.0.mlp.down_proj.weight.codes"');

      hub.requests.length = 0;
      await page.reload();
      await waitForText('#chat .default', 'saved here');
      expect(await loadAndAsk()).toBe(expected);
      expect(hub.requests).toEqual([]);
    });

    test('deletes the saved model, and works where it cannot be saved', async () => {
      await page.click('#chat .delete');
      await waitForText('#chat .default', 'Download');
      expect(await page.evaluate('caches.keys()')).toEqual([]);
      await page.evaluate(
        "void (Cache.prototype.put = () => Promise.reject(new DOMException('', 'QuotaExceededError')))",
      );
      await page.click('#chat .default');
      expect(await outcome('#chat')).toMatch(/^idle: SmolLM2 is ready.* would not save it/);
    });
  });

  test("passes all of the check's cases on the CPU, and fits its window", async () => {
    await page.click('#check .start');
    expect(await outcome('#check')).toBe('idle: All 300 cases pass on every device here.');
    expect(await scrollWidth()).toBe(360);
  });
});
