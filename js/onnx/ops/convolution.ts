import { cat, type Tensor, zeros } from '../../index.js';
import { NativeFunction } from '../../runtime/message.js';
import type { Call } from '../call.js';
import { fail } from '../errors.js';
import { item, product } from '../lists.js';
import { type Operators, withHostInputs } from '../operator.js';
import { alongAxis, F, iota, padDimensions } from './common.js';
import {
  autoPadding,
  forRank,
  outputSize,
  sizesIfEmpty,
  splitPadding,
  type Window,
  windowOptions,
  windowsOf,
} from './windows.js';

const fixedConv1d = new NativeFunction<Tensor>('fixed_conv1d', 'conv1d');

/** The result of a convolution that has no products to sum. */
export function biasOnly(x: Tensor, channels: number, sizes: number[], bias: Tensor | null): Tensor {
  const out = zeros([x.size(0), channels, ...sizes], x.dtype, x.device);
  return bias ? out.add(alongAxis(bias, 1, out.ndim)) : out;
}

/**
 * [batch, channels, length] with its channels adjacent in memory, as the kernels read them. A result takes its input's
 * layout, so of a chain of 1-d convolutions only the first makes a copy.
 */
const channelsLast = (x: Tensor): Tensor => (x.ndim === 3 ? x.transpose(1, 2).contiguous().transpose(1, 2) : x);

function convolve1d(x: Tensor, weight: Tensor, bias: Tensor | null, windows: Window[], groups: number): Tensor {
  const { stride, padding, dilation } = windowOptions(windows);
  const sequences = channelsLast(x);
  if (groups > 1 && weight.size(0) === groups && weight.size(1) === 1) {
    // The depthwise kernels take images.
    const options = { stride: [1, ...stride], padding: [[0, 0], ...padding], dilation: [1, ...dilation], groups };
    return F.conv2d(sequences.unsqueeze(2), weight.unsqueeze(2), bias, options).squeeze(2);
  }
  if (weight.requiresGrad) return F.conv1d(sequences, weight, bias, { stride, padding, dilation, groups });
  return fixedConv1d.call([sequences, weight, bias, stride, padding, dilation, groups]);
}

export function convolve(call: Call, x: Tensor, weight: Tensor, bias: Tensor | null): Tensor {
  const windows = windowsOf(call, x.shape.slice(2), weight.shape.slice(2));
  const sizes = weight.numel() === 0 ? windows.map((window) => outputSize(window)) : sizesIfEmpty(windows);
  if (sizes) return biasOnly(x, weight.size(0), sizes, bias);
  const groups = call.number('group', 1);
  if (windows.length === 1) return convolve1d(x, weight, bias, windows, groups);
  return forRank(windows, F.conv1d, F.conv2d, F.conv3d)(x, weight, bias, { ...windowOptions(windows), groups });
}

function convTranspose(call: Call): Tensor {
  const [[x, weight], bias, same] = [call.take(2), call.optional(2), autoPadding(call)];
  const [extras, wanted] = [call.numbers('output_padding', []), call.numbers('output_shape', []).slice(2 - x.ndim)];
  const windows = windowsOf(call, x.shape.slice(2), weight.shape.slice(2)).map((window, dim) => {
    const extra = extras[dim] ?? 0;
    const whole = (window.size - 1) * window.stride + window.extent + extra;
    const size = wanted[dim] ?? (same ? window.size * window.stride : undefined);
    const cropped = size === undefined ? window : splitPadding(Math.max(0, whole - size), same === 'upper');
    return { ...window, before: cropped.before, after: cropped.after - extra - Math.max(0, (size ?? 0) - whole) };
  });
  const groups = call.number('group', 1);
  const sizes = windows.map(({ size, stride, extent, before, after }) => (size - 1) * stride + extent - before - after);
  const cropsEverything = windows.some(({ after }, dim) => item(sizes, dim) + Math.min(0, after) <= 0);
  if (Math.min(...sizes) >= 0 && (cropsEverything || [...x.shape.slice(1), weight.numel()].includes(0))) {
    return biasOnly(x, weight.size(1) * groups, sizes, bias);
  }
  // Padding crops here, so where it is negative the result has to grow afterwards.
  const growth = windows.map(({ after }) => [0, Math.max(0, -after)]);
  const grows = growth.flat().some(Boolean);
  const settings = windowOptions(windows.map((window) => ({ ...window, after: Math.max(0, window.after) })));
  const op = forRank(windows, F.convTranspose1d, F.convTranspose2d, F.convTranspose3d);
  const out = padDimensions(op(channelsLast(x), weight, grows ? null : bias, { ...settings, groups }), 2, growth);
  return grows && bias ? out.add(alongAxis(bias, 1, out.ndim)) : out;
}

function col2im(call: Call): Tensor {
  const x = call.input();
  const windows = windowsOf(call, call.list(1), call.list(2));
  const padded = windows.map(({ before, size, after }) => before + size + after);
  // Where each tap of each window lies in the flattened, padded image: [...kernel, ...windows].
  let indices = zeros([], 'int64', x.device);
  for (const [dim, window] of windows.entries()) {
    const taps = alongAxis(iota(window.kernel, x).mul(window.dilation), dim, 2 * windows.length);
    const starts = alongAxis(iota(outputSize(window), x).mul(window.stride), dim, windows.length);
    indices = indices.mul(item(padded, dim)).add(taps.add(starts));
  }
  const columns = x.unflatten(1, [-1, product(call.list(2))]).flatten(2);
  if (columns.size(2) !== indices.numel()) fail('SHAPE_MISMATCH', 'the input must have one column for each window');
  const blank = zeros([x.size(0), columns.size(1), product(padded)], x.dtype, x.device);
  const image = blank.indexAdd(2, indices.flatten(), columns).unflatten(2, padded);
  return padDimensions(
    image,
    2,
    windows.map(({ before, after }) => [-before, -after]),
  );
}

/** A depthwise convolution over time that carries the last inputs from one call to the next. */
function causalConv(call: Call): Tensor[] {
  const [[x, weight], bias, past] = [call.take(2), call.optional(2), call.optional(3)];
  const [dilation, length] = [call.number('dilation', 1), x.size(2)];
  if (dilation < 1) fail('INVALID_ARGUMENT', 'the dilation must be positive');
  const history = (weight.size(2) - 1) * dilation;
  if (past && past.size(2) !== history) fail('SHAPE_MISMATCH', `past_state must hold ${history} steps`);
  const padded = past ? cat([past, x], 2) : padDimensions(x, 2, [[history, 0]]);
  const out = x.numel() > 0 ? F.conv1d(padded, weight, bias, { dilation, groups: x.size(1) }) : x;
  const activates = call.choice('activation', { none: false, silu: true, swish: true });
  return [activates ? F.silu(out) : out, padded.narrow(2, length, history)];
}

export const convolution: Operators = {
  Conv: (call) => convolve(call, ...call.take(2), call.optional(2)),
  ConvTranspose: convTranspose,
  CausalConvWithState: causalConv,
  Col2Im: withHostInputs([1, 2], col2im),
};
