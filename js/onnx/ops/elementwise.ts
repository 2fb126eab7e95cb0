import * as tw from '../../index.js';
import { isFloating } from '../../types.js';
import type { Call } from '../call.js';
import { filled } from '../lists.js';
import type { Lowering, Operators } from '../operator.js';
import { alongAxis, F } from './common.js';

type Tensor = tw.Tensor;

const unary =
  (op: (x: Tensor) => Tensor): Lowering =>
  (call) =>
    op(call.input());

/** Before opset 7, the second operand could be lined up with any axis of the first. */
function operands(call: Call): [tw.Operand, tw.Operand] {
  if (!call.has('axis') || !call.flag('broadcast')) return call.pair();
  const [a, b] = call.take(2);
  return [a, b.reshape([...b.shape, ...filled(a.ndim - call.axis() - b.ndim, 1)])];
}

// Every op takes a number on either side, though not all of their types say so.
const binary =
  (op: (a: Tensor, b: Tensor, call: Call) => Tensor): Lowering =>
  (call) =>
    op(...(operands(call) as [Tensor, Tensor]), call);

const plain = (op: (a: Tensor, b: Tensor) => Tensor): Lowering => binary((a, b) => op(a, b));

const variadic =
  (op: (a: Tensor, b: Tensor) => Tensor): Lowering =>
  (call) =>
    call.all().reduce((a, b) => op(a, b));

const gelu = (call: Call): Tensor => F.gelu(call.input(), call.oneOf('approximate', ['none', 'tanh']));

function swish(call: Call): Tensor {
  const [x, alpha] = [call.input(), call.number('alpha', 1)];
  return alpha === 1 ? F.silu(x) : x.mul(x.mul(alpha).sigmoid());
}

const UNARY = {
  Abs: tw.abs,
  Acos: tw.acos,
  Acosh: tw.acosh,
  Asin: tw.asin,
  Asinh: tw.asinh,
  Atan: tw.atan,
  Atanh: tw.atanh,
  BitwiseNot: tw.bitwiseNot,
  Ceil: tw.ceil,
  Cos: tw.cos,
  Cosh: tw.cosh,
  Erf: (x: Tensor) => x.erf().to(x.dtype),
  Exp: tw.exp,
  Expm1: tw.expm1,
  Floor: tw.floor,
  HardSwish: F.hardswish,
  IsNaN: tw.isnan,
  Log: tw.log,
  Log1p: tw.log1p,
  Mish: F.mish,
  Neg: tw.neg,
  Not: tw.logicalNot,
  Reciprocal: tw.reciprocal,
  Relu: tw.relu,
  Round: tw.round,
  Sigmoid: tw.sigmoid,
  Sign: tw.sign,
  Sin: tw.sin,
  Sinh: tw.sinh,
  Softplus: F.softplus,
  Softsign: F.softsign,
  Sqrt: tw.sqrt,
  Tan: tw.tan,
  Tanh: tw.tanh,
};

const BINARY = {
  Add: tw.add,
  And: tw.logicalAnd,
  BitwiseAnd: tw.bitwiseAnd,
  BitwiseOr: tw.bitwiseOr,
  BitwiseXor: tw.bitwiseXor,
  Equal: tw.eq,
  Greater: tw.gt,
  GreaterOrEqual: tw.ge,
  Less: tw.lt,
  LessOrEqual: tw.le,
  Mul: tw.mul,
  Or: tw.logicalOr,
  Sub: tw.sub,
  Xor: tw.logicalXor,
};

export const elementwise: Operators = {
  ...Object.fromEntries(Object.entries(UNARY).map(([name, op]) => [name, unary(op)])),
  ...Object.fromEntries(Object.entries(BINARY).map(([name, op]) => [name, plain(op)])),

  BitShift: binary((a, b, call) =>
    call.choice('direction', { LEFT: tw.bitwiseLeftShift, RIGHT: tw.bitwiseRightShift })(a, b),
  ),
  Div: binary((a, b, call) => tw.div(a, b, isFloating(call.peek().dtype) ? null : 'trunc')),
  Mod: binary((a, b, call) => (call.flag('fmod') ? tw.fmod(a, b) : tw.remainder(a, b))),
  Pow(call) {
    // The exponent has a type of its own, so the base must bring its dtype along.
    const [base, exponent] = call.has('axis') ? operands(call) : [call.input(), call.operand(1)];
    return tw.pow(base as Tensor, exponent).to((base as Tensor).dtype);
  },
  Where: (call) => tw.where(call.input(), ...call.pair(1)),

  Max: variadic(tw.maximum),
  Min: variadic(tw.minimum),
  Sum: variadic(tw.add),
  Mean: (call) => (variadic(tw.add)(call) as Tensor).div(call.values.length),

  Celu: (call) => F.celu(call.input(), call.number('alpha', 1)),
  Clip(call) {
    const bound = (name: string, index: number) =>
      call.has(name) ? call.number(name) : call.values[index] ? call.operand(index) : null;
    const [x, min, max] = [call.input(), bound('min', 1), bound('max', 2)];
    return min === null && max === null ? x : x.clamp(min, max);
  },
  Elu: (call) => F.elu(call.input(), call.number('alpha', 1)),
  Gelu: gelu,
  GeGLU: (call) => gelu(call).mul(call.input(1)),
  HardSigmoid: (call) => F.hardsigmoid(call.input(), false, call.number('alpha', 0.2), call.number('beta', 0.5)),
  IsInf(call) {
    const [x, negative, positive] = [
      call.input(),
      call.flag('detect_negative', true),
      call.flag('detect_positive', true),
    ];
    if (negative && positive) return x.isinf();
    return negative || positive ? x.eq(negative ? -Infinity : Infinity) : tw.zerosLike(x, 'bool');
  },
  LeakyRelu: (call) => F.leakyRelu(call.input(), call.number('alpha', 0.01)),
  PRelu(call) {
    const [x, slope] = call.take(2);
    const perChannel = call.opset < 7 && slope.ndim === 1 && x.ndim > 1;
    return tw.where(x.lt(0), x.mul(perChannel ? alongAxis(slope, 1, x.ndim) : slope), x);
  },
  Selu: (call) =>
    F.elu(call.input(), call.number('alpha', 1.6732632423543772)).mul(call.number('gamma', 1.0507009873554805)),
  Shrink(call) {
    const [x, bias, limit] = [call.input(), call.number('bias', 0), call.number('lambd', 0.5)];
    return tw.where(x.lt(-limit), x.add(bias), tw.where(x.gt(limit), x.sub(bias), 0)).to(x.dtype);
  },
  Swish: swish,
  SwiGLU: (call) => swish(call).mul(call.input(1)),
  ThresholdedRelu(call) {
    const x = call.input();
    return tw.where(x.gt(call.number('alpha', 1)), x, 0);
  },
};
