export { detectAnomaly } from './anomaly.js';
export { backwardFromAll as backward, grad } from './backward.js';
export { CustomFunction as Function, type FunctionContext, type FunctionDefinition } from './custom-function.js';
export { type GradcheckOptions, gradcheck, gradgradcheck } from './gradcheck.js';
