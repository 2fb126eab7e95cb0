import { op } from './op.js';
import { input, operand, other, scalar } from './parameters.js';

const unary = (name: string) => op(name, [input]);
const binary = (name: string) => op(name, [operand('input'), other]);
const alpha = scalar('alpha', 1);
const beta = scalar('beta', 1);

/** The absolute value. */
export const abs = unary('abs');
/** The negation. */
export const neg = unary('neg');
/** -1, 0 or 1. */
export const sign = unary('sign');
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
/** Whether each element is zero. */
export const logicalNot = unary('logicalNot');

/** beta × input + alpha × other. */
export const add = op('add', [operand('input'), other, alpha, beta]);
/** beta × input - alpha × other. */
export const sub = op('sub', [operand('input'), other, alpha, beta]);
/** alpha × input × other. */
export const mul = op('mul', [operand('input'), other, alpha]);
/** input / other. */
export const div = binary('div');
/** input to the power of exponent. */
export const pow = op('pow', [operand('input'), operand('exponent')]);
/** The larger of each pair, or NaN if either is. */
export const maximum = binary('maximum');
/** The smaller of each pair, or NaN if either is. */
export const minimum = binary('minimum');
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
/** Whether both are not zero. */
export const logicalAnd = binary('logicalAnd');
/** Whether either is not zero. */
export const logicalOr = binary('logicalOr');
