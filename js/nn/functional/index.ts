export * from './activations.js';
export * from './convolution.js';
export * from './images.js';
export * from './linear.js';
export * from './losses.js';
export * from './normalization.js';
export * from './pooling.js';
export * from './sequences.js';
