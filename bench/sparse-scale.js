// node bench/sparse-scale.js wasm entries: builds a 10⁶ × 10⁶ matrix from unsorted entries, transposes it, reduces it and
// multiplies a vector. Prints the time, and the peak memory of the whole process.
import { readFileSync } from 'node:fs';
import * as tw from 'tensorweft';

const SIDE = 1e6;

/** @param {number} entries */
function exercise(entries) {
  return tw.scope(() => {
    const [indices, values, vector] = [tw.randint(0, SIDE, [2, entries]), tw.randn(entries), tw.randn(SIDE)];
    const start = performance.now();
    const matrix = tw.sparseCooTensor(indices, values, [SIDE, SIDE]);
    for (const each of [matrix, matrix.t()]) each.matmul(vector);
    for (const dim of [0, 1, null]) matrix.sum(dim);
    return performance.now() - start;
  });
}

await tw.init({ threads: 1, wasm: readFileSync(process.argv[2]) });
for (let warmUp = 0; warmUp < 3; warmUp++) exercise(1e5);
const ms = exercise(Number(process.argv[3]));
console.log(JSON.stringify({ ms, bytes: 1024 * process.resourceUsage().maxRSS }));
