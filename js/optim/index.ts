export { Adam, AdamW, RMSprop, SGD } from './algorithms.js';
export type { ParamGroup } from './group.js';
export * as lrScheduler from './lr-scheduler.js';
export { Optimizer } from './optimizer.js';
