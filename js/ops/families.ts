// The ops that are both functions and methods of their first argument.

export * from './aliases.js';
export * from './complex.js';
export * from './diagonals.js';
export * from './elementwise.js';
export * from './indexing.js';
export * from './matrices.js';
export * from './ordering.js';
export * from './products.js';
export * from './rearranging.js';
export * from './reductions.js';
export * from './sampling.js';
export * from './scattering.js';
export * from './short-time.js';
export * from './statistics.js';
export * from './views.js';
