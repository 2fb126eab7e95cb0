export { Adam, AdamW } from './adam.js';
export { Optimizer, type ParamGroup } from './optimizer.js';
export { SGD } from './sgd.js';
