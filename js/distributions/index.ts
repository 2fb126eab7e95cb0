import * as classes from './classes.js';
import './divergences.js';

export * from './classes.js';
export type { Constraint } from './constraints.js';
export * as constraints from './constraints.js';
export { type DistributionClass, klDivergence, registerKl } from './kl.js';

// Errors use the classes' names, which a minifier would change.
for (const [value, type] of Object.entries(classes)) Object.defineProperty(type, 'name', { value });
