import * as modules from './modules/index.js';

export * as functional from './functional/index.js';
export * as init from './init.js';
export { type IncompatibleKeys, Module } from './module.js';
export * from './modules/index.js';
export { quantize } from './quantize.js';
export { Buffer, Parameter } from './state.js';
export type { StateDict } from './state-dict.js';
export * as utils from './utils.js';

// Printing and errors use the classes' names, which a minifier would change.
for (const [value, type] of Object.entries(modules)) Object.defineProperty(type, 'name', { value });
