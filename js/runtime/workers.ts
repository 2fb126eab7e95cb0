import type { Platform } from '../platform/platform.js';
import type { Native } from './native.js';

/** A worker that cannot load may never say so. */
const START_TIMEOUT_MS = 10_000;

/**
 * Brings the pool to `threads`, counting the caller's, and gives the reason if it falls short. `onCrash` hears why a
 * worker left the pool after that.
 */
export async function startWorkers(
  platform: Platform,
  native: Native,
  module: WebAssembly.Module,
  threads: number,
  onCrash: (reason: string) => void,
): Promise<string | null> {
  let failure: string | null = null;
  let isStarting = true;
  const fail = (error: unknown): void => {
    const cause = (error as Error).message ?? 'it was blocked';
    if (isStarting) failure ??= `a worker failed to start (${cause})`;
    // Workers that were still loading when one failed are likely to fail too, and that has been reported.
    else if (!failure) onCrash(`a worker crashed (${cause})`);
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
    if (Date.now() > deadline) failure = 'a worker did not start in time';
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
  isStarting = false;
  return failure;
}
