// Measures the error of each elementwise function over all of its range. A plain page can import this module:
//
//   const { sweep } = await import('/test/support/ulp-sweep.js');
//   console.table(sweep(tw, 'webgl'));
import { ULP_BOUNDS } from './ulp-bounds.js';

const FORMATS = {
  float16: { digits: 11, smallestNormal: 2 ** -14, overflow: 2 ** 16 },
  float32: { digits: 24, smallestNormal: 2 ** -126, overflow: 2 ** 128 },
  // Counted in units of 2^-40, since the references have float64's own rounding errors.
  float64: { digits: 41, smallestNormal: 2 ** -1000, overflow: Number.MAX_VALUE },
};

const signed = (values) => values.flatMap((value) => [value, -value]);
const SPECIAL = signed([0, 2 ** -149, 1e-40, 2 ** -126, 1e-20, 0.5, 1, 2, 2.5, 3, 1e20, 2 ** 127, 3.4028234e38, 1 / 0]);
/** Where a function has a zero, a pole or a corner, overflows, or changes its method. */
const LANDMARKS = signed([0.25, 0.35, 0.5, 1, 3, 6, 20, 80, 87.33655, 88.72284, 89.41599, 103.97208, 128, 2 ** 23]);

/** Xorshift, as 32 bits at a time. */
function randomWords(seed) {
  let state = seed;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state >>> 0;
  };
}

const fromBits = (words) => Array.from(new Float32Array(Uint32Array.from(words).buffer));
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

/** The float32 values within `reach` steps of `value`. */
function neighbours(value, reach) {
  const [bits] = new Uint32Array(Float32Array.of(value).buffer);
  return fromBits(times(2 * reach + 1, (i) => bits + i - reach));
}

/** For one operand and for two: a list of values for each operand. */
function inputsOf(count) {
  const word = randomWords(0x9e3779b9);
  const uniform = (limit) => times(count, () => (word() / 2 ** 31 - 1) * limit);
  // Every sign and exponent in turn, with random mantissas.
  const everyBinade = () => fromBits(times(count, (i) => (i << 23) | (word() >>> 9)));
  const anyBits = () => fromBits(times(count, word));
  const special = [...SPECIAL, Number.NaN];
  const rightAngles = times(1024, (i) => ((i + 1) * Math.PI) / 2);
  const unary = [
    ...[special, everyBinade(), uniform(1), uniform(15), uniform(150), rightAngles],
    LANDMARKS.flatMap((value) => neighbours(value, 16)),
    signed(times(24, (i) => [1 - 2 ** -i, 1 + 2 ** -i, i + 0.5]).flat()),
  ];
  const pairs = [
    [special.flatMap((x) => special.map(() => x)), special.flatMap(() => special)],
    [everyBinade(), anyBits()],
    [everyBinade(), uniform(2)],
    [uniform(20), uniform(20)],
    [uniform(4), uniform(70).map(Math.round)],
    [uniform(1000).map(Math.round), uniform(12).map(Math.round)],
    [uniform(0.4).map((x) => 1 + x), uniform(300)],
  ];
  return [[unary.flat()], [0, 1].map((operand) => pairs.flatMap((pair) => pair[operand]))];
}

/** The error in ULP. It is infinite for a wrong NaN or infinity, and for a zero of the wrong sign. */
function errorOf(actual, operands, { reference, scale, anyZero, flushesBelow = 0 }, format) {
  const expected = reference(...operands);
  if (Object.is(actual, expected)) return 0;
  if (Number.isNaN(actual) || !Number.isFinite(expected) || Number.isNaN(expected)) {
    return Number.POSITIVE_INFINITY;
  }
  if (actual === 0 && expected === 0) return anyZero ? 0 : Number.POSITIVE_INFINITY;
  if (Math.max(Math.abs(actual), Math.abs(expected)) < Math.max(flushesBelow, format.flushesBelow)) return 0;
  // Infinity stands for the first value past the largest, so that rounding either way at the edge is a small error.
  const [got, wanted] = [actual, expected].map((x) => Math.min(Math.max(x, -format.overflow), format.overflow));
  const size = Math.max(Math.abs(wanted), scale?.(...operands) || 0, format.smallestNormal);
  return Math.abs(got - wanted) / 2 ** (Math.floor(Math.log2(size)) + 1 - format.digits);
}

function run(tw, { name, call }, operands) {
  if (call) return call(tw, ...operands);
  const [last, owner] = name.split('.').reverse();
  return ({ F: tw.nn.functional, special: tw.special }[owner] ?? tw)[last](...operands);
}

/**
 * For each function: its largest error in ULP, its bound, and the operands and results at that error.
 * `count` is the number of points in each of the sweep's ranges. `names` picks functions.
 */
export function sweep(tw, device, { dtype = 'float32', count = 4096, names } = {}) {
  // A GPU may take a subnormal float32 for zero, as an operand or as a result.
  const flushes = device !== 'cpu';
  const format = { ...FORMATS[dtype], flushesBelow: flushes ? 2 ** -126 : 0 };
  const isSubnormal = (x) => x !== 0 && Math.abs(x) < 2 ** -126;
  const readings = (x) => (flushes && isSubnormal(x) ? [x, x * 0] : [x]);
  const rounded = (values) => tw.scope(() => tw.tensor(values, { dtype }).toTypedArray());
  const inputs = inputsOf(count).map((operands) => operands.map(rounded));

  return ULP_BOUNDS.filter(({ name }) => names?.includes(name) ?? true).map((row) => {
    const word = randomWords(0x85ebca6b);
    const points = row.morePoints ? times(count, () => row.morePoints(() => word() / 2 ** 31 - 1)) : [];
    const columns = inputs[row.reference.length - 1].map((shared, i) => [
      ...shared,
      ...rounded(points.map((point) => point[i])),
    ]);
    const upload = (values) => tw.tensor(values, { dtype, device });
    const results = tw.scope(() => run(tw, row, columns.map(upload)).toTypedArray());
    // The narrower and the wider type are held to one unit: float16 is rounded once, from float32.
    let worst = { name: row.name, ulps: 0, bound: dtype === 'float32' ? (row[device] ?? row.webgl) : 1 };
    results.forEach((actual, i) => {
      const operands = columns.map((column) => column[i]);
      let ulps = errorOf(actual, operands, row, format);
      if (ulps > worst.ulps && flushes && operands.some(isSubnormal)) {
        const [firsts, seconds = [undefined]] = operands.map(readings);
        ulps = Math.min(...firsts.flatMap((x) => seconds.map((y) => errorOf(actual, [x, y], row, format))));
      }
      if (ulps <= worst.ulps || (flushes && actual === row.flushedReference?.(...operands))) return;
      const text = (x) => (Object.is(x, -0) ? '-0' : String(x));
      const at = `(${operands.map(text).join(', ')}) gave ${text(actual)}, not ${text(row.reference(...operands))}`;
      worst = { ...worst, ulps, at };
    });
    return worst;
  });
}

/** A line for each function whose error is beyond its bound. */
export const beyondBounds = (results) =>
  results.filter(({ ulps, bound }) => ulps > bound).map(({ name, ulps, at }) => `${name}${at}: ${ulps} ULP`);
