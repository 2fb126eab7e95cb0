import { op } from '../../ops/op.js';
import { fusedActivation, input, ints, tensor } from '../../ops/parameters.js';
import { dilation, groups, namedPadding, padding, stride } from '../spatial.js';

const operands = [input, tensor('weight'), tensor('bias', null)] as const;
const convolution = (name: string) => op(name, [...operands, stride, namedPadding, dilation, groups, fusedActivation]);
const transposed = (name: string) =>
  op(name, [...operands, stride, padding, ints('outputPadding', 0), groups, dilation]);

/** Convolves [batch, channels, length] with a weight of [out, channels / groups, kernel]. */
export const conv1d = convolution('conv1d');
/** Convolves [batch, channels, height, width] with a weight of [out, channels / groups, ...kernel]. */
export const conv2d = convolution('conv2d');
/** Convolves [batch, channels, depth, height, width] with a weight of [out, channels / groups, ...kernel]. */
export const conv3d = convolution('conv3d');
/** The transpose of `conv1d`, with a weight of [channels, out / groups, kernel]. */
export const convTranspose1d = transposed('convTranspose1d');
/** The transpose of `conv2d`, with a weight of [channels, out / groups, ...kernel]. */
export const convTranspose2d = transposed('convTranspose2d');
/** The transpose of `conv3d`, with a weight of [channels, out / groups, ...kernel]. */
export const convTranspose3d = transposed('convTranspose3d');
