export { type LoadOptions, loadSafetensors } from './safetensors.js';
export type { Source } from './source.js';
