// The suites that run in a browser, bundled and called from a page.
import { setThreadsCount, setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
import '@tensorflow/tfjs-backend-webgl';
import * as tf from '@tensorflow/tfjs-core';
import * as tw from 'tensorweft';
import { formatRow, runSuites } from './harness.js';
import { firstResult, models } from './models.js';
import { ceiling, matmul } from './products.js';
import { singleOps } from './single-ops.js';
import { training } from './training.js';
import { gpuConvolutions, gpuMatmul } from './webgl.js';

/** @import { Setting } from './harness.js' */
/** @typedef {(line: string) => unknown} Report */

/**
 * @param {tw.Device} device
 * @param {number} threads
 * @returns {Promise<Setting>}
 */
async function pageSetting(device, threads) {
  const ort = await import(`/node_modules/onnxruntime-web/dist/ort.${device === 'cpu' ? 'wasm' : 'webgl'}.min.mjs`);
  ort.env.wasm.numThreads = threads;
  const readFile = async (/** @type {string} */ name) =>
    new Uint8Array(await (await fetch(`/build/bench/${name}`)).arrayBuffer());
  tf.enableProdMode();
  return { device, threads, ort, readFile };
}

/**
 * @param {{ binary: string, threads: number, chosen: string[] }} options
 * @param {Report} report
 */
export async function runOnCpu({ binary, threads, chosen }, report) {
  await tw.init({ threads, wasm: `/dist/wasm/${binary}.wasm` });
  await report(`\n${binary}.wasm, ${threads} thread(s), ${/Chrome\/\d+/.exec(navigator.userAgent)}`);
  const setting = await pageSetting('cpu', threads);
  setWasmPaths('/node_modules/@tensorflow/tfjs-backend-wasm/dist/');
  setThreadsCount(threads);
  await tf.setBackend('wasm');
  // This is the only way to set jax-js's thread count, which it reads as it loads.
  Object.defineProperty(navigator, 'hardwareConcurrency', { value: threads });
  const jax = await import('@jax-js/jax');
  await jax.init('wasm');
  await runSuites(
    { ...(threads === 1 && { ceiling, singleOps }), matmul, models },
    chosen,
    { ...setting, jax },
    report,
  );
}

/**
 * With `firstOf`, it times only the first result of that model.
 * @param {{ chosen: string[], firstOf?: string }} options
 * @param {Report} report
 */
export async function runOnGpu({ chosen, firstOf }, report) {
  const gl = /** @type {WebGL2RenderingContext} */ (new OffscreenCanvas(1, 1).getContext('webgl2'));
  const renderer = gl.getParameter(
    gl.getExtension('WEBGL_debug_renderer_info')?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER,
  );
  await report(`\nWebGL on ${renderer}`);
  if (/SwiftShader|llvmpipe/.test(renderer)) return report('Skipped: a software renderer says nothing about a GPU.');
  await tw.init({ threads: 1 });
  const setting = await pageSetting('webgl', 1);
  if (firstOf) return report(formatRow(await firstResult(setting, firstOf)));
  await tf.setBackend('webgl');
  await runSuites(
    { matmul: gpuMatmul, convolutions: gpuConvolutions, models, training: () => training('webgl') },
    chosen,
    setting,
    report,
  );
}
