export { grad, gradAndValue, hessian, jacfwd, jacrev, jvp, vjp } from './derivatives.js';
export { functionalCall, type Members } from './functional-call.js';
export type { TreeOf } from './tree.js';
export type * from './types.js';
export { type Dims, vmap } from './vmap.js';
