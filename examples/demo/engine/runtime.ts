// What every panel's worker needs: the library on a device, and ways to tell the page how the work is going.
import * as tw from 'tensorweft';
import { Problem, type Status, type Update } from '../status.js';

/** Starts the library, unless it has started, and makes sure of `device`. */
export async function start(device: tw.Device, options?: tw.InitOptions): Promise<void> {
  await tw.init({ ...options, webgpu: device === 'webgpu' });
  if (device !== 'cpu' && !tw.devices().includes(device)) {
    throw new Problem('The browser no longer offers that device. Choose another at the top of the page.');
  }
}

export const report = (status: Status): void => postMessage({ status } satisfies Update);

/** Sends part of a result ahead of the rest. */
export const emit = (output: unknown): void => postMessage({ output } satisfies Update);

/** A listener for the fraction of some loading that is done. */
export const reportLoading = (message: string) => (fraction?: number) =>
  report({ state: 'loading', message, fraction });

/** The elements of the tensor that `compute` gives, without blocking on a GPU. All its tensors are freed. */
export async function readBack(compute: () => tw.Tensor): Promise<number[]> {
  const result = tw.scope(compute);
  return Array.from<number | bigint, number>(await result.read().finally(() => result.dispose()), Number);
}

/** Runs `work`. If it fails, `explanation` says why in a visitor's terms, unless it is memory that ran out. */
export async function explaining<T>(explanation: string | ((error: Error) => string), work: () => Promise<T>) {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Problem) throw error;
    if (Object(error).code === 'OUT_OF_MEMORY') throw new Problem('This device has too little memory for that.', error);
    throw new Problem(typeof explanation === 'string' ? explanation : explanation(error as Error), error);
  }
}
