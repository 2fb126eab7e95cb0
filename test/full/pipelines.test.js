// transformers.js, kokoro-js and vad-web, each run on Tensorweft through an npm override, and on ONNX Runtime.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startInChromium, startInNode } from '../../scripts/lib/pipeline-hosts.js';
import { PIPELINES, preparePipelines, RECORDED, to16kHz } from '../../scripts/lib/pipelines.js';

const [ours, theirs] = await preparePipelines();
const LONG = 600_000;

async function resultOf(start, app, job) {
  const { run, close } = await start(app, job);
  return run().finally(close);
}

function expectAgreement({ distance, tolerance }, actual, expected) {
  const gap = distance(actual, expected);
  const shown = [actual, expected].map((result) => JSON.stringify(result).slice(0, 200));
  expect(gap <= tolerance ? 'agree' : { gap, tolerance, shown }).toBe('agree');
}

test('the override leaves no copy of ONNX Runtime in the project or its bundle', () => {
  const { packages } = JSON.parse(readFileSync(join(ours, 'package-lock.json'), 'utf8'));
  const runtimes = Object.entries(packages).filter(([path]) => /onnxruntime-(node|web)$/.test(path));
  expect(runtimes.map(([, { name }]) => name)).toEqual(['tensorweft-ort', 'tensorweft-ort']);
  expect(readdirSync(join(ours, 'dist', 'assets')).filter((name) => name.startsWith('ort-wasm'))).toEqual([]);
  expect(existsSync(join(theirs, 'node_modules', 'tensorweft'))).toBe(false);
});

describe.each([
  ['Node.js', startInNode],
  ['Chromium', startInChromium],
])('in %s', (_host, start) => {
  const heard = async (audio) => {
    const job = { ...PIPELINES['Whisper, 8 bits'].job, audio: [...to16kHz(audio)] };
    return resultOf(startInNode, theirs, job);
  };

  test.each(Object.entries(PIPELINES))(
    '%s gives what it gives on ONNX Runtime',
    async (_name, pipeline) => {
      const { job } = pipeline;
      const actual = await resultOf(start, ours, job);
      expectAgreement(pipeline, actual, await resultOf(start, theirs, job));
      if (job.program === 'transcribe') expect(actual.trim()).toBe(RECORDED);
      if (job.program === 'detectSpeech') expect(actual).toHaveLength(4);
      if (job.program === 'speak') expect(await heard(actual)).toMatch(/good morning,? everyone/i);
    },
    LONG,
  );
});

test.each(['v5', 'v6'])("vad-web's MicVAD hears an utterance with Silero %s", async (version) => {
  const job = { program: 'listen', version };
  const [actual, expected] = [await resultOf(startInChromium, ours, job), await resultOf(startInChromium, theirs, job)];
  // The audio is live, so it falls into frames differently each time.
  expect(Math.abs(actual - expected)).toBeLessThan(0.5);
});

test.each(['MiniLM, `float32`', 'SmolLM2, 4 bits', 'Whisper, `float32`'])(
  "%s runs with transformers.js's device 'webgpu'",
  async (name) => {
    const { job } = PIPELINES[name];
    const actual = await resultOf(startInChromium, ours, { ...job, device: 'webgpu' });
    expectAgreement(PIPELINES[name], actual, await resultOf(startInNode, theirs, job));
  },
  3 * LONG,
);
