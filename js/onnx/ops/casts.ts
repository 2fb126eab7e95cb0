import { type DType, type Tensor, where, zerosLike } from '../../index.js';
import { fail } from '../errors.js';
import { dtypeOf } from '../format/schema.js';
import type { Operators } from '../operator.js';
import { storedType } from '../values.js';
import { toComputeType } from './common.js';

/** How a floating dtype's bits are laid out, and the integer dtype that is worked in to build them. */
interface Layout {
  exponentBits: number;
  fractionBits: number;
  integer: DType;
}

const LAYOUTS: Partial<Record<DType, Layout>> = {
  float16: { exponentBits: 5, fractionBits: 10, integer: 'int32' },
  float32: { exponentBits: 8, fractionBits: 23, integer: 'int32' },
  float64: { exponentBits: 11, fractionBits: 52, integer: 'int64' },
};

const biasOf = ({ exponentBits }: Layout): number => 2 ** (exponentBits - 1) - 1;

/** The powers of two that add up to any exponent, largest first. */
const exponentSteps = ({ exponentBits }: Layout): number[] =>
  Array.from({ length: exponentBits - 1 }, (_, index) => 2 ** (exponentBits - 2 - index));

// No command reinterprets bits, so these two scale by powers of two, which is exact on both devices.

function bitsOf(x: Tensor, layout: Layout): Tensor {
  const { exponentBits, fractionBits, integer } = layout;
  const bias = biasOf(layout);
  let fraction = where(x.isfinite(), toComputeType(x).abs(), where(x.isnan(), 1.5, 1));
  let exponent = zerosLike(x, integer);
  for (const step of exponentSteps(layout)) {
    const large = fraction.ge(2 ** step);
    const small = fraction.lt(2 ** (1 - step)).logicalAnd(exponent.gt(step - bias));
    fraction = where(large, fraction.mul(2 ** -step), where(small, fraction.mul(2 ** step), fraction));
    exponent = exponent.add(where(large, step, where(small, -step, 0)).to(integer));
  }
  // A normal number's leading one carries into the exponent's field.
  const field = where(x.isfinite(), exponent, bias + 1).add(bias - 1);
  const sign = x
    .lt(0)
    .logicalOr(x.reciprocal().lt(0))
    .to(integer)
    .bitwiseLeftShift(exponentBits + fractionBits);
  return field
    .bitwiseLeftShift(fractionBits)
    .add(fraction.mul(2 ** fractionBits).to(integer))
    .bitwiseOr(sign);
}

function fromBits(bits: Tensor, layout: Layout, wide: DType): Tensor {
  const { exponentBits, fractionBits } = layout;
  const field = bits.bitwiseRightShift(fractionBits).bitwiseAnd(2 ** exponentBits - 1);
  const fraction = bits.bitwiseAnd(2 ** fractionBits - 1);
  const exponent = field.clamp(1).sub(biasOf(layout));
  let value = fraction
    .to(wide)
    .mul(2 ** -fractionBits)
    .add(field.gt(0));
  for (const step of exponentSteps(layout)) {
    const scaled = where(exponent.lt(0), value.mul(2 ** -step), value.mul(2 ** step));
    value = where(exponent.abs().bitwiseAnd(step).ne(0), scaled, value);
  }
  value = where(field.eq(2 ** exponentBits - 1), where(fraction.eq(0), Infinity, NaN), value);
  const negative = bits
    .bitwiseRightShift(exponentBits + fractionBits)
    .bitwiseAnd(1)
    .ne(0);
  return where(negative, value.neg(), value);
}

const widthOf = (dtype: DType): number => Number(/\d+/.exec(dtype) ?? 8);

export const casts: Operators = {
  Cast: (call) => call.input().to(call.dtype('to')),
  CastLike: (call) => call.input().to(storedType(call.peek(1).dtype, call.target)),
  BitCast(call) {
    const x = call.input();
    const dtype = dtypeOf(call.number('to')) ?? x.dtype;
    if (widthOf(dtype) !== widthOf(x.dtype)) fail('INVALID_DTYPE', `${dtype} does not have as many bits as ${x.dtype}`);
    const [from, to] = [LAYOUTS[x.dtype], LAYOUTS[dtype]];
    if (from === to) return x.to(dtype);
    if (from) return bitsOf(x, from).to(dtype);
    return fromBits(x.to((to as Layout).integer), to as Layout, dtype === 'float64' ? dtype : 'float32').to(dtype);
  },
};
