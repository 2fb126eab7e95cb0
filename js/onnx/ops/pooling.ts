import { type DType, full, fullLike, ones, type Tensor, zeros } from '../../index.js';
import { isFloating } from '../../types.js';
import type { Call } from '../call.js';
import { fail } from '../errors.js';
import { product, range } from '../lists.js';
import { type Operators, withHostInputs } from '../operator.js';
import { alongAxis, F, iota, limitsOf, padDimensions, toComputeType } from './common.js';
import { forRank, outputSize, sizesIfEmpty, type Window, windowOptions, windowsOf } from './windows.js';

const poolWindows = (call: Call): Window[] => windowsOf(call, call.peek().shape.slice(2), call.numbers('kernel_shape'));

const spatialDims = (x: Tensor): number[] => range(2, x.ndim);

/** The result for an input or an output with an empty spatial dimension. Any windows then hold only padding. */
function emptyPool(call: Call, windows: Window[], value: number, dtype: DType): Tensor | undefined {
  const sizes = sizesIfEmpty(windows, call.flag('ceil_mode'));
  return sizes && full([...call.peek().shape.slice(0, 2), ...sizes], value, dtype, call.device);
}

/** The sum of each window of a tensor that already has its padding, at any dilation. */
function windowSums(padded: Tensor, windows: Window[], ceilMode: boolean): Tensor {
  return windows.reduce((x, window, index) => {
    const { size, stride, dilation, extent, before, after } = window;
    const needed = (outputSize(window, ceilMode) - 1) * stride + extent;
    const whole = padDimensions(x, 2 + index, [[0, needed - (before + size + after)]]);
    return whole
      .unfold(2 + index, extent, stride)
      .at('...', `::${dilation}`)
      .sum(-1);
  }, padded);
}

function averagePool(call: Call): Tensor {
  const [x, windows] = [call.input(), poolWindows(call)];
  const [ceilMode, countIncludePad] = [call.flag('ceil_mode'), call.flag('count_include_pad')];
  const empty = emptyPool(call, windows, countIncludePad ? 0 : NaN, x.dtype);
  if (empty) return empty;
  const { stride, padding } = windowOptions(windows);
  if (windows.every(({ dilation, extent, before, after }) => dilation === 1 && Math.max(before, after) < extent)) {
    const op = forRank(windows, F.avgPool1d, F.avgPool2d, F.avgPool3d);
    return op(x, call.numbers('kernel_shape'), stride, padding, ceilMode, countIncludePad);
  }
  const sums = (each: Tensor, border: number) => windowSums(padDimensions(each, 2, padding, border), windows, ceilMode);
  const counts = sums(ones([1, 1, ...x.shape.slice(2)], 'float32', x.device), Number(countIncludePad));
  return sums(toComputeType(x), 0).div(counts).to(x.dtype);
}

/** Positions in a row-major image, as those of the same elements in a column-major one. */
function columnMajor(indices: Tensor, sizes: number[]): Tensor {
  const places = iota(product(sizes), indices).view(sizes.toReversed());
  return places.permute(range(0, sizes.length).reverse()).flatten().at(indices);
}

function maxPool(call: Call): Tensor[] {
  const [x, windows] = [call.input(), poolWindows(call)];
  const empty = emptyPool(call, windows, isFloating(x.dtype) ? -Infinity : limitsOf(x.dtype)[0], x.dtype);
  if (empty) return [empty, fullLike(empty, -1, 'int64')];
  const op = forRank(windows, F.maxPool1d, F.maxPool2d, F.maxPool3d);
  const settings = {
    ...windowOptions(windows),
    kernelSize: call.numbers('kernel_shape'),
    ceilMode: call.flag('ceil_mode'),
  };
  if (!call.wants(1)) return [op(x, settings)];
  const [values, indices] = op(x, { ...settings, returnIndices: true });
  const sizes = x.shape.slice(2);
  const planes = alongAxis(iota(x.size(0) * x.size(1), x), 1, x.ndim).unflatten(0, [x.size(0), x.size(1)]);
  return [values, planes.mul(product(sizes)).add(call.flag('storage_order') ? columnMajor(indices, sizes) : indices)];
}

/** The indices are positions in the whole flattened output, whose shape is that of the MaxPool's input. */
function maxUnpool(call: Call): Tensor {
  const [x, indices] = call.take(2);
  const sizes = poolWindows(call).map(
    ({ size, stride, extent, before, after }) => (size - 1) * stride + extent - before - after,
  );
  const shape = call.read(2) ?? [x.size(0), x.size(1), ...sizes];
  if (shape.length !== x.ndim) fail('SHAPE_MISMATCH', `output_shape must have ${x.ndim} sizes`);
  return zeros(shape, x.dtype, x.device).flatten().scatter(0, indices.flatten(), x.flatten()).view(shape);
}

/** The p-norm of the values that `sum` adds up. */
function norm(call: Call, sum: (powers: Tensor) => Tensor): Tensor {
  const [x, p] = [call.input(), call.number('p', 2)];
  return sum(toComputeType(x).abs().pow(p))
    .pow(1 / p)
    .to(x.dtype);
}

export const pooling: Operators = {
  AveragePool: averagePool,
  MaxPool: maxPool,
  MaxUnpool: withHostInputs([2], maxUnpool),
  LpPool(call) {
    const windows = poolWindows(call);
    const { padding } = windowOptions(windows);
    return (
      emptyPool(call, windows, 0, call.input().dtype) ??
      norm(call, (powers) => windowSums(padDimensions(powers, 2, padding), windows, call.flag('ceil_mode')))
    );
  },
  GlobalAveragePool: (call) => call.input().mean(spatialDims(call.input()), true),
  GlobalMaxPool: (call) => call.input().amax(spatialDims(call.input()), true),
  GlobalLpPool: (call) => norm(call, (powers) => powers.sum(spatialDims(powers), true)),
};
