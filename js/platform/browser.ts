// What differs between browsers and Node.js. The bundler resolves '#platform' to this file or to node.ts.
import type { Binary } from '../runtime/binaries.js';

export { download as openFile } from './fetch.js';

export function binaryUrl(binary: Binary): string {
  // Spelled out, because bundlers follow only literal asset URLs.
  return {
    simd: new URL('../wasm/simd.wasm', import.meta.url),
    relaxed: new URL('../wasm/relaxed.wasm', import.meta.url),
    'simd-threads': new URL('../wasm/simd-threads.wasm', import.meta.url),
    'relaxed-threads': new URL('../wasm/relaxed-threads.wasm', import.meta.url),
  }[binary].href;
}

export const coreCount = (): number => navigator.hardwareConcurrency;

export const whyNoSharedMemory = (): string | null =>
  globalThis.crossOriginIsolated ? null : 'the page is not cross-origin isolated';

/** Runs the function in `source` on `argument`, in a new thread. */
export function startWorker(source: string, argument: unknown, onError: (error: unknown) => void): void {
  // A blob has the page's origin even when this script came from a CDN.
  const script = new Blob([`onmessage = ({ data }) => (${source})(data);`], { type: 'text/javascript' });
  const worker = new Worker(URL.createObjectURL(script), { name: 'tensorweft' });
  worker.onerror = onError;
  worker.postMessage(argument);
}
