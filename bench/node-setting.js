import { readFile } from 'node:fs/promises';
import * as ort from 'onnxruntime-web';

/**
 * @param {number} threads
 * @returns {import('./harness.js').Setting}
 */
export function nodeSetting(threads) {
  ort.env.wasm.numThreads = threads;
  const folder = new URL('../build/bench/', import.meta.url);
  return { device: 'cpu', threads, ort, cpuOrt: async () => ort, readFile: (name) => readFile(new URL(name, folder)) };
}
