import embedded from '#embedded';
import type { Platform } from './platform.js';
import { fromBase64 } from './web.js';

export { compileFile, coreCount, startBlobWorker as startWorker, whyNoSharedMemory } from './web.js';

export const defaultBinary: Platform['defaultBinary'] = async () => ({
  wasm: fromBase64(embedded),
  reason: 'tensorweft/inline embeds the binary without threads',
});
