// transformers.js, kokoro-js and vad-web end to end, on Tensorweft and on ONNX Runtime. Each contender has a process or
// a browser of its own, which this one drives.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { openPage } from '../scripts/lib/browser.js';
import { startInChromium, startInNode } from '../scripts/lib/pipeline-hosts.js';
import { PIPELINES, preparePipelines } from '../scripts/lib/pipelines.js';
import { compare, pauseFor } from './harness.js';

/** @import { Job, Started } from '../scripts/lib/pipeline-hosts.js' */
/** @import { Row } from './harness.js' */

/**
 * @typedef {object} Contest
 * @property {string} peer
 * @property {(app: string, job: Job) => Promise<Started>} start
 * @property {number} [target]
 */

/**
 * The time of a pipeline once it has run, with the peak memory of both contenders.
 * @param {string} work
 * @param {string[]} apps
 * @param {Contest} contest
 * @returns {Promise<Row>}
 */
async function measure(work, apps, { peer, start, target }) {
  const { job, distance, tolerance } = PIPELINES[work];
  /** @type {Started[]} */
  const started = [];
  try {
    const results = [];
    for (const app of apps) {
      started.push(await start(app, job));
      results.push(await started[results.length].run());
    }
    const gap = distance(results[0], results[1]);
    if (!(gap <= tolerance)) throw new Error(`${work} differs from ${peer}'s result by ${gap}`);

    const contenders = ['Tensorweft', peer].map((name, index) => ({ name, run: started[index].time }));
    // The results are checked above. That run was also a first warm-up, and a second one compiles for its shapes.
    const options = { reference: () => [], target, warmUps: 1, rounds: 3, pauseMs: pauseFor(2) };
    const row = await compare(work, contenders, options);
    const [ours, theirs] = await Promise.all(started.map(async (each) => Math.round(await each.peakMegabytes())));
    return theirs > 0 ? { ...row, note: `${ours} MB against ${theirs}` } : row;
  } finally {
    await Promise.all(started.map(({ close }) => close()));
  }
}

/**
 * @param {Contest} contest
 * @param {(name: string) => boolean} [isIncluded]
 */
async function* measureEach(contest, isIncluded = () => true) {
  const apps = await preparePipelines();
  const chosen = new RegExp(process.env.PIPELINES ?? '');
  for (const name of Object.keys(PIPELINES)) {
    if (isIncluded(name) && chosen.test(name)) yield await measure(name, apps, contest);
  }
}

export const pipelines = () => measureEach({ peer: 'ONNX Runtime Web', start: startInChromium, target: 1.3 });

export const nativePipelines = () => measureEach({ peer: 'onnxruntime-node', start: startInNode });

async function hasHardwareAdapter() {
  const { page, close } = await openPage({ gpu: true, webgpu: true });
  return page
    .evaluate('navigator.gpu?.requestAdapter().then((each) => each && !each.info.isFallbackAdapter)')
    .finally(close);
}

/**
 * The precisions that transformers.js users choose on a GPU. vad-web has no choice of device, and the peer's WebGPU back
 * end gets Kokoro in 8 bits wrong.
 */
export async function* gpuPipelines() {
  if (!(await hasHardwareAdapter())) return console.warn('There is no hardware adapter for WebGPU.');
  /** @type {Contest['start']} */
  const start = (app, job) => startInChromium(app, { ...job, device: 'webgpu' }, true);
  yield* measureEach({ peer: 'ONNX Runtime Web', start, target: 1.5 }, (name) => /float32|4 bits/.test(name));
}

/** @param {string[]} paths */
const gzippedMegabytes = (...paths) =>
  paths.reduce((sum, path) => sum + gzipSync(readFileSync(path), { level: 9 }).length / 1e6, 0);

/** @param {string[]} folders */
const megabytesIn = (...folders) =>
  folders
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => statSync(join(folder, `${name}`))))
    .reduce((sum, stats) => sum + (stats.isFile() ? stats.size / 1e6 : 0), 0);

/** What a page downloads to run a model, and what npm installs for transformers.js. */
export async function* runtimeSizes() {
  const [ours, theirs] = (await preparePipelines()).map((app) => join(app, 'node_modules'));
  const web = join(theirs, '@huggingface', 'transformers', 'node_modules', 'onnxruntime-web');
  const tensorweft = ['browser/index.js', 'browser/ort.js', 'wasm/relaxed.wasm'].map((file) =>
    join(ours, 'tensorweft', 'dist', file),
  );
  /** @type {(script: string, build: string) => string[]} */
  const ort = (script, build) => [script, `ort-wasm-simd-threaded${build}.wasm`].map((file) => join(web, 'dist', file));
  const sizes = {
    'Download, gzipped: Tensorweft': gzippedMegabytes(...tensorweft),
    'Download, gzipped: ONNX Runtime Web, wasm alone': gzippedMegabytes(...ort('ort.wasm.bundle.min.mjs', '')),
    'Download, gzipped: ONNX Runtime Web with WebGPU': gzippedMegabytes(
      ...ort('ort.webgpu.bundle.min.mjs', '.asyncify'),
    ),
    'Installed: Tensorweft': megabytesIn(join(ours, 'tensorweft')),
    'Installed: onnxruntime-web': megabytesIn(web),
    'Installed: onnxruntime-node': megabytesIn(join(theirs, 'onnxruntime-node')),
  };
  for (const [work, amount] of Object.entries(sizes)) yield { work, amount, unit: 'MB' };
}
