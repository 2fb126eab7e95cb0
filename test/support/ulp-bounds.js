// The error that each elementwise function may have in float32. docs/accuracy.md's table is made from this one.
import * as exact from './reference-math.js';
import * as special from './reference-special.js';

/**
 * Each row has:
 * - `reference`: the function in float64. Its number of parameters is the number of operands.
 * - `cpu` and `webgl`: the bounds, in units in the last place (ULP). 0.5 means correctly rounded.
 * - `call`: how to run it, if it is not the function of this name in `tw` or `tw.nn.functional`.
 * - `morePoints`: further operands, as a function of one that gives a uniform number from -1 to 1.
 * - `flushesBelow`: results smaller than this may be zero.
 * - `scale`: where terms cancel, the error is counted in ULP of this size, if the result is smaller.
 * - `note`: those two exceptions in words, for the docs.
 * - `flushedReference`: the result on a GPU that takes a subnormal intermediate value for zero.
 * - `anyZero`: the sign of a zero result is not promised, since PyTorch's own kernels disagree on it.
 */
const row = (name, reference, cpu, webgl, more = {}) => ({ name, reference, cpu, webgl, ...more });

const SUBNORMAL = { flushesBelow: 2 ** -126, note: 'A subnormal result may be 0.' };
/** For `x` times a factor that is flushed to zero. */
const GATED = { flushesBelow: 2 ** -119, note: 'A result below 2⁻¹¹⁹ may be 0.' };
const ANY_ZERO = { anyZero: true };
const ifRemainderFlushes = (result) => ({
  flushedReference: (x, y) => (Math.abs(x % y) < 2 ** -126 ? result(x, y) : undefined),
});
const SELU = { scale: 1.0507009873554805, alpha: 1.6732632423543772 };
const gelu = (x) => x * (exact.erfc(-x / Math.SQRT2) / 2);
const tanhGelu = (x) => x * exact.sigmoid(Math.sqrt(8 / Math.PI) * (x + 0.044715 * x ** 3));

const belowZero = (scale) => (x) => (x < 0 ? scale(x) : 0);
const normalTail = (x) => (special.ndtr(-Math.abs(x)) * x ** 2) / 8;
/** A point at any of float32's distances from `centre`. */
const around = (centre, uniform) => centre + uniform() * 2 ** (11 * (uniform() - 1));

function incompleteGammaRow(name, side) {
  const reference = (a, x) => special.incompleteGamma(a, x)[side];
  const growth = (y) => Math.max(-y * Math.log(y) || 0, 2 ** -104);
  return row(name, reference, 16, 24, {
    note: 'For a result y, in ULP of −y log y or of 2⁻¹⁰⁴, if y is smaller.',
    scale: (a, x) => growth(reference(a, x)),
    // The function rises within a few deviations of x = a.
    morePoints(uniform) {
      const a = 10 ** (2 + 3 * uniform());
      return [a, a * Math.exp((6 * uniform()) / Math.sqrt(a + 1))];
    },
  });
}

export const ULP_BOUNDS = [
  row('abs', Math.abs, 0, 0),
  row('neg', (x) => -x, 0, 0),
  row('sign', (x) => (x > 0) - (x < 0), 0, 0),
  row('floor', Math.floor, 0, 0),
  row('ceil', Math.ceil, 0, 0),
  row('trunc', Math.trunc, 0, 0),
  row('round', exact.roundToEven, 0, 0),
  row('frac', (x) => x - Math.trunc(x), 0, 0, ANY_ZERO),
  row('maximum', (x, y) => Math.max(x, y), 0, 0, ANY_ZERO),
  row('minimum', (x, y) => Math.min(x, y), 0, 0, ANY_ZERO),
  row('fmod', (x, y) => x % y, 0, 0),
  row('F.relu', (x) => Math.max(x, 0), 0, 0, ANY_ZERO),
  row('F.relu6', (x) => exact.clamp(x, 0, 6), 0, 0, ANY_ZERO),
  row('F.hardtanh', (x) => exact.clamp(x, -1, 1), 0, 0),

  row('add', (x, y) => x + y, 0.5, 0.5),
  row('sub', (x, y) => x - y, 0.5, 0.5),
  row('mul', (x, y) => x * y, 0.5, 0.5),
  row('square', (x) => x * x, 0.5, 0.5),
  row(
    'remainder',
    exact.remainder,
    0.5,
    0.5,
    ifRemainderFlushes((x) => x * 0),
  ),
  row('div', (x, y) => x / y, 0.5, 3),
  row('reciprocal', (x) => 1 / x, 0.5, 3),
  row(
    'floorDivide',
    exact.floorDivide,
    2,
    4,
    ifRemainderFlushes((x, y) => Math.trunc(x / y)),
  ),
  row("div, roundingMode: 'trunc'", (x, y) => Math.trunc(x / y), 1, 3, {
    call: (tw, x, y) => tw.div(x, y, 'trunc'),
    note: 'The quotient is rounded before it is truncated, as in PyTorch, so it may be 1 too large.',
    scale: (x, y) => (Number.isInteger(Math.fround(x / y)) && x % y !== 0 && Math.abs(x / y) > 0.5 ? 2 ** 23 : 0),
  }),
  row('sqrt', Math.sqrt, 0.5, 3),
  row('rsqrt', (x) => 1 / Math.sqrt(x), 2, 4),
  row('hypot', (x, y) => Math.hypot(x, y), 1, 4),
  row('pow', exact.pow, 1, 16),

  row('exp', Math.exp, 2, 4),
  row('exp2', (x) => 2 ** x, 2, 4),
  row('expm1', Math.expm1, 5, 8),
  row('log', Math.log, 2, 4),
  row('log2', Math.log2, 1, 5),
  row('log10', Math.log10, 1, 5),
  row('log1p', Math.log1p, 3, 5),
  row('logit', exact.logit, 6, 6),
  row('logaddexp', exact.logaddexp, 4, 6, {
    note: 'In ULP of the larger operand, or of d e⁻ᵈ where the operands are d apart, if the result is smaller.',
    scale: (x, y) => Math.max(Math.abs(Math.max(x, y)), Math.exp(-Math.abs(x - y)) * Math.abs(x - y) || 0),
  }),
  row('xlogy', (x, y) => (x === 0 && !Number.isNaN(y) ? 0 : x * Math.log(y)), 3, 5, ANY_ZERO),

  row('sin', Math.sin, 3, 3),
  row('cos', Math.cos, 3, 3),
  row('tan', Math.tan, 5, 6),
  row('asin', Math.asin, 3, 6),
  row('acos', Math.acos, 3, 6),
  row('atan', Math.atan, 3, 5),
  row('atan2', Math.atan2, 2, 5),
  row('sinh', Math.sinh, 4, 10),
  row('cosh', Math.cosh, 4, 8),
  row('tanh', Math.tanh, 5, 6),
  row('asinh', Math.asinh, 4, 6),
  row('acosh', Math.acosh, 4, 6),
  row('atanh', Math.atanh, 4, 6),
  row('erf', exact.erf, 8, 8),
  row('erfc', exact.erfc, 12, 12, {
    ...SUBNORMAL,
    note: `${SUBNORMAL.note} Above √8, the bound is multiplied by x² / 8.`,
    scale: (x) => (x > 0 ? (exact.erfc(x) * x ** 2) / 8 : 0),
  }),
  row('special.erfcx', exact.erfcx, 12, 12),
  row('erfinv', special.erfinv, 4, 6, { morePoints: (uniform) => [around(1, uniform)] }),
  row('special.ndtr', special.ndtr, 12, 12, {
    ...SUBNORMAL,
    note: `${SUBNORMAL.note} Below −√8, the bound is multiplied by x² / 8.`,
    scale: belowZero(normalTail),
  }),
  row('special.logNdtr', special.logNdtr, 12, 12, {
    ...SUBNORMAL,
    note: `${SUBNORMAL.note} Above √8, the bound is multiplied by x² / 8.`,
    scale: normalTail,
  }),
  row('special.ndtri', special.ndtri, 5, 6, { morePoints: (uniform) => [around(uniform() < 0 ? 0.5 : 1, uniform)] }),
  row('special.entr', (x) => (x < 0 ? -1 / 0 : x === 0 ? 0 : -x * Math.log(x)), 3, 5, ANY_ZERO),
  row('special.xlog1py', (x, y) => (x === 0 && !Number.isNaN(y) ? 0 : x * Math.log1p(y)), 4, 6, ANY_ZERO),
  row('i0', (x) => special.bessel(0, x), 8, 16),
  row('special.i0e', (x) => special.scaledBessel(0, x), 8, 10),
  row('special.i1', (x) => special.bessel(1, x), 8, 16),
  row('special.i1e', (x) => special.scaledBessel(1, x), 8, 10),
  row('lgamma', special.lgamma, 8, 8, {
    morePoints: (uniform) => [around(uniform() < 0 ? 1 : 2, uniform)],
    note: 'Below 0, in ULP of 1 + lgamma(1 − x), if the result is smaller.',
    scale: belowZero((x) => 1 + special.lgamma(1 - x)),
  }),
  row('digamma', special.digamma, 8, 8, {
    morePoints: (uniform) => [around(1.4616321, uniform)],
    note: 'Below 0, in ULP of 1 + digamma(2 − x), if the result is smaller.',
    scale: belowZero((x) => 1 + special.digamma(2 - x)),
  }),
  row('polygamma, n: 1', special.trigamma, 8, 8, { call: (tw, x) => tw.polygamma(1, x) }),
  row('polygamma, n: 2', special.tetragamma, 12, 12, {
    ...SUBNORMAL,
    note: `${SUBNORMAL.note} Below 0, in ULP of 16, if the result is smaller. The error grows in proportion to n.`,
    scale: belowZero(() => 16),
    call: (tw, x) => tw.polygamma(2, x),
  }),
  incompleteGammaRow('igamma', 0),
  incompleteGammaRow('igammac', 1),

  row('sigmoid', exact.sigmoid, 4, 6, SUBNORMAL),
  row('F.logsigmoid', (x) => -exact.softplus(-x), 4, 8, ANY_ZERO),
  row('F.softplus', (x) => (x > 20 ? x : exact.softplus(x)), 4, 8),
  row('F.softsign', (x) => x / (1 + Math.abs(x)), 2, 4),
  row('F.leakyRelu', (x) => (x > 0 ? x : 0.01 * x), 1, 1),
  row('F.elu', (x) => (x > 0 ? x : Math.expm1(x)), 4, 8),
  row('F.celu', (x) => (x > 0 ? x : Math.expm1(x)), 4, 8),
  row('F.selu', (x) => SELU.scale * (x > 0 ? x : SELU.alpha * Math.expm1(x)), 5, 8),
  row('F.hardsigmoid', (x) => exact.clamp(x + 3, 0, 6) / 6, 2, 2, {
    note: 'In ULP of 0.5.',
    scale: (x) => (x > -3.001 ? 0.5 : 0),
  }),
  row('F.hardswish', (x) => x * (exact.clamp(x + 3, 0, 6) / 6), 2, 4),
  row('F.silu', (x) => x * exact.sigmoid(x), 6, 8, GATED),
  row('F.mish', (x) => x * Math.tanh(exact.softplus(x)), 6, 10, GATED),
  row('F.gelu', gelu, 12, 12, {
    ...GATED,
    note: `${GATED.note} Below −√8, the bound is multiplied by x² / 8.`,
    scale: (x) => (x < 0 ? (-gelu(x) * x ** 2) / 8 : 0),
  }),
  row("F.gelu, approximate: 'tanh'", tanhGelu, 12, 12, {
    ...GATED,
    note: `${GATED.note} Below −2, the bound is multiplied by −x³ / 8.`,
    scale: (x) => (x < 0 ? (tanhGelu(x) * x ** 3) / 8 : 0),
    call: (tw, x) => tw.nn.functional.gelu(x, 'tanh'),
  }),
];
