import { type Arguments, bind, input, ints, type Parameters, tensor } from '../../ops/parameters.js';
import type { Tensor } from '../../tensor.js';
import type { Ints } from '../../types.js';
import { type Configured, configured, type Unary, wrapping } from '../configured.js';
import * as F from '../functional/index.js';
import { ceilMode, dilation, kernelSize, outputSize, padding, returnIndices, windowStride } from '../spatial.js';

/** What the modules that take maxima have. */
interface Maxima {
  /** The maxima. With `returnIndices` the result is [maxima, indices]; give that type as the type argument. */
  forward<Result extends Tensor | [Tensor, Tensor] = Tensor>(input: Tensor): NoInfer<Result>;
}

type Pooling = (...args: never) => unknown;

/** A module whose stride is by default its kernel's size. */
function sliding<P extends Parameters, Members>(op: Pooling, parameters: P): Configured<P, Members & { stride: Ints }> {
  type Window = new (...args: unknown[]) => { kernelSize: Ints; stride: Ints | null };
  return class extends (wrapping(op, parameters) as unknown as Window) {
    constructor(...args: unknown[]) {
      super(...args);
      this.stride ??= this.kernelSize;
    }
  } as never;
}

const MAX = [kernelSize, windowStride, padding, dilation, returnIndices, ceilMode] as const;
const ADAPTIVE_MAX = [outputSize, returnIndices] as const;
const [, ...AVERAGE] = F.avgPool1d.parameters;

const maxPool = (op: Pooling) => sliding<typeof MAX, Maxima>(op, MAX);
const avgPool = (op: Pooling) => sliding<typeof AVERAGE, Unary>(op, AVERAGE);
const adaptiveMaxPool = (op: Pooling) => wrapping<typeof ADAPTIVE_MAX, Maxima>(op, ADAPTIVE_MAX);

const UNPOOLING = [kernelSize, windowStride, ints('padding', 0)] as const;
const POOLED = [input, tensor('indices'), ints('outputSize', null)] as const;

/** What the inverses of max pooling have. */
interface Unpooling {
  /** `outputSize` chooses among the sizes that pool to the same one. */
  forward(...args: Arguments<typeof POOLED>): Tensor;
}

function maxUnpool(op: typeof F.maxUnpool1d): Configured<typeof UNPOOLING, Unpooling> {
  return class extends configured(UNPOOLING) {
    forward(...args: unknown[]): Tensor {
      const { input, indices, outputSize } = bind(this.constructor.name, POOLED, args);
      return op(input, indices, this.kernelSize, this.stride, this.padding, outputSize);
    }
  };
}

/** The largest value in each window of the last dimension. */
export class MaxPool1d extends maxPool(F.maxPool1d) {}
/** The largest value in each window of the last two dimensions. */
export class MaxPool2d extends maxPool(F.maxPool2d) {}
/** The largest value in each window of the last three dimensions. */
export class MaxPool3d extends maxPool(F.maxPool3d) {}
/** The mean of each window of the last dimension. */
export class AvgPool1d extends avgPool(F.avgPool1d) {}
/** The mean of each window of the last two dimensions. */
export class AvgPool2d extends avgPool(F.avgPool2d) {}
/** The mean of each window of the last three dimensions. */
export class AvgPool3d extends avgPool(F.avgPool3d) {}
/** Maxima over windows that bring the last dimension to `outputSize`. */
export class AdaptiveMaxPool1d extends adaptiveMaxPool(F.adaptiveMaxPool1d) {}
/** Maxima over windows that bring the last two dimensions to `outputSize`. */
export class AdaptiveMaxPool2d extends adaptiveMaxPool(F.adaptiveMaxPool2d) {}
/** Maxima over windows that bring the last three dimensions to `outputSize`. */
export class AdaptiveMaxPool3d extends adaptiveMaxPool(F.adaptiveMaxPool3d) {}
/** Means over windows that bring the last dimension to `outputSize`. */
export class AdaptiveAvgPool1d extends wrapping(F.adaptiveAvgPool1d) {}
/** Means over windows that bring the last two dimensions to `outputSize`. */
export class AdaptiveAvgPool2d extends wrapping(F.adaptiveAvgPool2d) {}
/** Means over windows that bring the last three dimensions to `outputSize`. */
export class AdaptiveAvgPool3d extends wrapping(F.adaptiveAvgPool3d) {}
/** The `normType`-norm of each window of the last dimension. */
export class LPPool1d extends wrapping(F.lpPool1d) {}
/** The `normType`-norm of each window of the last two dimensions. */
export class LPPool2d extends wrapping(F.lpPool2d) {}
/** The `normType`-norm of each window of the last three dimensions. */
export class LPPool3d extends wrapping(F.lpPool3d) {}
/** Zeros, with the maxima of `MaxPool1d` back at their indices. */
export class MaxUnpool1d extends maxUnpool(F.maxUnpool1d) {}
/** Zeros, with the maxima of `MaxPool2d` back at their indices. */
export class MaxUnpool2d extends maxUnpool(F.maxUnpool2d) {}
/** Zeros, with the maxima of `MaxPool3d` back at their indices. */
export class MaxUnpool3d extends maxUnpool(F.maxUnpool3d) {}
