import type { Parameters } from '../../ops/parameters.js';
import type { Tensor } from '../../tensor.js';
import { type Configured, forwarding, wrapping } from '../configured.js';
import * as F from '../functional/index.js';
import { ceilMode, dilation, kernelSize, outputSize, padding, returnIndices, windowStride } from '../spatial.js';

/** What the modules that take maxima have. */
interface Maxima {
  /** The maxima. With `returnIndices` it gives a pair of them and their positions, so name that type. */
  forward<Result extends Tensor | [Tensor, Tensor] = Tensor>(input: Tensor): NoInfer<Result>;
}

const maxima = <P extends Parameters>(op: (...args: never) => unknown, parameters: P) =>
  forwarding<Configured<P, Maxima>>(op, 1, parameters);

const MAX = [kernelSize, windowStride, padding, dilation, returnIndices, ceilMode] as const;
const ADAPTIVE_MAX = [outputSize, returnIndices] as const;

/** The largest value in each window of the last dimension. */
export class MaxPool1d extends maxima(F.maxPool1d, MAX) {}
/** The largest value in each window of the last two dimensions. */
export class MaxPool2d extends maxima(F.maxPool2d, MAX) {}
/** The largest value in each window of the last three dimensions. */
export class MaxPool3d extends maxima(F.maxPool3d, MAX) {}
/** The mean of each window of the last dimension. */
export class AvgPool1d extends wrapping(F.avgPool1d) {}
/** The mean of each window of the last two dimensions. */
export class AvgPool2d extends wrapping(F.avgPool2d) {}
/** The mean of each window of the last three dimensions. */
export class AvgPool3d extends wrapping(F.avgPool3d) {}
/** Maxima over windows that bring the last dimension to `outputSize`. */
export class AdaptiveMaxPool1d extends maxima(F.adaptiveMaxPool1d, ADAPTIVE_MAX) {}
/** Maxima over windows that bring the last two dimensions to `outputSize`. */
export class AdaptiveMaxPool2d extends maxima(F.adaptiveMaxPool2d, ADAPTIVE_MAX) {}
/** Maxima over windows that bring the last three dimensions to `outputSize`. */
export class AdaptiveMaxPool3d extends maxima(F.adaptiveMaxPool3d, ADAPTIVE_MAX) {}
/** Means over windows that bring the last dimension to `outputSize`. */
export class AdaptiveAvgPool1d extends wrapping(F.adaptiveAvgPool1d) {}
/** Means over windows that bring the last two dimensions to `outputSize`. */
export class AdaptiveAvgPool2d extends wrapping(F.adaptiveAvgPool2d) {}
/** Means over windows that bring the last three dimensions to `outputSize`. */
export class AdaptiveAvgPool3d extends wrapping(F.adaptiveAvgPool3d) {}
