export { ChainedScheduler, SequentialLR } from './combined-schedules.js';
export { CosineAnnealingWarmRestarts, CyclicLR, OneCycleLR, type PerGroup } from './cyclic-schedules.js';
export { ReduceLROnPlateau } from './plateau.js';
export { LRScheduler } from './scheduler.js';
export {
  ConstantLR,
  CosineAnnealingLR,
  ExponentialLR,
  LambdaLR,
  LinearLR,
  MultiStepLR,
  PolynomialLR,
  StepLR,
} from './schedules.js';
