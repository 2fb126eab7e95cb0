// node bench/sparse-scale.js wasm entries: builds a 10⁶ × 10⁶ matrix from unsorted entries, transposes it, reduces it and
// multiplies a vector. Prints the time, and the peak memory of the whole process.
import { readFileSync } from 'node:fs';
import * as tw from 'tensorweft';
import { checkValues } from './harness.js';

const SIDE = 1e6;
const WARM_UP_ENTRIES = 1e5;

/** @param {tw.Tensor} tensor */
const read = (tensor) => /** @type {Float32Array} */ (tensor.float().toTypedArray());

/**
 * What `exercise` should compute, by a loop over the entries.
 * @param {Float32Array[]} inputs
 */
function referenceResults([indices, values, vector]) {
  const [product, transposedProduct, columnSums, rowSums] = Array.from({ length: 4 }, () => new Float64Array(SIDE));
  for (let entry = 0; entry < values.length; entry++) {
    const [row, column, value] = [indices[entry], indices[values.length + entry], values[entry]];
    product[row] += value * vector[column];
    transposedProduct[column] += value * vector[row];
    columnSums[column] += value;
    rowSums[row] += value;
  }
  return [product, transposedProduct, columnSums, rowSums, [rowSums.reduce((a, b) => a + b)]];
}

/** @param {number} entries */
function exercise(entries) {
  return tw.scope(() => {
    const [indices, values, vector] = [tw.randint(0, SIDE, [2, entries]), tw.randn(entries), tw.randn(SIDE)];
    const start = performance.now();
    const matrix = tw.sparseCooTensor(indices, values, [SIDE, SIDE]);
    const products = [matrix, matrix.t()].map((each) => each.matmul(vector));
    const sums = [0, 1, null].map((dim) => matrix.sum(dim));
    const cost = { ms: performance.now() - start, bytes: 1024 * process.resourceUsage().maxRSS };
    // The warm-ups are not checked, since the check's arrays would count towards the peak.
    if (entries > WARM_UP_ENTRIES) {
      const expected = referenceResults([indices, values, vector].map(read));
      for (const [i, result] of [...products, ...sums].entries()) checkValues(`Result ${i}`, read(result), expected[i]);
    }
    return cost;
  });
}

await tw.init({ threads: 1, wasm: readFileSync(process.argv[2]) });
for (let warmUp = 0; warmUp < 3; warmUp++) exercise(WARM_UP_ENTRIES);
console.log(JSON.stringify(exercise(Number(process.argv[3]))));
