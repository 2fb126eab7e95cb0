import { op } from './op.js';
import { flag, input, kind, number, operand, other, scalar, tensor } from './parameters.js';

const unary = (name: string) => op(name, [input]);
const binary = (name: string) => op(name, [operand('input'), other]);
const ofTensors = (name: string) => op(name, [input, tensor('other')]);
const alpha = scalar('alpha', 1);
const beta = scalar('beta', 1);

/** The absolute value. */
export const abs = unary('abs');
/** The negation. */
export const neg = unary('neg');
/** -1, 0 or 1. */
export const sign = unary('sign');
/** input / abs(input), or 0. For a real tensor it is `sign`. */
export const sgn = unary('sgn');
/** The input itself. */
export const positive = unary('positive');
/** Whether the sign bit is set, as it is in -0. */
export const signbit = unary('signbit');
/** Zero in place of negative values. */
export const relu = unary('relu');
/** 1 / input. */
export const reciprocal = unary('reciprocal');
/** input². */
export const square = unary('square');
/** The square root. */
export const sqrt = unary('sqrt');
/** 1 / √input. */
export const rsqrt = unary('rsqrt');
/** e to the power of input. */
export const exp = unary('exp');
/** The natural logarithm. */
export const log = unary('log');
/** The sine. */
export const sin = unary('sin');
/** The cosine. */
export const cos = unary('cos');
/** The hyperbolic tangent. */
export const tanh = unary('tanh');
/** 1 / (1 + e^-input). */
export const sigmoid = unary('sigmoid');
/** Whether each element is NaN. */
export const isnan = unary('isnan');
/** Whether each element is infinite. */
export const isinf = unary('isinf');
/** Whether each element is minus infinity. */
export const isneginf = unary('isneginf');
/** Whether each element is plus infinity. */
export const isposinf = unary('isposinf');
/** Whether each element is neither infinite nor NaN. */
export const isfinite = unary('isfinite');
/** Rounds down. */
export const floor = unary('floor');
/** Rounds up. */
export const ceil = unary('ceil');
/** Rounds towards zero. */
export const trunc = unary('trunc');
/** The fractional part, input - trunc(input). */
export const frac = unary('frac');
/** Rounds to `decimals` places, with ties to even. */
export const round = op('round', [input, number('decimals', 0)]);
/** 2 to the power of input. */
export const exp2 = unary('exp2');
/** e^input - 1, accurate near zero. */
export const expm1 = unary('expm1');
/** log(1 + input), accurate near zero. */
export const log1p = unary('log1p');
/** The base-2 logarithm. */
export const log2 = unary('log2');
/** The base-10 logarithm. */
export const log10 = unary('log10');
/** The inverse of `sigmoid`, after clamping input to [eps, 1 - eps]. */
export const logit = op('logit', [input, number('eps', null)]);
/** The tangent. */
export const tan = unary('tan');
/** The inverse sine. */
export const asin = unary('asin');
/** The inverse cosine. */
export const acos = unary('acos');
/** The inverse tangent. */
export const atan = unary('atan');
/** The hyperbolic sine. */
export const sinh = unary('sinh');
/** The hyperbolic cosine. */
export const cosh = unary('cosh');
/** The inverse hyperbolic sine. */
export const asinh = unary('asinh');
/** The inverse hyperbolic cosine. */
export const acosh = unary('acosh');
/** The inverse hyperbolic tangent. */
export const atanh = unary('atanh');
/** sin(π × input) / (π × input), and 1 at zero. */
export const sinc = unary('sinc');
/** Radians from degrees. */
export const deg2rad = unary('deg2rad');
/** Degrees from radians. */
export const rad2deg = unary('rad2deg');
/** The error function. */
export const erf = unary('erf');
/** 1 - erf(input), accurate for large input. */
export const erfc = unary('erfc');
/** The inverse of `erf`. */
export const erfinv = unary('erfinv');
/** The logarithm of the absolute value of the gamma function. */
export const lgamma = unary('lgamma');
/** The derivative of `lgamma`. */
export const digamma = unary('digamma');
/** The logarithm of the multivariate gamma function of dimension `p`. */
export const mvlgamma = op('mvlgamma', [input, number('p')]);
/** The modified Bessel function of the first kind and order 0. */
export const i0 = unary('i0');
/** Zero in place of values within `lambd` of it. */
export const hardshrink = op('hardshrink', [input, number('lambd', 0.5)]);
/** Replaces NaN and the infinities; by default with 0 and the dtype's extremes. */
export const nanToNum = op('nanToNum', [input, number('nan', null), number('posinf', null), number('neginf', null)]);
/** Flips every bit. */
export const bitwiseNot = unary('bitwiseNot');
/** Whether each element is zero. */
export const logicalNot = unary('logicalNot');

/** beta × input + alpha × other. */
export const add = op('add', [operand('input'), other, alpha, beta]);
/** beta × input - alpha × other. */
export const sub = op('sub', [operand('input'), other, alpha, beta]);
/** alpha × input × other. */
export const mul = op('mul', [operand('input'), other, alpha]);
/** alpha × input / other, rounded if `roundingMode` is given. */
export const div = op('div', [operand('input'), other, kind<'trunc' | 'floor'>()('roundingMode', null), alpha]);
/** input to the power of exponent. */
export const pow = op('pow', [operand('input'), operand('exponent')]);
/** `pow`, in `float64`. */
export const floatPower = op('floatPower', [operand('input'), operand('exponent')]);
/** The larger of each pair, or NaN if either is. */
export const maximum = binary('maximum');
/** The smaller of each pair, or NaN if either is. */
export const minimum = binary('minimum');
/** The larger of each pair, ignoring NaN unless both are. */
export const fmax = ofTensors('fmax');
/** The smaller of each pair, ignoring NaN unless both are. */
export const fmin = ofTensors('fmin');
/** input = other. */
export const eq = binary('eq');
/** input ≠ other. */
export const ne = binary('ne');
/** input < other. */
export const lt = binary('lt');
/** input ≤ other. */
export const le = binary('le');
/** input > other. */
export const gt = binary('gt');
/** input ≥ other. */
export const ge = binary('ge');
/** Whether both are non-zero. */
export const logicalAnd = binary('logicalAnd');
/** Whether either is non-zero. */
export const logicalOr = binary('logicalOr');
/** Whether exactly one is non-zero. */
export const logicalXor = binary('logicalXor');
/** The bits set in both. */
export const bitwiseAnd = binary('bitwiseAnd');
/** The bits set in either. */
export const bitwiseOr = binary('bitwiseOr');
/** The bits set in exactly one. */
export const bitwiseXor = binary('bitwiseXor');
/** input << other. */
export const bitwiseLeftShift = binary('bitwiseLeftShift');
/** input >> other, keeping the sign. */
export const bitwiseRightShift = binary('bitwiseRightShift');
/** input / other, rounded down. */
export const floorDivide = binary('floorDivide');
/** The remainder with the sign of input. */
export const fmod = binary('fmod');
/** The remainder with the sign of other. */
export const remainder = binary('remainder');
/** The angle of the point (other, input). */
export const atan2 = binary('atan2');
/** √(input² + other²). */
export const hypot = binary('hypot');
/** log(e^input + e^other). */
export const logaddexp = ofTensors('logaddexp');
/** log₂(2^input + 2^other). */
export const logaddexp2 = ofTensors('logaddexp2');
/** input × 2^other. */
export const ldexp = ofTensors('ldexp');
/** The magnitude of input, with the sign of other. */
export const copysign = op('copysign', [input, other]);
/** 0 where input is negative, 1 where it is positive, and `values` where it is zero. */
export const heaviside = op('heaviside', [input, tensor('values')]);
/** The greatest common divisor. */
export const gcd = ofTensors('gcd');
/** The least common multiple. */
export const lcm = ofTensors('lcm');
/** input × log(other), or zero where input is zero. */
export const xlogy = binary('xlogy');
/** The regularised lower incomplete gamma function of shape `input`, from 0 to `other`. */
export const igamma = ofTensors('igamma');
/** 1 - igamma(input, other), accurate where that is small. */
export const igammac = ofTensors('igammac');
/** Whether each pair differs by at most atol + rtol × abs(other). */
export const isclose = op('isclose', [
  input,
  tensor('other'),
  number('rtol', 1e-5),
  number('atol', 1e-8),
  flag('equalNan', false),
]);

/** input + value × tensor1 × tensor2. */
export const addcmul = op('addcmul', [input, tensor('tensor1'), tensor('tensor2'), scalar('value', 1)]);
/** input + value × tensor1 / tensor2. */
export const addcdiv = op('addcdiv', [input, tensor('tensor1'), tensor('tensor2'), scalar('value', 1)]);
/** input + weight × (end - input). */
export const lerp = op('lerp', [input, tensor('end'), operand('weight')]);
/** Keeps input between `min` and `max`. */
export const clamp = op('clamp', [input, operand('min', null), operand('max', null)]);
/** `value` where `mask` is true, and input elsewhere. */
export const maskedFill = op('maskedFill', [input, tensor('mask'), operand('value')]);
