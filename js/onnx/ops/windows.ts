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

/** How many windows fit without rounding up. */
export const outputSize = ({ size, stride, extent, before, after }: Window): number =>
  Math.floor((before + size + after - extent) / stride) + 1;

/** The one of three ops that takes this many spatial dimensions. */
export const forRank = <T>(windows: Window[], ...ops: [T, T, T]): T =>
  ops[windows.length - 1] ?? fail('UNSUPPORTED', `there can be 1, 2 or 3 spatial dimensions, not ${windows.length}`);
