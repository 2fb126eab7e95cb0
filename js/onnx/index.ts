export type { Feeds, HostFeed } from './feeds.js';
export type { ValueInfo } from './graph.js';
export type { Strings } from './host-values.js';
export { loadOnnx, type OnnxOptions } from './load.js';
export type { OnnxModel } from './model.js';
export type { LoadStateOptions, StateOptions } from './state.js';
