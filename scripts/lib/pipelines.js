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

/** What Whisper and the voice detector hear. Kokoro says it on ONNX Runtime. */
export const RECORDED = 'The quick brown fox jumps over the lazy dog.';
const BALL = `<svg width="224" height="224"><rect width="224" height="224" fill="#285"/><circle cx="112" cy="112" r="80" fill="#de3"/>
  <path d="M58 53q60 59 0 118M166 53q-60 59 0 118" fill="none" stroke="white" stroke-width="7"/></svg>`;

const [MINILM, WHISPER] = ['Xenova/all-MiniLM-L6-v2', 'Xenova/whisper-tiny'];
const [SMOLLM, VIT] = ['exported/SmolLM2-135M-Instruct', 'exported/vit-base-patch16-224'];
const KOKORO = {
  program: 'speak',
  model: 'onnx-community/Kokoro-82M-v1.0-ONNX',
  dtype: 'q8',
  text: 'Good morning, everyone.',
};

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
 * The share of a text from its first difference on. Rounding can change which of two likely tokens wins.
 * @type {(ours: string, theirs: string) => number}
 */
function divergence(ours, theirs) {
  const first = theirs.split('').findIndex((character, i) => character !== ours[i]);
  return first < 0 ? 0 : 1 - first / theirs.length;
}

/**
 * Compares length and loudness. The timing and phase of speech differ even between ONNX Runtime's own back ends.
 * @type {(ours: number[], theirs: number[]) => number}
 */
function speechError(ours, theirs) {
  const norm = (/** @type {number[]} */ audio) => Math.sqrt(audio.reduce((sum, sample) => sum + sample ** 2, 0));
  return Math.max(Math.abs(ours.length / theirs.length - 1), Math.abs(norm(ours) / norm(theirs) - 1));
}

/** @type {(job: Pipeline['job'], distance?: Pipeline['distance'], tolerance?: number) => Pipeline} */
const pipeline = (job, distance = unlessEqual, tolerance = 0) => ({ job, distance, tolerance });

/**
 * Models in 8 or 4 bits round their activations, which magnifies the least difference in arithmetic. Their tolerances
 * allow for the gap between onnxruntime-node and ONNX Runtime Web.
 * @type {Record<string, Pipeline>}
 */
export const PIPELINES = {
  'MiniLM, 8 bits': pipeline({ program: 'embed', model: MINILM, dtype: 'q8' }, relativeError, 0.1),
  'MiniLM, `float32`': pipeline({ program: 'embed', model: MINILM, dtype: 'fp32' }, relativeError, 1e-4),
  'SmolLM2, 4 bits': pipeline({ program: 'generate', model: SMOLLM, dtype: 'q4' }, divergence, 0.5),
  'SmolLM2, `float32`': pipeline({ program: 'generate', model: SMOLLM, dtype: 'fp32' }),
  'Whisper, 8 bits': pipeline({ program: 'transcribe', model: WHISPER, dtype: 'q8' }),
  'Whisper, `float32`': pipeline({ program: 'transcribe', model: WHISPER, dtype: 'fp32' }),
  'ViT, 8 bits': pipeline({ program: 'classify', model: VIT, dtype: 'q8' }, scoreError, 0.05),
  'ViT, `float32`': pipeline({ program: 'classify', model: VIT, dtype: 'fp32' }, scoreError, 1e-4),
  'Kokoro, 8 bits': pipeline(KOKORO, speechError, 0.1),
  'Silero VAD': pipeline({ program: 'detectSpeech' }),
};

/**
 * Kokoro speaks at 24 kHz, and the other models listen at 16.
 * @param {number[]} audio
 */
export function to16kHz(audio) {
  const at = (/** @type {number} */ time) => (audio[Math.floor(time)] + audio[Math.ceil(time)]) / 2;
  return Float32Array.from({ length: Math.floor((audio.length - 1) / 1.5) }, (_, i) => at(1.5 * i));
}

/** Installs and bundles the app on each runtime, with its models and inputs. Gives the two folders, ours first. */
export async function preparePipelines() {
  for (const { job } of Object.values(PIPELINES)) if (job.model) await prepareModel(job.model);
  const apps = [installApp('Tensorweft'), installApp('ONNX Runtime')];
  const [speech, ourSpeech] = apps.toReversed().map((app) => join(app, 'speech.pcm'));
  if (!existsSync(speech)) {
    const speaker = await startInNode(apps[1], { ...KOKORO, text: RECORDED });
    writeFileSync(speech, to16kHz(await speaker.run().finally(speaker.close)));
  }
  writeFileSync(ourSpeech, readFileSync(speech));
  for (const app of apps) {
    await sharp(Buffer.from(BALL)).toFile(join(app, 'ball.png'));
    bundleApp(app);
  }
  return apps;
}
