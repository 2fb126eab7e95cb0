// Runs the suites that the page's URL names, as in index.html?suite=matmul&host=chromium&binary=simd&threads=2.
// It POSTs each suite's entry, or an error, as a line of JSON to its own URL, and then the word DONE.
import { setThreadsCount, setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
import '@tensorflow/tfjs-backend-webgl';
import '@tensorflow/tfjs-backend-webgpu';
import * as tf from '@tensorflow/tfjs-core';
import * as tw from 'tensorweft';
import { runSuite } from './harness.js';
import { SUITES } from './suites.js';

const query = new URLSearchParams(location.search);
const suites = query.getAll('suite');
const host = /** @type {import('./suites.js').Host} */ (query.get('host') ?? 'webgl');
const binary = query.get('binary') ?? 'relaxed';
const threads = Number(query.get('threads') ?? 1);
const check = query.get('check') === 'true';

/** @param {string} path */
const locate = (path) => new URL(path, location.href).href;
/** @param {string} body */
const post = (body) => fetch(location.pathname, { method: 'POST', body });

/** @param {string} name */
async function readFile(name) {
  const response = await fetch(locate(name));
  if (!response.ok) throw new Error(`Could not fetch ${name}: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

/** @param {'wasm' | 'webgl' | 'webgpu'} backend */
async function loadOrt(backend) {
  const ort = await import(locate(`peers/ort.${backend}.min.mjs`));
  ort.env.wasm.numThreads = threads;
  return ort;
}

function gpuRenderer() {
  const gl = new OffscreenCanvas(1, 1).getContext('webgl2');
  if (!gl) throw new Error('This browser has no WebGL 2');
  return String(gl.getParameter(gl.getExtension('WEBGL_debug_renderer_info')?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER));
}

/**
 * TensorFlow.js would otherwise fall back to a slower back end, which would flatter us.
 * @param {string} backend
 */
async function startTensorflow(backend) {
  if (!(await tf.setBackend(backend))) throw new Error(`TensorFlow.js could not start its ${backend} back end`);
}

/** Starts TensorFlow.js and jax-js on the CPU, and returns the latter. */
async function startCpuPeers() {
  setWasmPaths(locate('peers/'));
  setThreadsCount(threads);
  await startTensorflow('wasm');
  // This is the only way to set jax-js's thread count, which it reads as it loads.
  Object.defineProperty(navigator, 'hardwareConcurrency', { value: threads });
  const jax = await import('@jax-js/jax');
  await jax.init('wasm');
  return jax;
}

/** The same, on WebGPU. */
async function startWebGpuPeers() {
  await startTensorflow('webgpu');
  const jax = await import('@jax-js/jax');
  await jax.init('webgpu');
  jax.defaultDevice('webgpu');
  return jax;
}

async function runSuites() {
  const unknown = suites.find((suite) => !SUITES[suite]?.hosts.includes(host));
  if (unknown) throw new Error(`No suite called ${unknown} runs in ${host}`);
  const isCold = suites.some((suite) => SUITES[suite].cold);
  if (isCold && suites.length > 1) throw new Error('A suite that times a cold start needs a browser to itself');
  const device = host === 'webgl' || host === 'webgpu' ? host : 'cpu';
  const onGpu = device !== 'cpu';
  const wasm = locate(`dist/wasm/${binary}${threads > 1 ? '-threads' : ''}.wasm`);
  await tw.init({ threads, wasm, webgpu: device === 'webgpu' });
  if (tw.info().threads !== threads) throw new Error(`Too few threads: ${tw.info().threadsLimitedBy}`);
  const hardware = device === 'webgl' ? gpuRenderer() : tw.info().webgpu?.adapter;
  if (onGpu && !hardware) throw new Error('This browser has no WebGPU');
  const isSoftware = /SwiftShader|llvmpipe/i.test(hardware ?? '');
  if (!check && isSoftware) return console.log('Skipped: a software renderer says nothing about a GPU.');

  tf.enableProdMode();
  tf.env().set('SOFTWARE_WEBGL_ENABLED', check);
  if (device === 'webgl' && !isCold) await startTensorflow('webgl');
  /** @type {import('./harness.js').Setting} */
  const setting = {
    device,
    threads,
    isSoftware,
    ort: await loadOrt(onGpu ? device : 'wasm'),
    cpuOrt: () => loadOrt('wasm'),
    jax: !onGpu ? await startCpuPeers() : device === 'webgpu' && !isCold ? await startWebGpuPeers() : undefined,
    readFile,
  };
  const runtime = `Chromium ${/Chrome\/(\d+)/.exec(navigator.userAgent)?.[1]}`;
  for (const suite of suites) {
    const rows = await runSuite(suite, setting, check);
    if (!check)
      await post(JSON.stringify({ suite, host, runtime, hardware, ...(!onGpu && { binary, threads }), rows }));
  }
}

await runSuites().catch((error) => post(JSON.stringify({ error: String(error?.stack ?? error) })));
await post('DONE');
