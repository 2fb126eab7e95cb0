// CSR products against a JavaScript loop and SciPy, and how the cost of a large matrix follows its entries.
import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import * as tw from 'tensorweft';
import { pytorch } from '../scripts/lib/toolchain.js';
import { ours } from './contenders.js';
import { inFreshProcess } from './fresh-process.js';
import { compare, median, randomValues } from './harness.js';

const WIDTH = 64;
const ENTRIES_PER_ROW = 20;

/** @param {string} name */
const sibling = (name) => fileURLToPath(new URL(name, import.meta.url));
const wasm = () => sibling(`../dist/wasm/${tw.info().binary.replace(/(-threads)?$/, '-threads')}.wasm`);

/** The share of the entries that each row gets, from a number in (0, 1]. Degrees in real graphs fall off like the second. */
const ROW_WEIGHTS = { uniform: () => 1, 'power-law': (/** @type {number} */ draw) => draw ** -0.8 };

/**
 * A square CSR matrix with random columns, and a dense one to multiply.
 * @param {number} side
 * @param {(draw: number) => number} weightOf
 */
function makeProblem(side, weightOf) {
  const weights = randomValues([side]).map((value) => weightOf((1 - value) / 2));
  const scale = (ENTRIES_PER_ROW * side) / weights.reduce((a, b) => a + b);
  const rows = Array.from(weights, (weight) => {
    const draws = randomValues([Math.ceil(Math.min(weight * scale, side))]);
    return Int32Array.from(new Set(draws.map((value) => Math.floor(((value + 1) / 2) * side) % side))).sort();
  });
  const starts = new Int32Array(side + 1);
  for (const [row, { length }] of rows.entries()) starts[row + 1] = starts[row] + length;
  const columns = new Int32Array(starts[side]);
  for (const [row, entries] of rows.entries()) columns.set(entries, starts[row]);
  return { starts, columns, values: randomValues([columns.length]), dense: randomValues([side, WIDTH]) };
}

/** @param {ReturnType<typeof makeProblem>} problem */
function multiplyInJavaScript({ starts, columns, values, dense }) {
  const out = new Float32Array(dense.length);
  for (let row = 0; row < starts.length - 1; row++) {
    for (let entry = starts[row]; entry < starts[row + 1]; entry++) {
      const value = values[entry];
      const from = columns[entry] * WIDTH;
      const to = row * WIDTH;
      for (let i = 0; i < WIDTH; i++) out[to + i] += value * dense[from + i];
    }
  }
  return out;
}

/**
 * A process that multiplies the matrices in `folder` for each line that it is sent, and for 'save' also writes the result.
 * @param {string} name
 * @param {string[]} command
 * @param {string} folder
 */
function inChildProcess(name, [program, ...args], folder) {
  const child = spawn(program, args, { cwd: folder, stdio: ['pipe', 'pipe', 'inherit'] });
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ask = async (request = 'run') => {
    child.stdin.write(`${request}\n`);
    if ((await replies.next()).done) throw new Error(`${name} stopped`);
  };
  const values = async () => {
    await ask('save');
    return new Float32Array(Uint8Array.from(readFileSync(join(folder, 'result'))).buffer);
  };
  return { name, run: ask, values, stop: () => child.stdin.end() };
}

/**
 * @param {string} name
 * @param {ReturnType<typeof makeProblem>} problem
 */
async function* products(name, problem) {
  const folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
  for (const [part, array] of Object.entries(problem)) writeFileSync(join(folder, part), array);
  const scipy = inChildProcess('SciPy', [await pytorch(), sibling('sparse_product.py')], folder);
  const threads = `${availableParallelism()} threads`;
  const threaded = inChildProcess(threads, [process.execPath, sibling('sparse-product.js'), wasm()], folder);
  const side = problem.starts.length - 1;
  const matrix = tw.sparseCsrTensor(problem.starts, problem.columns, problem.values, [side, side]);
  const dense = tw.tensor(problem.dense, { shape: [side, WIDTH] });
  try {
    const product = ours(() => matrix.matmul(dense));
    const loop = () => multiplyInJavaScript(problem);
    const flop = 2 * WIDTH * matrix.nnz;
    yield compare(name, [product, { name: 'JavaScript loop', run: loop, values: loop }], { target: 3, flop });
    yield compare(name, [product, scipy], { target: 1, flop });
    yield compare(name, [threaded, { ...product, name: 'one thread' }], { flop });
  } finally {
    for (const child of [scipy, threaded]) child.stop();
    for (const tensor of [matrix, dense]) tensor.dispose();
    rmSync(folder, { recursive: true });
  }
}

/** Each run has a process of its own, so that its peak memory is its own. */
async function scaling() {
  /** @type {(entries: number) => Promise<{ ms: number, bytes: number }>} */
  const measure = async (entries) => JSON.parse(await inFreshProcess(sibling('sparse-scale.js'), wasm(), `${entries}`));
  /** @type {{ ms: number, bytes: number }[][]} */
  const runs = [];
  for (let i = 0; i < 3; i++) runs.push([await measure(1e7), await measure(1e6)]);
  const [large, small] = [0, 1].map((size) => median(runs.map((run) => run[size].ms)));
  const peak = Math.max(...runs.map(([run]) => run.bytes));
  return {
    work: `10⁶ × 10⁶ sparse, peak ${(peak / 1e6).toFixed(0)} MB${peak < 1e9 ? '' : ' (over 1 GB, MISSED)'}`,
    ms: { '10⁷ entries': large, 'ten times 10⁶ entries': 10 * small },
    ratio: (10 * small) / large,
    target: 1 / 1.5,
  };
}

export async function* sparse() {
  for (const side of [5_000, 50_000]) {
    for (const [rows, weightOf] of Object.entries(ROW_WEIGHTS)) {
      yield* products(`CSR ${side}² × ${WIDTH}, ${rows} rows`, makeProblem(side, weightOf));
    }
  }
  yield scaling();
}
