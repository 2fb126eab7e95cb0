// What browser.ts and inline.ts have in common. Nothing here refers to another file of the package.
export { compileUrl as compileFile } from './fetch.js';

export const coreCount = (): number => globalThis.navigator?.hardwareConcurrency ?? 1;

export const whyNoSharedMemory = (): string | null =>
  globalThis.crossOriginIsolated ? null : 'the page is not cross-origin isolated';

export function fromBase64(base64: string): Uint8Array {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

export function startWorkerAt(url: string, argument: unknown, onError: (error: unknown) => void): void {
  const worker = new Worker(url, { name: 'tensorweft' });
  worker.onerror = (event) => {
    event.preventDefault(); // The library reports it, so the page should not see an uncaught error too.
    onError(event);
  };
  worker.postMessage(argument);
}

/** A blob has the page's origin even when this script came from another. */
export function startBlobWorker(argument: unknown, onError: (error: unknown) => void): void {
  startWorkerAt(URL.createObjectURL(new Blob([WORKER_SOURCE], { type: 'text/javascript' })), argument, onError);
}
