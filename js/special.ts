// `torch.special`. Several of its functions are also at the top level, some under other names.
import * as elementwise from './ops/elementwise.js';
import { alias, op } from './ops/op.js';
import { input, operand, other } from './ops/parameters.js';

export { digamma, erf, erfc, erfinv, exp2, expm1, i0, log1p, logit, sinc, xlogy } from './ops/elementwise.js';
export { polygamma } from './ops/functions.js';
export { logSoftmax, logsumexp, softmax } from './ops/reductions.js';

/** -input × log(input): zero at 0, and minus infinity below. */
export const entr = op('entr', [input]);
/** e^(input²) × erfc(input), which does not underflow for large input. */
export const erfcx = op('erfcx', [input]);
/** e^-abs(input) × i0(input). */
export const i0e = op('i0e', [input]);
/** The modified Bessel function of the first kind and order 1. */
export const i1 = op('i1', [input]);
/** e^-abs(input) × i1(input). */
export const i1e = op('i1e', [input]);
/** The distribution function of the standard normal distribution. */
export const ndtr = op('ndtr', [input]);
/** The logarithm of `ndtr`, accurate in both tails. */
export const logNdtr = op('logNdtr', [input]);
/** The inverse of `ndtr`. */
export const ndtri = op('ndtri', [input]);
/** input × log1p(other), or zero where input is zero. */
export const xlog1py = op('xlog1py', [operand('input'), other]);

/** The same as `sigmoid`. */
export const expit = alias('expit', elementwise.sigmoid);
/** The same as `igamma`. */
export const gammainc = alias('gammainc', elementwise.igamma);
/** The same as `igammac`. */
export const gammaincc = alias('gammaincc', elementwise.igammac);
/** The same as `lgamma`. */
export const gammaln = alias('gammaln', elementwise.lgamma);
/** The same as `mvlgamma`. */
export const multigammaln = alias('multigammaln', elementwise.mvlgamma);
/** The same as `digamma`. */
export const psi = alias('psi', elementwise.digamma);
