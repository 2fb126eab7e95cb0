// The sliding-window attributes that convolution and pooling share.
import type { Call } from '../call.js';
import { fail, shapeText } from '../errors.js';
import { filled, item } from '../lists.js';

/** The windows along one spatial dimension. */
export interface Window {
  size: number;
  kernel: number;
  stride: number;
  dilation: number;
  /** The effective kernel size, with dilation. */
  extent: number;
  before: number;
  after: number;
}

/** Splits padding in two. An odd element goes after, or before for SAME_LOWER. */
export function splitPadding(total: number, oddAfter: boolean): { before: number; after: number } {
  const before = oddAfter ? Math.floor(total / 2) : Math.ceil(total / 2);
  return { before, after: total - before };
}

export const autoPadding = (call: Call) =>
  call.choice('auto_pad', { NOTSET: null, '': null, VALID: null, SAME_UPPER: 'upper', SAME_LOWER: 'lower' });

export function windowsOf(call: Call, sizes: number[], kernels: number[]): Window[] {
  const count = sizes.length;
  const [strides, dilations] = [call.numbers('strides', filled(count, 1)), call.numbers('dilations', filled(count, 1))];
  const [pads, same] = [call.numbers('pads', filled(2 * count, 0)), autoPadding(call)];
  if (kernels.length !== count)
    fail('SHAPE_MISMATCH', `a kernel of ${shapeText(kernels)} does not suit ${shapeText(sizes)}`);
  return sizes.map((size, dim) => {
    const [kernel, stride, dilation] = [item(kernels, dim), item(strides, dim), item(dilations, dim)];
    if (Math.min(kernel, stride, dilation) < 1)
      fail('INVALID_ARGUMENT', 'kernels, strides and dilations must be positive');
    const extent = (kernel - 1) * dilation + 1;
    const needed = Math.max(0, (Math.ceil(size / stride) - 1) * stride + extent - size);
    const sides = same
      ? splitPadding(needed, same === 'upper')
      : { before: item(pads, dim), after: item(pads, count + dim) };
    return { size, kernel, stride, dilation, extent, ...sides };
  });
}

/** Windows as the arguments of the core's ops. */
export const windowOptions = (windows: Window[]) => ({
  stride: windows.map(({ stride }) => stride),
  padding: windows.map(({ before, after }) => [before, after]),
  dilation: windows.map(({ dilation }) => dilation),
});

/** How many windows there are. `ceilMode` adds one that overhangs, unless it would start in the padding after the input. */
export function outputSize({ size, stride, extent, before, after }: Window, ceilMode = false): number {
  const last = (ceilMode ? Math.ceil : Math.floor)((before + size + after - extent) / stride);
  return ceilMode && last * stride >= before + size ? last : last + 1;
}

/** The spatial sizes of the output, if that or the input has an empty one. The core's ops refuse both, as PyTorch's do. */
export function sizesIfEmpty(windows: Window[], ceilMode = false): number[] | undefined {
  const sizes = windows.map((window) => outputSize(window, ceilMode));
  const isEmpty = sizes.includes(0) || windows.some(({ size }) => size === 0);
  return isEmpty ? sizes.map((size) => Math.max(0, size)) : undefined;
}

/** The one of three ops that takes this many spatial dimensions. */
export const forRank = <T>(windows: Window[], ...ops: [T, T, T]): T =>
  ops[windows.length - 1] ?? fail('UNSUPPORTED', `there can be 1, 2 or 3 spatial dimensions, not ${windows.length}`);
