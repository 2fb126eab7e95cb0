// CSR products against a JavaScript loop and SciPy, and how time and memory grow with the number of entries.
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

/** A row's share of the entries, given a random number in (0, 1]. Node degrees in real graphs follow a power law. */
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
 * A contender in a child process. Each line that it is sent makes it multiply the matrices in `folder`, and the line
 * 'save' also makes it write the result there.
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
    const options = { reference: loop, flop };
    const inJavaScript = { name: 'JavaScript loop', run: loop };
    yield compare(`${name}, against a JavaScript loop`, [product, inJavaScript], { ...options, target: 3 });
    yield compare(`${name}, against SciPy`, [product, scipy], { ...options, target: 1 });
    yield compare(`${name}, ${threads} against our one`, [threaded, { ...product, name: 'one thread' }], options);
  } finally {
    for (const child of [scipy, threaded]) child.stop();
    for (const tensor of [matrix, dense]) tensor.dispose();
    rmSync(folder, { recursive: true });
  }
}

/** Each run has a process of its own, so that its peak memory is its own. */
async function* scaling() {
  /** @type {(entries: number) => Promise<{ ms: number, bytes: number }>} */
  const measure = async (entries) => JSON.parse(await inFreshProcess(sibling('sparse-scale.js'), wasm(), `${entries}`));
  /** @type {{ ms: number, bytes: number }[][]} */
  const runs = [];
  for (let i = 0; i < 3; i++) runs.push([await measure(1e7), await measure(1e6)]);
  const [large, small] = [0, 1].map((size) => median(runs.map((run) => run[size].ms)));
  const peak = Math.max(...runs.map(([run]) => run.bytes));
  yield { work: '10⁶ × 10⁶: time with 10⁷ entries over time with 10⁶', amount: large / small, limit: 15 };
  yield { work: '10⁶ × 10⁶: peak memory with 10⁷ entries', amount: peak / 1e6, unit: 'MB', limit: 1000 };
}

export async function* sparse() {
  for (const side of [5_000, 50_000]) {
    for (const [rows, weightOf] of Object.entries(ROW_WEIGHTS)) {
      yield* products(`${side.toLocaleString('en')}², ${rows} rows`, makeProblem(side, weightOf));
    }
  }
  yield* scaling();
}
