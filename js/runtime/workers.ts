import type { Platform } from '../platform/platform.js';
import type { Native } from './native.js';

/** A worker that cannot load may never say so. */
const START_TIMEOUT_MS = 10_000;

/** Brings the pool to `threads`, counting the caller's. Gives the reason if it falls short. */
export async function startWorkers(
  platform: Platform,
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
      platform.startWorker({ module, memory: native.memory, stack }, fail);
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
