import * as modules from './modules/index.js';

export type { ByName, Properties } from './collections.js';
export type { Layer, Unary } from './configured.js';
export * as functional from './functional/index.js';
export type { BackwardHook, BackwardPreHook, ForwardHook, ForwardPreHook, Gradients } from './hooks.js';
export * as init from './init.js';
export { type IncompatibleKeys, Module } from './module.js';
export * from './modules/index.js';
export type { Activation } from './modules/transformer-layers.js';
export { quantize } from './quantize.js';
export type { Padding } from './spatial.js';
export { Buffer, Parameter } from './state.js';
export type { StateDict, StateLike, Weight, WeightsLike } from './state-dict.js';
export * as utils from './utils.js';

// Printing and errors use the classes' names, which a minifier would change.
for (const [value, type] of Object.entries(modules)) Object.defineProperty(type, 'name', { value });
