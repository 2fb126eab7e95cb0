import * as lrScheduler from './lr-scheduler.js';

export * from './adaptive.js';
export { Adam, type AdamOptions, AdamW, RMSprop, type RmspropOptions, SGD, type SgdOptions } from './algorithms.js';
export type { ParamGroup, TensorOptions } from './group.js';
export * from './lbfgs.js';
export * from './muon.js';
export { type GroupOptions, Optimizer, type Params } from './optimizer.js';
export type { ParameterState } from './parameter-state.js';
export * as swaUtils from './swa-utils.js';
export type { TorchOptimizerState } from './torch-state.js';
export { lrScheduler };

// Errors use the classes' names, which a minifier would change.
for (const [value, type] of Object.entries(lrScheduler)) Object.defineProperty(type, 'name', { value });
