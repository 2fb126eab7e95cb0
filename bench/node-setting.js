import { readFile } from 'node:fs/promises';
import * as ort from 'onnxruntime-web';

/**
 * @param {number} threads
 * @returns {import('./harness.js').Setting}
 */
export function nodeSetting(threads) {
  ort.env.wasm.numThreads = threads;
  const readModel = (/** @type {string} */ name) => readFile(new URL(`../build/bench/${name}.onnx`, import.meta.url));
  return { device: 'cpu', threads, ort, readModel };
}
