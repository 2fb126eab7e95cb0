// Functions that `Math` lacks, in float64. They use other methods than the library does.

/** The Maclaurin series in the form whose terms are all positive. It serves for |x| < 2. */
function erfSeries(x) {
  let sum = x;
  for (let n = 1, term = x; n < 60; n++) {
    term *= (2 * x * x) / (2 * n + 1);
    sum += term;
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

/** e^(x²) erfc(x), by Laplace's continued fraction. It serves for x ≥ 2. */
function erfcxFraction(x) {
  let denominator = x;
  for (let n = 80; n > 0; n--) denominator = x + n / 2 / denominator;
  return 1 / Math.sqrt(Math.PI) / denominator;
}

const erfcFraction = (x) => Math.exp(-x * x) * erfcxFraction(x);

export const erf = (x) => (Math.abs(x) < 2 ? erfSeries(x) : Math.sign(x) * (1 - erfcFraction(Math.abs(x))));

export function erfc(x) {
  if (Math.abs(x) < 2) return 1 - erfSeries(x);
  return x > 0 ? erfcFraction(x) : 2 - erfcFraction(-x);
}

export const erfcx = (x) => (x < 2 ? Math.exp(x * x) * erfc(x) : erfcxFraction(x));

export const sigmoid = (x) => (x < 0 ? Math.exp(x) / (1 + Math.exp(x)) : 1 / (1 + Math.exp(-x)));
export const logit = (x) => (x < 0.25 ? Math.log(x / (1 - x)) : Math.log1p((2 * x - 1) / (1 - x)));
export const softplus = (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));
export const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
export const roundToEven = (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));

/** C's `pow`, which differs from JavaScript's for a base of ±1. */
export const pow = (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Number.POSITIVE_INFINITY) ? 1 : x ** y);

export function logaddexp(x, y) {
  return x === y ? x + Math.LN2 : Math.max(x, y) + Math.log1p(Math.exp(-Math.abs(x - y)));
}

const flooringGoesFurther = (x, y) => x % y !== 0 && x % y < 0 !== y < 0;

/** Python's `%`. */
export const remainder = (x, y) => (flooringGoesFurther(x, y) ? (x % y) + y : x % y);

/** Python's `//`. */
export function floorDivide(x, y) {
  if (y === 0) return x / y;
  const floored = Math.round((x - (x % y)) / y) - (flooringGoesFurther(x, y) ? 1 : 0);
  return floored === 0 ? Math.trunc(x / y) : floored;
}
