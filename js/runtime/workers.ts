// A worker is a second instance of the wasm module on the same memory. It runs kernels and nothing else, so it needs
// no glue code: only a stack.
import { startWorker } from '#platform';
import type { Native } from './native.js';

/** A worker that cannot load may never say so. */
const START_TIMEOUT_MS = 10_000;

/** Text, so that no bundler or coverage tool rewrites it to use helpers that the worker lacks. */
const WORKER_SOURCE = `({ module, memory, stack }) => {
  const imports = {};
  for (const { module: group, name, kind } of WebAssembly.Module.imports(module)) {
    (imports[group] ??= {})[name] = kind === 'memory' ? memory : () => { throw new Error(name + ' is not for workers'); };
  }
  const { exports } = new WebAssembly.Instance(module, imports);
  exports._emscripten_stack_restore(stack);
  exports.serve_pool(stack);
}`;

/** Brings the pool to `threads`, counting the caller's. Gives the reason if it falls short. */
export async function startWorkers(
  native: Native,
  module: WebAssembly.Module,
  threads: number,
): Promise<string | null> {
  let failure: string | null = null;
  const fail = (error: unknown): void => {
    failure ??= `a worker failed to start (${(error as Error).message ?? 'it was blocked'})`;
  };
  try {
    for (let started = 1; started < threads; started++) {
      const stack = native.module.allocateWorker();
      if (stack === 0) throw new Error('out of memory');
      startWorker(WORKER_SOURCE, { module, memory: native.memory, stack }, fail);
    }
  } catch (error) {
    fail(error);
  }
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (native.module.threadCount() < threads && !failure) {
    if (Date.now() > deadline) return 'a worker did not start in time';
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
  return failure;
}
