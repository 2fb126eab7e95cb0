import { op, opWithOutputs } from '../../ops/op.js';
import { flag, input, ints, number, type Parameters, tensor } from '../../ops/parameters.js';
import { ceilMode, dilation, kernelSize, outputSize, padding, returnIndices, windowStride } from '../spatial.js';

const maximum = <const P extends Parameters>(name: string, parameters: P) =>
  opWithOutputs(name, parameters, 'returnIndices');
const maxPool = (name: string) =>
  maximum(name, [input, kernelSize, windowStride, padding, dilation, ceilMode, returnIndices]);
const avgPool = (name: string) =>
  op(name, [
    input,
    kernelSize,
    windowStride,
    padding,
    ceilMode,
    flag('countIncludePad', true),
    number('divisorOverride', null),
  ]);
const lpPool = (name: string) => op(name, [input, number('normType'), kernelSize, windowStride, ceilMode]);
const maxUnpool = (name: string) =>
  op(name, [input, tensor('indices'), kernelSize, windowStride, ints('padding', 0), ints('outputSize', null)]);

/** The largest value in each window of the last dimension. */
export const maxPool1d = maxPool('maxPool1d');
/** The largest value in each window of the last two dimensions. */
export const maxPool2d = maxPool('maxPool2d');
/** The largest value in each window of the last three dimensions. */
export const maxPool3d = maxPool('maxPool3d');
/** The mean of each window of the last dimension. */
export const avgPool1d = avgPool('avgPool1d');
/** The mean of each window of the last two dimensions. */
export const avgPool2d = avgPool('avgPool2d');
/** The mean of each window of the last three dimensions. */
export const avgPool3d = avgPool('avgPool3d');
/** Means over windows that bring the last dimension to `outputSize`. */
export const adaptiveAvgPool1d = op('adaptiveAvgPool1d', [input, outputSize]);
/** Means over windows that bring the last two dimensions to `outputSize`. */
export const adaptiveAvgPool2d = op('adaptiveAvgPool2d', [input, outputSize]);
/** Means over windows that bring the last three dimensions to `outputSize`. */
export const adaptiveAvgPool3d = op('adaptiveAvgPool3d', [input, outputSize]);
/** Maxima over windows that bring the last dimension to `outputSize`. */
export const adaptiveMaxPool1d = maximum('adaptiveMaxPool1d', [input, outputSize, returnIndices]);
/** Maxima over windows that bring the last two dimensions to `outputSize`. */
export const adaptiveMaxPool2d = maximum('adaptiveMaxPool2d', [input, outputSize, returnIndices]);
/** Maxima over windows that bring the last three dimensions to `outputSize`. */
export const adaptiveMaxPool3d = maximum('adaptiveMaxPool3d', [input, outputSize, returnIndices]);
/** The `normType`-norm of each window of the last dimension. */
export const lpPool1d = lpPool('lpPool1d');
/** The `normType`-norm of each window of the last two dimensions. */
export const lpPool2d = lpPool('lpPool2d');
/** The `normType`-norm of each window of the last three dimensions. */
export const lpPool3d = lpPool('lpPool3d');
/** Zeros, with the maxima of `maxPool1d` back at their `indices`. */
export const maxUnpool1d = maxUnpool('maxUnpool1d');
/** Zeros, with the maxima of `maxPool2d` back at their `indices`. */
export const maxUnpool2d = maxUnpool('maxUnpool2d');
/** Zeros, with the maxima of `maxPool3d` back at their `indices`. */
export const maxUnpool3d = maxUnpool('maxUnpool3d');
