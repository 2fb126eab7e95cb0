// The gamma, Bessel and inverse error functions in float64, by slower and plainer methods than the library's.
import { erf, erfc, erfcx } from './reference-math.js';

const EULER = 0.5772156649015329;
const ROOT_PI = Math.sqrt(Math.PI);

function sumOf(count, term) {
  let sum = 0;
  for (let k = count - 1; k >= 0; k--) sum += term(k);
  return sum;
}

/** Hurwitz's zeta function. */
function zeta(s, x) {
  const w = x + 40;
  const tail =
    1 / (s - 1) +
    (0.5 + (s / 12 / w) * (1 - (((s + 1) * (s + 2)) / 60 / w / w) * (1 - ((s + 3) * (s + 4)) / 42 / w / w))) / w;
  return sumOf(40, (k) => (x + k) ** -s) + tail * w ** (1 - s);
}

/** The sum of (-t)^(k + 1) times each coefficient. */
const alternating = (coefficients, t) => coefficients.reduceRight((sum, each) => (sum + each) * -t, 0);
const zetasAt = (x) => Array.from({ length: 30 }, (_, k) => zeta(k + 2, x));

const LGAMMA_AT_TWO = zetasAt(2).map((each, k) => each / (k + 2));
const stirlingError = (x) => (1 / 12 - (1 / 360 - (1 / 1260 - 1 / 1680 / x / x) / x / x) / x / x) / x;

/** lgamma(1 + x), for x from 0. */
function logFactorial(x) {
  if (x > 25) return (x + 0.5) * (Math.log(x) - 1) + 0.5 + Math.log(2 * Math.PI) / 2 + stirlingError(x);
  if (x > 1.5) return logFactorial(x - 1) + Math.log(x);
  const t = x - (x < 0.5 ? 0 : 1);
  return t * (1 - EULER - alternating(LGAMMA_AT_TWO, t)) - (x < 0.5 ? Math.log1p(x) : 0);
}

const isPole = (x) => x <= 0 && Math.round(x) === x;
const angleOf = (x) => Math.PI * (x - Math.round(x));

export function lgamma(x) {
  if (isPole(x)) return Number.POSITIVE_INFINITY;
  if (x < 0) return Math.log(Math.PI / Math.abs(Math.sin(angleOf(x)))) - logFactorial(-x);
  return x < 1 ? logFactorial(x) - Math.log(x) : logFactorial(x - 1);
}

const DIGAMMA_ZERO = 1.4616321449683622;
const DIGAMMA_AT_ZERO = zetasAt(DIGAMMA_ZERO);

export function digamma(x) {
  if (x < 0) return isPole(x) ? Number.NaN : digamma(1 - x) - Math.PI / Math.tan(angleOf(x));
  if (Math.abs(x - DIGAMMA_ZERO) < 0.25) return -alternating(DIGAMMA_AT_ZERO, x - DIGAMMA_ZERO - 9.549995429965697e-17);
  if (x < 40) return digamma(x + 40) - sumOf(40, (k) => 1 / (k === 0 ? x : x + k));
  return Math.log(x) - (0.5 + (1 / 12 - (1 / 120 - 1 / 252 / x / x) / x / x) / x) / x;
}

export function trigamma(x) {
  if (isPole(x)) return Number.POSITIVE_INFINITY;
  return x < 0 ? (Math.PI / Math.sin(angleOf(x))) ** 2 - zeta(2, 1 - x) : zeta(2, x);
}

export function tetragamma(x) {
  if (isPole(x)) return Number.NEGATIVE_INFINITY;
  return -2 * (x < 0 ? zeta(3, 1 - x) + (Math.PI / Math.sin(angleOf(x))) ** 3 * Math.cos(angleOf(x)) : zeta(3, x));
}

/** x^a e^-x / Γ(a). */
function gammaWeight(a, x) {
  if (a <= 25) return a * Math.exp(a * Math.log(x) - x - logFactorial(a));
  const logRatio = x < a / 2 ? Math.log(x / a) : Math.log1p((x - a) / a);
  return Math.sqrt(a / 2 / Math.PI) * Math.exp(a * logRatio - (x - a) - stirlingError(a));
}

/** The lower and the upper regularised incomplete gamma function, by as many terms as it takes. */
export function incompleteGamma(a, x) {
  if (!(a >= 0 && x >= 0) || (a === x && !(a > 0 && Number.isFinite(a)))) return [Number.NaN, Number.NaN];
  if (a > 1e15 && a === x) return [1, -1].map((side) => 0.5 + side / 3 / Math.sqrt(2 * Math.PI * a));
  const weight = gammaWeight(a, x);
  if (!(weight > 0)) return x < a ? [0, 1] : [1, 0];
  if (x >= Math.max(a, 1)) {
    let tail = 0;
    for (let k = Math.ceil(200 + 3 * Math.sqrt(a)); k > 0; k--) tail = (k - a) / (1 + k / (x + tail));
    return [1 - weight / (x + tail), weight / (x + tail)];
  }
  if (a < 1) {
    let term = 1;
    let sum = 0;
    for (let k = 1; k < 20; k++) {
      term *= -x / k;
      sum += term / (a + k);
    }
    const logarithm = a * Math.log(x) - logFactorial(a) + Math.log1p(a * sum);
    return [Math.exp(logarithm), -Math.expm1(logarithm)];
  }
  let sum = 0;
  for (let k = 1, term = weight / a; sum + term !== sum; term *= x / (a + k++)) sum += term;
  return [sum, 1 - sum];
}

/** The x at which erfc is `tail`, which is at most a half, by Newton's method on its logarithm. */
function erfcInverse(tail) {
  let x = Math.sqrt(-Math.log(tail));
  for (let round = 0; round < 6 && tail > 0; round++) {
    const scaled = erfcx(x);
    x += ((Math.log(scaled / tail) - x * x) * scaled * ROOT_PI) / 2;
  }
  return x;
}

export function erfinv(y) {
  if (Math.abs(y) > 0.5) return Math.sign(y) * erfcInverse(1 - Math.abs(y));
  let x = y;
  for (let round = 0; round < 5 && y !== 0; round++) x -= ((erf(x) - y) * Math.exp(x * x) * ROOT_PI) / 2;
  return x;
}

export const ndtri = (p) => Math.SQRT2 * (p < 0.25 ? -erfcInverse(2 * p) : erfinv(2 * p - 1));
export const ndtr = (x) => erfc(-x / Math.SQRT2) / 2;
export const logNdtr = (x) => (x < 0 ? Math.log(erfcx(-x / Math.SQRT2) / 2) - (x * x) / 2 : Math.log1p(-ndtr(-x)));

/** e^-|x| I(x) of order 0 or 1, from Poisson's integral. The trapezoidal rule converges geometrically on it. */
export function scaledBessel(order, x) {
  if (Math.abs(x) === Number.POSITIVE_INFINITY) return order === 0 ? 0 : 1 / x;
  const step = Math.min(Math.PI, 16 / Math.sqrt(Math.abs(x))) / 40;
  const height = (angle) => Math.exp(-2 * Math.abs(x) * Math.sin(angle / 2) ** 2) * Math.sin(angle) ** (2 * order);
  return (x ** order * sumOf(40, (k) => height((k + 0.5) * step)) * step) / Math.PI;
}

export function bessel(order, x) {
  const root = Math.exp(Math.abs(x) / 2);
  return Math.abs(x) > 800 ? Math.sign(x) ** order / 0 : scaledBessel(order, x) * root * root;
}
