// Exact products of 8-bit integers, which every quantised operator is built on.
import { type DType, type Operand, Tensor, where, zeros } from '../../index.js';
import { limitsOf } from './common.js';

/** Integers that stand for (value - zero point) × scale. Both parameters broadcast to the values. */
export interface Quantised {
  values: Tensor;
  zeroPoint?: Tensor | null;
  scale?: Tensor | null;
}

/** Rounds `levels`, which are already divided by their scale, to integers of `dtype`. */
export function saturate(levels: Tensor, zeroPoint: Operand, dtype: DType): Tensor {
  return levels
    .round()
    .add(zeroPoint)
    .clamp(...limitsOf(dtype))
    .to(dtype);
}

/** DynamicQuantizeLinear: `uint8` over the range of `x` and 0. */
export function quantiseDynamically(x: Tensor): { values: Tensor; scale: Tensor; zeroPoint: Tensor } {
  const values = x.numel() > 0 ? x : zeros([], x.dtype, x.device);
  const [low, high] = [values.amin().clamp(null, 0), values.amax().clamp(0)];
  const scale = where(high.eq(low), 1, high.sub(low).div(255));
  const zeroPoint = saturate(low.neg().div(scale), 0, 'uint8');
  return { values: saturate(x.div(scale), zeroPoint, 'uint8'), scale, zeroPoint };
}

const centred = ({ values, zeroPoint }: Quantised): Tensor => values.int().sub(zeroPoint?.int() ?? 0);

/**
 * `matmul` of `a` and `b`, less their zero points. The result is the `int32` sums if `b` has no scale, and otherwise
 * `float32`: sums × (a's scale × b's scale). An `int32` bias is added before that scaling, and a floating one after it.
 * A floating tensor as `a` is quantised dynamically.
 */
export function integerMatmul(a: Quantised | Tensor, b: Quantised, bias: Tensor | null = null): Tensor {
  const left = a instanceof Tensor ? quantiseDynamically(a) : a;
  const product = centred(left).matmul(centred(b));
  const sums = bias?.dtype === 'int32' ? product.add(bias) : product;
  const scaled = b.scale ? sums.float().mul(b.scale.float().mul(left.scale?.float() ?? 1)) : sums;
  return bias && bias.dtype !== 'int32' ? scaled.add(bias) : scaled;
}
