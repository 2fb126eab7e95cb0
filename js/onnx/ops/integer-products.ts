// Exact products of 8-bit integers, which every quantised operator is built on.
import { Tensor } from '../../index.js';
import { nativeFunction } from '../../runtime/message.js';
import type { Call } from '../call.js';
import type { Operators } from '../operator.js';
import { alongAxis } from './common.js';
import { convolve } from './convolution.js';
import { outputSize, windowsOf } from './windows.js';

/** Integers that stand for (value - zero point) × scale. The zero point broadcasts to them, and the scale to a product. */
export interface Quantised {
  values: Tensor;
  zeroPoint?: Tensor | null;
  scale?: Tensor | null;
}

type Parts = [values: Tensor, zeroPoint: Tensor | null, scale: Tensor | null];

const partsOf = (operand: Quantised | Tensor): Parts =>
  operand instanceof Tensor
    ? [operand, null, null]
    : [operand.values, operand.zeroPoint ?? null, operand.scale ?? null];

const nativeMatmul = nativeFunction<[Parts, Parts, Tensor | null], Tensor>('integer_matmul', 'matmul');
const nativeConvolution = nativeFunction<unknown[], Tensor>('integer_convolution', 'convolution');

/** DynamicQuantizeLinear: the values in `uint8`, and the scale and the zero point that cover their range and 0. */
export const quantiseDynamically = nativeFunction<[Tensor], [Tensor, Tensor, Tensor]>('dynamic_quantize', 'quantise');

/**
 * `matmul` of `a` and `b`, less their zero points, plus a bias. The result is the `int32` sums if `b` has no scale, and
 * otherwise `float32`: sums × (a's scale × b's scale). A floating tensor as `a` is quantised dynamically. `b` is copied
 * in each call unless it is column-major.
 */
export const integerMatmul = (a: Quantised | Tensor, b: Quantised, bias: Tensor | null = null): Tensor =>
  nativeMatmul(partsOf(a), partsOf(b), bias);

/** The same for the convolution that a node describes. The weight's parameters and the bias are for each channel. */
export function integerConvolution(call: Call, x: Quantised | Tensor, weight: Quantised, bias: Tensor | null): Tensor {
  const [input, { values, zeroPoint, scale }] = [partsOf(x), weight];
  const windows = windowsOf(call, input[0].shape.slice(2), values.shape.slice(2));
  const positions = windows.map((window) => outputSize(window));
  if (Math.min(input[0].numel(), values.numel(), ...positions) <= 0) {
    // With nothing to sum, the result is the bias, or the error, of any convolution.
    const dtype = scale ? 'float32' : 'int32';
    return convolve(call, input[0].to(dtype), values.to(dtype), bias?.flatten() ?? null);
  }
  const along = (vector: Tensor | null | undefined, dim: number) =>
    vector ? alongAxis(vector, dim, values.ndim) : null;
  return nativeConvolution(
    input,
    [values, along(zeroPoint, 0), along(scale, 1)],
    along(bias, 1),
    positions,
    ...(['stride', 'before', 'dilation'] as const).map((field) => windows.map((window) => window[field])),
    call.number('group', 1),
  );
}

/** The same values and shape, with dimension `dim` innermost in memory. */
function withInnermost(x: Tensor, dim: number): Tensor {
  return x.ndim < 2 ? x : x.movedim(dim, -1).contiguous().movedim(-1, dim);
}

/** The operands of a fused product. The left one is floating if it has no scale. */
function operandsOf(call: Call): [Quantised, Quantised, Tensor | null] {
  const at = (first: number) => ({
    values: call.input(first),
    scale: call.optional(first + 1),
    zeroPoint: call.optional(first + 2),
  });
  return [at(0), at(3), call.optional(6)];
}

/** The operators that the loader puts in the place of quantised products and their weights. */
export const integerProductParts: Operators = {
  ColumnMajor: (call) => withInnermost(call.input(), -2),
  ChannelsLast: (call) => withInnermost(call.input(), 1),
  AsVector: (call) => call.input().reshape(-1),
  ScaledMatMul: (call) => integerMatmul(...operandsOf(call)),
  ScaledConv: (call) => integerConvolution(call, ...operandsOf(call)),
};
