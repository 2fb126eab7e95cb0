// Real packages on Tensorweft and on ONNX Runtime: what the tests and the benchmarks run, and how results are compared.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { bundleApp, installApp } from './pipeline-apps.js';
import { startInNode } from './pipeline-hosts.js';
import { prepareModel } from './pipeline-models.js';

/**
 * @typedef {object} Pipeline
 * @property {import('./pipeline-hosts.js').Job} job
 * @property {(ours: any, theirs: any) => number} distance How far apart two results are.
 * @property {number} tolerance The greatest distance at which they agree.
 */

export const SPOKEN = 'The quick brown fox jumps over the lazy dog.';
const BALL = `<svg width="224" height="224"><rect width="224" height="224" fill="#285"/><circle cx="112" cy="112" r="80" fill="#de3"/>
  <path d="M58 53q60 59 0 118M166 53q-60 59 0 118" fill="none" stroke="white" stroke-width="7"/></svg>`;

const [MINILM, WHISPER] = ['Xenova/all-MiniLM-L6-v2', 'Xenova/whisper-tiny'];
const [SMOLLM, VIT] = ['exported/SmolLM2-135M-Instruct', 'exported/vit-base-patch16-224'];
const KOKORO = { program: 'speak', model: 'onnx-community/Kokoro-82M-v1.0-ONNX', dtype: 'q8', text: SPOKEN };

/** @type {(ours: number[], theirs: number[]) => number} */
const relativeError = (ours, theirs) =>
  ours.length === theirs.length
    ? Math.hypot(...ours.map((value, i) => value - theirs[i])) / Math.hypot(...theirs)
    : Infinity;

/** @type {Pipeline['distance']} */
const unlessEqual = (ours, theirs) => Number(JSON.stringify(ours) !== JSON.stringify(theirs));

/** @type {(ours: { label: string, score: number }[], theirs: typeof ours) => number} */
const scoreError = ([ours], [theirs]) => (ours.label === theirs.label ? Math.abs(ours.score - theirs.score) : Infinity);

/**
 * Compares loudness in windows of a tenth of a second, because the phase of synthetic speech drifts with any rounding.
 * @type {(ours: number[], theirs: number[]) => number}
 */
function envelopeError(ours, theirs) {
  if (Math.abs(ours.length / theirs.length - 1) > 0.03) return Infinity;
  const length = Math.floor(Math.min(ours.length, theirs.length) / 2400);
  const envelope = (/** @type {number[]} */ audio) =>
    Array.from({ length }, (_, i) => Math.hypot(...audio.slice(2400 * i, 2400 * (i + 1))));
  return relativeError(envelope(ours), envelope(theirs));
}

/** @type {(job: Pipeline['job'], distance?: Pipeline['distance'], tolerance?: number) => Pipeline} */
const pipeline = (job, distance = unlessEqual, tolerance = 0) => ({ job, distance, tolerance });

/** @type {Record<string, Pipeline>} */
export const PIPELINES = {
  'MiniLM, 8 bits': pipeline({ program: 'embed', model: MINILM, dtype: 'q8' }, relativeError, 0.1),
  'MiniLM, `float32`': pipeline({ program: 'embed', model: MINILM, dtype: 'fp32' }, relativeError, 1e-4),
  'SmolLM2, 4 bits': pipeline({ program: 'generate', model: SMOLLM, dtype: 'q4' }),
  'SmolLM2, `float32`': pipeline({ program: 'generate', model: SMOLLM, dtype: 'fp32' }),
  'Whisper, 8 bits': pipeline({ program: 'transcribe', model: WHISPER, dtype: 'q8' }),
  'Whisper, `float32`': pipeline({ program: 'transcribe', model: WHISPER, dtype: 'fp32' }),
  'ViT, 8 bits': pipeline({ program: 'classify', model: VIT, dtype: 'q8' }, scoreError, 0.05),
  'ViT, `float32`': pipeline({ program: 'classify', model: VIT, dtype: 'fp32' }, scoreError, 1e-4),
  'Kokoro, 8 bits': pipeline(KOKORO, envelopeError, 0.1),
  'Silero VAD': pipeline({ program: 'detectSpeech' }),
};

/**
 * `SPOKEN` as ONNX Runtime says it, in 16 kHz `float32` samples.
 * @param {string} app
 */
async function recordSpeech(app) {
  const speaker = await startInNode(app, KOKORO);
  /** @type {number[]} */
  const audio = await speaker.run().finally(speaker.close);
  // Kokoro speaks at 24 kHz.
  const at = (/** @type {number} */ time) => (audio[Math.floor(time)] + audio[Math.ceil(time)]) / 2;
  return Float32Array.from({ length: Math.floor((audio.length - 1) / 1.5) }, (_, i) => at(1.5 * i));
}

/** Installs and bundles the app on each runtime, with its models and inputs. Gives the two folders, ours first. */
export async function preparePipelines() {
  for (const { job } of Object.values(PIPELINES)) if (job.model) await prepareModel(job.model);
  const apps = [installApp('Tensorweft'), installApp('ONNX Runtime')];
  const [speech, ourSpeech] = apps.toReversed().map((app) => join(app, 'speech.pcm'));
  if (!existsSync(speech)) writeFileSync(speech, await recordSpeech(apps[1]));
  writeFileSync(ourSpeech, readFileSync(speech));
  for (const app of apps) {
    await sharp(Buffer.from(BALL)).toFile(join(app, 'ball.png'));
    bundleApp(app);
  }
  return apps;
}
