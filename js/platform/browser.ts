import type { Platform } from './platform.js';
import { fromBase64, startBlobWorker, startWorkerAt } from './web.js';

export { compileFile, coreCount, whyNoSharedMemory } from './web.js';

/** Only Node.js has one. */
export const disk = null as typeof import('./disk.js') | null;

export const urlOf = (location: string): URL => new URL(new Request(location).url);

export const followLinks = async (url: URL): Promise<URL> => url;

/** The package's other files, unless a bundler has taken this script and left them behind, as esbuild does. */
function neighbours() {
  const script = import.meta.url;
  if (!script || /^(blob|data):/.test(script)) return null;
  // Spelled out, because bundlers follow only literal asset URLs.
  const urls = {
    simd: new URL('../wasm/simd.wasm', import.meta.url),
    relaxed: new URL('../wasm/relaxed.wasm', import.meta.url),
    'simd-threads': new URL('../wasm/simd-threads.wasm', import.meta.url),
    'relaxed-threads': new URL('../wasm/relaxed-threads.wasm', import.meta.url),
    // Vite would make so small a file a data URL, whose worker could not share memory.
    worker: new URL('./worker.js?no-inline', import.meta.url),
  };
  const isInPlace = /\/browser\/(index|global)\.js([?#]|$)/.test(script);
  const wereFollowed = urls.simd.href !== new URL('../wasm/simd.wasm', script).href;
  return isInPlace || wereFollowed ? urls : null;
}

export const defaultBinary: Platform['defaultBinary'] = async (choose) => {
  const urls = neighbours();
  if (urls) return { wasm: urls[choose()].href };
  return {
    wasm: fromBase64((await import('#embedded')).default),
    reason: "the bundler left out the wasm files; serve tensorweft's dist/wasm/ and give its URL to init({ wasm })",
  };
};

/** A content security policy may forbid blobs, so a file comes first. That must be ours, and served as isolated. */
export const startWorker: Platform['startWorker'] = (argument, onError) => {
  const file = neighbours()?.worker;
  if (file?.origin !== globalThis.origin) return startBlobWorker(argument, onError);
  startWorkerAt(file.href, argument, (event) => {
    const hadLoaded = event instanceof ErrorEvent;
    return hadLoaded ? onError(event) : startBlobWorker(argument, onError);
  });
};
