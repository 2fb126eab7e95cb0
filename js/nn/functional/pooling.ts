import { op, opWithOutputs } from '../../ops/op.js';
import { flag, input, number, type Parameters } from '../../ops/parameters.js';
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
