// The CPU divides and shifts in vector lanes where that is exact, and must agree with scalar arithmetic everywhere.
import * as tw from 'tensorweft';

beforeAll(() => tw.init());

/** Every pair of the values, in an order that puts unlike pairs in one vector, and in one that repeats each second value. */
function pairsOf(values) {
  const pairs = values.flatMap((a) => values.map((b) => [a, b]));
  return [...pairs, ...pairs.map(([a, b]) => [b, a])];
}

function mismatches(op, dtype, pairs, expected) {
  const operands = () =>
    [0, 1].map((side) =>
      tw.tensor(
        pairs.map((pair) => pair[side]),
        { dtype },
      ),
    );
  const results = tw.scope(() => op(...operands()).toTypedArray());
  const actual = (i) => (dtype.includes('int') ? BigInt(results[i]) : results[i]);
  return pairs.filter((pair, i) => !Object.is(actual(i), expected(...pair))).map(String);
}

describe.each([
  ['int32', 32, BigInt.asIntN],
  ['uint32', 32, BigInt.asUintN],
  ['int64', 64, BigInt.asIntN],
])('%s', (dtype, width, wrap) => {
  const powers = [0, 1, 2, 5, 6, 16, 24, 30, 31, 32, 49, 50, 51, 53, 62, 63].map((bits) => 1n << BigInt(bits));
  const near = powers.flatMap((power) => [power - 1n, power, power + 1n, (power * 7n) / 9n]);
  const values = [...new Set(near.flatMap((each) => [wrap(width, each), wrap(width, -each)]))];
  const count = (by) => (by < 0n || by >= width ? 64n : by);

  test.each([
    ['quotients', (a, b) => tw.div(a, b, 'trunc'), (a, b) => a / b],
    ['remainders', tw.fmod, (a, b) => a % b],
  ])('%s are exact', (_, op, exact) => {
    const pairs = pairsOf(values).filter(([, b]) => b !== 0n);
    expect(mismatches(op, dtype, pairs, (a, b) => wrap(width, exact(a, b)))).toEqual([]);
  });

  test.each([
    ['left', tw.bitwiseLeftShift, (a, by) => a << count(by)],
    ['right', tw.bitwiseRightShift, (a, by) => a >> count(by)],
  ])('%s shifts are exact', (_, op, exact) => {
    expect(mismatches(op, dtype, pairsOf(values), (a, b) => wrap(width, exact(a, b)))).toEqual([]);
  });
});

test.each([
  ['float32', Math.fround, 2 ** -23, [2 ** -140, 2 ** 99]],
  ['float64', Number, 2 ** -52, [2 ** -1060, 2 ** 965, 2 ** 995]],
])('fmod of %s is exact where the quotient is almost whole', (dtype, round, eps, scales) => {
  const divisors = [1, ...scales].flatMap((scale) =>
    [0.1, 1, 1 + eps, 2 - eps, Math.PI].map((each) => round(each * scale)),
  );
  const quotients = [1, 2, 3, 1000, 2 ** 24 - 1, 2 ** 24 + 1, 2 ** 26 - 3, 2 ** 28 - 1, 2 ** 28 + 1];
  const pairs = divisors.flatMap((b) =>
    quotients.flatMap((q) => [1 - eps, 1 - eps / 2, 1, -1, 1 + eps, 1.3].map((nudge) => [round(b * q * nudge), b])),
  );
  expect(mismatches(tw.fmod, dtype, pairs, (a, b) => a % b)).toEqual([]);
});
