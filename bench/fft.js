// Fourier transforms of complex64 and float32 on one thread, against the fastest JavaScript library for each.
import * as jax from '@jax-js/jax';
import * as tf from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-backend-cpu';
import * as tw from 'tensorweft';
import { ours } from './contenders.js';
import { compare, randomValues } from './harness.js';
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
 * Its wasm back end has no FFT, so this is its JavaScript one. That takes n² steps unless n is a power of two.
 * @param {Problem} problem
 * @returns {Contender}
 */
function inTensorflow({ name, shape, values }) {
  const [real, imag] = [0, 1].map((part) => tf.tensor(partOf(values, part), shape));
  const x = tf.complex(real, imag);
  const alongRows = (/** @type {tf.Tensor} */ z) => tf.spectral.fft(z);
  const compute = () =>
    tf.tidy(() => (name === 'fft2' ? tf.transpose(alongRows(tf.transpose(alongRows(x)))) : alongRows(x)));
  return { name: 'TensorFlow.js', run: () => compute().dispose(), values: () => tf.tidy(() => compute().dataSync()) };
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

/** @type {[work: string, name: Problem['name'], shape: number[], tensorflowIsQuick: boolean][]} */
const CASES = [
  ['`fft` of 1,024', 'fft', [1024], true],
  ['`fft` of 2²⁰', 'fft', [2 ** 20], false],
  ['`fft` of 1,009, a prime', 'fft', [1009], true],
  ['`fft` of 10,007, a prime', 'fft', [10007], false],
  ['`fft` of 3,000 × 400', 'fft', [3000, 400], false],
  ['`rfft` of 3,000 × 400', 'rfft', [3000, 400], false],
  ['`fft2` of 512²', 'fft2', [512, 512], false],
];

export async function* fft() {
  // numpy-ts leaves its temporaries to the garbage collector, and would fill its default heap.
  (await loadNumpyTs()).configureWasm({ maxMemory: 2 ** 31 - 2 ** 20, scratchSize: 2 ** 27 });
  await jax.init('wasm');
  jax.defaultDevice('wasm');
  await tf.setBackend('cpu');
  for (const [work, name, shape, tensorflowIsQuick] of CASES) {
    const values = randomValues(name === 'rfft' ? shape : [...shape, 2]);
    const problem = { name, shape, values };
    const contenders = [inTensorweft(problem), await inNumpyTs(problem), inJax(problem)];
    if (tensorflowIsQuick) contenders.push(inTensorflow(problem));
    const repeats = Math.ceil(50_000 / values.length);
    const turns = contenders.map((each) => repeated(each, repeats));
    const row = await compare(work, turns, { target: 1.5, repeats });
    const dtype = name === 'rfft' ? 'float32' : 'complex64';
    yield withNumpyCeiling(row, `np.fft.${name}(x)`, { x: { values, dtype, shape } });
  }
}
