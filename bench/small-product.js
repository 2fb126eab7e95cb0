// One side of small-products.js. It answers each message with the mean time of some products, which it checks.
import * as tw from 'tensorweft';
import { binaryOptions } from './binary.js';
import { checkValues, randomValues } from './harness.js';

await tw.init(binaryOptions(process.argv[2], Number(process.argv[3])));

/** @param {number[]} sizes */
function makeProblem([m, k, n]) {
  const [left, right] = [randomValues([m, k]), randomValues([k, n])];
  const expected = new Float64Array(m * n).map((_, at) => {
    let sum = 0;
    for (let i = 0; i < k; i++) sum += left[Math.floor(at / n) * k + i] * right[i * n + (at % n)];
    return sum;
  });
  return { a: tw.tensor(left, { shape: [m, k] }), b: tw.tensor(right, { shape: [k, n] }), expected };
}

/** @type {Record<string, ReturnType<typeof makeProblem>>} */
const problems = {};

process.on('message', (/** @type {{ sizes: number[], count: number }} */ { sizes, count }) => {
  problems[`${sizes}`] ??= makeProblem(sizes);
  const { a, b, expected } = problems[`${sizes}`];
  const start = performance.now();
  for (let i = 1; i < count; i++) a.matmul(b).dispose();
  const product = a.matmul(b);
  const ms = (performance.now() - start) / count;
  checkValues(`${sizes}`, /** @type {Float32Array} */ (product.toTypedArray()), expected);
  product.dispose();
  process.send?.(ms);
});
process.send?.(0);
