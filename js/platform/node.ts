import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { Worker } from 'node:worker_threads';
import type { Binary } from '../runtime/binaries.js';
import { download } from './fetch.js';

export { availableParallelism as coreCount } from 'node:os';

export const binaryUrl = (binary: Binary): string => join(__dirname, '..', 'wasm', `${binary}.wasm`);

export const whyNoSharedMemory = (): string | null => null;

/** The contents of a path or a URL. */
export async function openFile(location: string): Promise<Response> {
  if (/^(https?|data|blob):/.test(location)) return download(location);
  const file = await open(location.startsWith('file:') ? new URL(location) : location);
  return new Response(Readable.toWeb(file.createReadStream({ highWaterMark: 1 << 20 })) as ReadableStream);
}

export function startWorker(source: string, argument: unknown, onError: (error: unknown) => void): void {
  // Inherited flags such as --input-type=module would stop the worker from starting.
  const options = { eval: true, workerData: argument, execArgv: [] };
  new Worker(`(${source})(require('node:worker_threads').workerData)`, options).on('error', onError).unref();
}
