export { Sequential } from './containers.js';
export * as functional from './functional/index.js';
export { AdaptiveAvgPool2d, BatchNorm2d, Conv2d, Flatten, Identity, Linear, MaxPool2d, ReLU } from './layers.js';
export { type IncompatibleKeys, Module, type StateDict } from './module.js';
export { Buffer, Parameter } from './state.js';
