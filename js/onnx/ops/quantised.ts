// Operators on integers that stand for (value - zero point) × scale.
import type { DType, Operand, Tensor } from '../../index.js';
import { isFloating } from '../../types.js';
import type { Call } from '../call.js';
import { fail } from '../errors.js';
import { dtypeOf } from '../format/schema.js';
import { wrapAxis } from '../lists.js';
import type { Lowering, Operator, Operators } from '../operator.js';
import { alongAxis, limitsOf, toComputeType } from './common.js';
import { integerConvolution, integerMatmul, type Quantised, quantiseDynamically } from './integer-products.js';

/** The operators whose results can be far beyond `float16`'s range. */
export const INTEGER_PRODUCTS = ['ConvInteger', 'MatMulInteger', 'QLinearConv', 'QLinearMatMul'];

/** A scale or a zero point shaped for `x`: one for all, one for each position of `axis`, or one for each block. */
function broadcastParameter(parameter: Tensor, x: Tensor, axis: number, blockSize = 0): Tensor {
  if (parameter.numel() === 1) return parameter.reshape([]);
  const dim = wrapAxis(axis, x.ndim);
  if (blockSize > 0) return parameter.repeatInterleave(blockSize, dim).narrow(dim, 0, x.size(dim));
  return parameter.ndim === 1 ? alongAxis(parameter, dim, x.ndim) : parameter;
}

function saturate(levels: Tensor, zeroPoint: Operand, dtype: DType): Tensor {
  return levels
    .round()
    .add(zeroPoint)
    .clamp(...limitsOf(dtype))
    .to(dtype);
}

/** The scale and the zero point of QuantizeLinear or DequantizeLinear. */
function scaleAndZeroPoint(call: Call, x: Tensor): [Tensor, Tensor | null] {
  const shaped = (each: Tensor) => broadcastParameter(each, x, call.number('axis', 1), call.number('block_size', 0));
  const zeroPoint = call.optional(2);
  return [shaped(call.input(1)), zeroPoint && shaped(zeroPoint)];
}

/** The exact product of two quantised tensors, given the input positions of each and of its zero point. */
function integerProduct(call: Call, kind: 'MatMul' | 'Conv', ...inputIndices: [number, number][]): Tensor {
  // Zero points for each position follow the rows and the columns, or the input and output channels.
  const axes = kind === 'MatMul' ? [-2, -1] : [1, 0];
  const [a, b] = inputIndices.map(([index, zeroIndex], side) => {
    const [values, zeroPoint] = [call.input(index), call.optional(zeroIndex)];
    if (isFloating(values.dtype)) fail('INVALID_DTYPE', `input ${index} must be integers`);
    return { values, zeroPoint: zeroPoint && broadcastParameter(zeroPoint, values, axes[side] as number) };
  }) as [Quantised, Quantised];
  return kind === 'MatMul' ? integerMatmul(a, b) : integerConvolution(call, a, b, call.optional(8));
}

function requantised(kind: 'MatMul' | 'Conv'): Lowering {
  return (call) => {
    const sums = integerProduct(call, kind, [0, 2], [3, 5]);
    const scale = (index: number, axis: number) => broadcastParameter(call.input(index), sums, axis).float();
    const factor = scale(1, -2)
      .mul(scale(4, kind === 'Conv' ? 1 : -1))
      .div(scale(6, -2));
    return saturate(sums.float().mul(factor), broadcastParameter(call.input(7), sums, -2), call.peek(7).dtype);
  };
}

/** Scales are frozen, because the integer weights that they belong to cannot be trained. */
const withScales = (frozen: number[], lower: Lowering): Operator => ({ frozen, lower });

export const quantised: Operators = {
  QuantizeLinear: withScales([1], (call) => {
    const x = toComputeType(call.input());
    const [scale, zeroPoint] = scaleAndZeroPoint(call, x);
    const isHalf = dtypeOf(call.number('precision', 0)) === 'float16';
    const levels = isHalf ? x.half().div(scale.half()).float() : x.div(scale);
    return saturate(levels, zeroPoint ?? 0, zeroPoint?.dtype ?? call.dtype('output_dtype', 'uint8'));
  }),
  DequantizeLinear: withScales([1], (call) => {
    const x = call.input();
    const [scale, zeroPoint] = scaleAndZeroPoint(call, x);
    const levels = zeroPoint ? x.float().sub(zeroPoint) : x.float();
    return levels.mul(scale).to(call.dtype('output_dtype', scale.dtype));
  }),
  DynamicQuantizeLinear: (call) => quantiseDynamically(call.input()),
  MatMulInteger: (call) => integerProduct(call, 'MatMul', [0, 2], [1, 3]),
  ConvInteger: (call) => integerProduct(call, 'Conv', [0, 2], [1, 3]),
  QLinearMatMul: withScales([1, 4, 6], requantised('MatMul')),
  QLinearConv: withScales([1, 4, 6], requantised('Conv')),
};
