// Decompositions on one thread, against the fastest of numpy-ts, jax-js and ml-matrix.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import * as jax from '@jax-js/jax';
import * as tw from 'tensorweft';
import { npmFolder } from '../scripts/lib/npm-folder.js';
import { compare, randomValues, timeOnce } from './harness.js';
import { loadNumpyTs, withNumpyCeiling } from './numpy-peers.js';

/**
 * @import { Contender } from './harness.js'
 * @typedef {'cholesky' | 'solve' | 'qr' | 'svd' | 'eigh'} Name
 * @typedef {object} Problem
 * @property {Name} name
 * @property {'float32' | 'float64'} dtype
 * @property {number} size
 * @property {Float32Array<ArrayBuffer> | Float64Array<ArrayBuffer>} matrix
 * @property {Float32Array<ArrayBuffer> | Float64Array<ArrayBuffer>} vector For `solve`.
 */

/** Which of each op's results is compared, up to its signs. */
const COMPARED = { cholesky: 0, solve: 0, qr: 1, svd: 1, eigh: 0 };
/** @param {ArrayLike<number>} values */
const magnitudes = (values) => Array.from(values, Math.abs);

/** @type {(problem: Problem) => Contender} */
function inTensorweft({ name, dtype, size, matrix, vector }) {
  const [a, b] = [tw.tensor(matrix, { shape: [size, size], dtype }), tw.tensor(vector, { dtype })];
  const results = () => [name === 'solve' ? tw.linalg.solve(a, b) : tw.linalg[name](a)].flat();
  return {
    name: 'Tensorweft',
    run: () => tw.scope(() => void results()),
    values: () => tw.scope(() => magnitudes(/** @type {Float32Array} */ (results()[COMPARED[name]].toTypedArray()))),
  };
}

/** @type {(problem: Problem) => Promise<Contender>} */
async function inNumpyTs({ name, dtype, size, matrix, vector }) {
  const np = await loadNumpyTs();
  const [a, b] = [np.zeros([size, size], dtype), np.zeros([size], dtype)];
  a.data.set(matrix);
  b.data.set(vector);
  const results = () => {
    const result = name === 'solve' ? np.linalg.solve(a, b) : np.linalg[name](a);
    return result.shape ? [result] : Object.values(result);
  };
  return {
    name: 'numpy-ts',
    isPeer: true,
    run: () => results().map((each) => each.dispose()),
    values: () => magnitudes(results()[COMPARED[name]].toArray().flat()),
  };
}

/** It has no QR. @type {(problem: Problem) => Contender | undefined} */
function inJax({ name, size, matrix, vector }) {
  if (name === 'qr') return undefined;
  const { array, linalg } = jax.numpy;
  const [a, b] = [array(matrix, { shape: [size, size] }), array(vector)];
  const calls = {
    cholesky: () => [linalg.cholesky(a.ref, { symmetrizeInput: false })],
    solve: () => [linalg.solve(a.ref, b.ref)],
    svd: () => linalg.svd(a.ref),
    eigh: () => linalg.eigh(a.ref, { symmetrizeInput: false }),
  };
  return {
    name: 'jax-js',
    isPeer: true,
    run: () => Promise.all(calls[name]().map(async (each) => (await each.blockUntilReady()).dispose())),
    values: () => magnitudes(calls[name]()[COMPARED[name]].dataSync()),
  };
}

/** It has only float64. @type {(problem: Problem) => Contender} */
function inMlMatrix({ name, size, matrix, vector }) {
  const ml = createRequire(join(npmFolder('ml-matrix', '6.15.1'), 'index.js'))('ml-matrix');
  const [a, b] = [ml.Matrix.from1DArray(size, size, matrix), ml.Matrix.columnVector(vector)];
  const calls = {
    cholesky: () => new ml.CHO(a).lowerTriangularMatrix,
    solve: () => ml.solve(a, b),
    qr() {
      const qr = new ml.QR(a);
      return [qr.orthogonalMatrix, qr.upperTriangularMatrix][1];
    },
    svd: () => ml.Matrix.rowVector(new ml.SVD(a).diagonal),
    eigh: () => ml.Matrix.rowVector(new ml.EVD(a, { assumeSymmetric: true }).realEigenvalues),
  };
  return { name: 'ml-matrix', isPeer: true, run: calls[name], values: () => magnitudes(calls[name]().to1DArray()) };
}

/** @type {(name: Name, dtype: Problem['dtype'], size: number) => Problem} */
function problemOf(name, dtype, size) {
  const Elements = dtype === 'float32' ? Float32Array : Float64Array;
  const matrix = Elements.from(randomValues([size, size]));
  for (let i = 0; i < size; i++) {
    if (name === 'cholesky' || name === 'eigh') for (let j = 0; j < i; j++) matrix[i * size + j] = matrix[j * size + i];
    // This makes it positive-definite, and well enough conditioned that the libraries agree.
    if (name !== 'svd' && name !== 'eigh') matrix[i * size + i] += 2 * Math.sqrt(size);
  }
  // Reversed rows give `solve` some pivoting to do.
  if (name === 'solve') matrix.reverse();
  return { name, dtype, size, matrix, vector: Elements.from(randomValues([size])) };
}

/** Some peers take many seconds. One that takes twice as long as another on a small matrix drops out. */
async function quickPeers(/** @type {Problem} */ small) {
  const peers = [inNumpyTs, inJax, inMlMatrix];
  /** @type {number[]} */
  const times = [];
  for (const peer of peers) {
    const run = (await peer(small))?.run;
    times.push(run ? Math.min(await timeOnce(run), await timeOnce(run)) : Number.POSITIVE_INFINITY);
  }
  const limit = 2 * Math.min(...times);
  return peers.filter((_, i) => times[i] <= limit);
}

/** @type {[name: Name, sizes: number[], target: number][]} */
const CASES = [
  ['cholesky', [512, 1024], 2],
  ['solve', [512, 1024], 2],
  ['qr', [512, 1024], 2],
  ['svd', [256], 1.5],
  ['eigh', [256], 1.5],
];

/** @type {import('./harness.js').Suite} */
export async function* linalg() {
  // numpy-ts leaves its temporaries to the garbage collector, and would fill its default heap.
  (await loadNumpyTs()).configureWasm({ maxMemory: 2 ** 31 - 2 ** 20, scratchSize: 2 ** 27 });
  await jax.init('wasm');
  jax.defaultDevice('wasm');
  for (const [name, sizes, target] of CASES) {
    for (const dtype of /** @type {const} */ (['float32', 'float64'])) {
      const peers = await quickPeers(problemOf(name, dtype, sizes[0] / 2));
      for (const size of sizes) {
        const problem = problemOf(name, dtype, size);
        const others = (await Promise.all(peers.map((peer) => peer(problem)))).filter((each) => each !== undefined);
        const turns = name === 'qr' ? { warmUps: 0, rounds: 3 } : {};
        const work = `\`${name}\` of ${size}², ${dtype}`;
        const row = await compare(work, [inTensorweft(problem), ...others], { ...turns, target });
        yield withNumpyCeiling(row, `np.linalg.${name}(${name === 'solve' ? 'a, b' : 'a'})`, {
          a: { values: problem.matrix, dtype, shape: [size, size] },
          b: { values: problem.vector, dtype, shape: [size] },
        });
      }
    }
  }
}
