import { readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { pathOf } from './disk.js';
import { compileUrl } from './fetch.js';
import type { Platform } from './platform.js';

export { availableParallelism as coreCount } from 'node:os';
export { connectGpu } from './dawn.js';
export * as disk from './disk.js';

export const whyNoSharedMemory = (): string | null => null;

export const defaultBinary: Platform['defaultBinary'] = async (choose) => ({
  wasm: join(__dirname, '..', 'wasm', `${choose()}.wasm`),
});

export const compileFile: Platform['compileFile'] = async (location) => {
  const path = pathOf(location);
  return path === null ? compileUrl(location) : WebAssembly.compile(await readFile(path));
};

/** A path or a URL, as a URL. */
export function urlOf(location: string): URL {
  const path = pathOf(location);
  return path === null ? new URL(location) : pathToFileURL(path);
}

/** Where a file really is, after any symbolic links. */
export const followLinks = async (url: URL): Promise<URL> =>
  url.protocol === 'file:' ? pathToFileURL(await realpath(url)) : url;

export const startWorker: Platform['startWorker'] = (argument, onError) => {
  const source = `${WORKER_SOURCE}; onmessage({ data: require('node:worker_threads').workerData });`;
  // Inherited flags such as --input-type=module would stop the worker from starting.
  new Worker(source, { eval: true, workerData: argument, execArgv: [] }).on('error', onError).unref();
};
