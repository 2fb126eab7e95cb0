// Fourier transforms of complex64 and float32 on one thread, against the fastest JavaScript library for each.
import * as jax from '@jax-js/jax';
import * as tf from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-backend-cpu';
import * as tw from 'tensorweft';
import { ours, tensorflow } from './contenders.js';
import { compare, randomValues, timeOnce } from './harness.js';
import { loadNumpyTs, withNumpyCeiling } from './numpy-peers.js';

/**
 * @import { Contender } from './harness.js'
 * @typedef {object} Problem
 * @property {'fft' | 'rfft' | 'fft2'} name
 * @property {number[]} shape
 * @property {Float32Array} values Interleaved, unless the transform is real.
 */

/** @type {(pairs: Float32Array, part: number) => Float32Array<ArrayBuffer>} */
const partOf = (pairs, part) => Float32Array.from({ length: pairs.length / 2 }, (_, i) => pairs[2 * i + part]);
/** @type {(...parts: ArrayLike<number>[]) => Float32Array} */
const interleaved = (...parts) => Float32Array.from({ length: 2 * parts[0].length }, (_, i) => parts[i & 1][i >> 1]);

/**
 * @param {Problem} problem
 * @returns {Contender}
 */
function inTensorweft({ name, shape, values }) {
  const x = tw.tensor(values, { shape, dtype: name === 'rfft' ? 'float32' : 'complex64' });
  return ours(() => tw.fft[name](x), tw.viewAsReal);
}

/**
 * @param {Problem} problem
 * @returns {Promise<Contender>}
 */
async function inNumpyTs({ name, shape, values }) {
  const np = await loadNumpyTs();
  const x = np.zeros(shape, name === 'rfft' ? 'float32' : 'complex64');
  x.data.set(values);
  const result = () => {
    const y = np.fft[name](x);
    const data = y.data.slice();
    y.dispose();
    return data;
  };
  return { name: 'numpy-ts', isPeer: true, run: () => np.fft[name](x).dispose(), values: result };
}

/**
 * @param {Problem} problem
 * @returns {Contender}
 */
function inJax({ name, shape, values }) {
  const np = jax.numpy;
  const parts = name === 'rfft' ? [values.slice()] : [0, 1].map((part) => partOf(values, part));
  const arrays = parts.map((part) => np.array(part, { shape }));
  const compute = jax.jit((/** @type {jax.Array[]} */ [real, imag]) =>
    name === 'rfft' ? np.fft.rfft(real) : np.fft[name]({ real, imag }),
  );
  const results = () => Object.values(compute(arrays.map((array) => array.ref)));
  return {
    name: 'jax-js',
    isPeer: true,
    // It computes nothing until a result is asked for.
    run: () => Promise.all(results().map(async (part) => (await part.blockUntilReady()).dispose())),
    values: () => interleaved(...results().map((part) => part.dataSync())),
  };
}

/**
 * Its wasm back end has no FFT, so this is its JavaScript one, which is too slow for any but the shortest rows.
 * @param {Problem} problem
 * @returns {Contender}
 */
function inTensorflow({ values }) {
  const x = tf.complex(partOf(values, 0), partOf(values, 1));
  return tensorflow(() => tf.spectral.fft(x));
}

/**
 * @param {Contender} contender
 * @param {number} repeats
 * @returns {Contender}
 */
const repeated = (contender, repeats) => ({
  ...contender,
  async run() {
    for (let i = 0; i < repeats; i++) {
      const result = contender.run();
      if (result instanceof Promise) await result;
    }
  },
});

/**
 * The peers within ten times the fastest, and the best times of the others. Some take n² steps, or seconds for a million points,
 * which would leave no time to warm up the rest.
 * @param {Contender[]} peers
 */
async function screen(peers) {
  /** @type {Record<string, number>} */
  const ms = {};
  for (const { name, run } of peers) {
    ms[name] = await timeOnce(run);
    for (let i = 0; i < 20 && i * ms[name] < 300 && ms[name] < 2000; i++)
      ms[name] = Math.min(ms[name], await timeOnce(run));
  }
  const limit = 10 * Math.min(...Object.values(ms));
  const far = Object.fromEntries(Object.entries(ms).filter(([, time]) => time > limit));
  return { near: peers.filter(({ name }) => !(name in far)), far };
}

/** @type {[work: string, name: Problem['name'], shape: number[]][]} */
const CASES = [
  ['`fft` of 1,024', 'fft', [1024]],
  ['`fft` of 2²⁰', 'fft', [2 ** 20]],
  ['`fft` of 1,009, a prime', 'fft', [1009]],
  ['`fft` of 10,007, a prime', 'fft', [10007]],
  ['`fft` of 3,000 × 400', 'fft', [3000, 400]],
  ['`rfft` of 3,000 × 400', 'rfft', [3000, 400]],
  ['`fft2` of 512²', 'fft2', [512, 512]],
];

export async function* fft() {
  // numpy-ts leaves its temporaries to the garbage collector, and would fill its default heap.
  (await loadNumpyTs()).configureWasm({ maxMemory: 2 ** 31 - 2 ** 20, scratchSize: 2 ** 27 });
  await jax.init('wasm');
  jax.defaultDevice('wasm');
  await tf.setBackend('cpu');
  for (const [work, name, shape] of CASES) {
    const values = randomValues(name === 'rfft' ? shape : [...shape, 2]);
    const problem = { name, shape, values };
    const peers = [await inNumpyTs(problem), inJax(problem)];
    if (shape.length === 1 && shape[0] <= 1024) peers.push(inTensorflow(problem));
    const { near, far } = await screen(peers);
    const repeats = Math.ceil(1e6 / values.length);
    const turns = [inTensorweft(problem), ...near].map((each) => repeated(each, repeats));
    const row = await compare(work, turns, { target: 1.5, repeats, warmUps: 10 });
    const x = { values, dtype: name === 'rfft' ? 'float32' : 'complex64', shape };
    // With its default norm, NumPy takes about as long as for float64, which is twice this.
    yield withNumpyCeiling({ ...row, ms: { ...row.ms, ...far } }, `np.fft.${name}(x, norm="ortho")`, { x });
  }
}
