export { type Gguf, loadGguf } from './gguf.js';
export type { GgufValue } from './gguf-format.js';
export type { Progress } from './loading.js';
export { loadNpy, saveNpy } from './npy.js';
export { loadNpz, saveNpz } from './npz.js';
export { loadSafetensors, loadSafetensorsMetadata, saveSafetensors } from './safetensors.js';
export type { Source } from './source.js';
export { loadSparseNpz, saveSparseNpz } from './sparse-npz.js';
