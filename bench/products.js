import * as tf from '@tensorflow/tfjs-core';
import * as tw from 'tensorweft';
import { inBoth, ours, tensorflow } from './contenders.js';
import { compare, median, randomValues, restFor, timeOnce } from './harness.js';
import { onnxMatmul } from './onnx-matmul.js';
import { resnetConvolutions } from './resnet-convolutions.js';

const SIDE = 1024;

/** Must run before anything else has warmed the kernels. */
export async function* firstMatmul() {
  const a = tw.tensor(randomValues([SIDE, SIDE]), { shape: [SIDE, SIDE] });
  const times = [];
  for (let i = 0; i < 10; i++) times.push(await timeOnce(() => a.matmul(a).dispose()));
  const [first, steady] = [times[0], median(times.slice(1))];
  yield { work: 'first matmul after init', ms: { first, steady }, ratio: steady / first, target: 1 / 1.5 };
}

/**
 * Compares matmul with the core's peak rate: the same number of multiply-adds, done in registers by peak-flops.cpp.
 * @param {import('./harness.js').Setting} setting
 */
export async function* ceiling({ readFile }) {
  const { instance } = await WebAssembly.instantiate(await readFile(`peak-flops-${tw.info().binary}.wasm`));
  const multiplyAdd = /** @type {(count: number) => number} */ (instance.exports.multiply_add_in_registers);
  for (const side of [512, 1024, 2048]) {
    const a = tw.tensor(randomValues([side, side]), { shape: [side, side] });
    const product = ours(() => a.matmul(a));
    const registers = { ...product, name: 'registers', run: () => multiplyAdd(side ** 3) };
    yield compare(`matmul ${side}², share of the ceiling`, [product, registers], { target: 0.85, flop: 2 * side ** 3 });
  }
}

/**
 * @param {NonNullable<import('./harness.js').Setting['jax']>} jax
 * @param {Float32Array[]} values
 * @param {number[]} sizes
 * @returns {import('./harness.js').Contender}
 */
function jaxMatmul({ numpy }, values, [m, k, n]) {
  const [a, b] = [
    [m, k],
    [k, n],
  ].map((shape, i) => numpy.array(/** @type {any} */ (values[i]), { shape, device: 'wasm' }));
  const run = async () => (await numpy.matmul(a.ref, b.ref).blockUntilReady()).dispose();
  return {
    name: 'jax-js',
    run,
    values: async () => /** @type {Float32Array} */ (await numpy.matmul(a.ref, b.ref).data()),
  };
}

/** @param {import('./harness.js').Setting} setting */
export async function* matmul({ threads, ort, jax }) {
  const target = threads > 1 ? 1.5 : tw.info().binary.startsWith('relaxed') ? 1.6 : 1.2;
  for (const [m, k, n] of [
    [SIDE, SIDE, SIDE],
    [1001, 999, 1003],
    [257, 513, 383],
  ]) {
    const values = [randomValues([m, k]), randomValues([k, n])];
    const [[a, tfA], [b, tfB]] = [inBoth(values[0], [m, k]), inBoth(values[1], [k, n])];
    const contenders = [
      ours(() => a.matmul(b)),
      tensorflow(() => tf.matMul(tfA, tfB)),
      await onnxMatmul(ort, values[0], values[1], [m, k, n]),
      // On the odd sizes it takes some thirty times as long as the others.
      ...(jax && m === SIDE ? [jaxMatmul(jax, values, [m, k, n])] : []),
    ];
    yield compare(`matmul ${m}×${k}×${n}`, contenders, { target, flop: 2 * m * k * n, restMs: restFor(threads) });
  }
}

export async function* matmulVariants() {
  const [a, b] = [0, 1].map(() => tw.tensor(randomValues([SIDE, SIDE]), { shape: [SIDE, SIDE] }));
  const [aFlipped, bFlipped] = [a, b].map((matrix) => matrix.t().contiguous());
  const [aDouble, bDouble] = [a.double(), b.double()];
  const plain = ours(() => a.matmul(b), undefined, 'plain float32');
  const options = { target: 1 / 1.1, flop: 2 * SIDE ** 3 };
  yield compare('matmul, A transposed', [ours(() => tw.gemm(aFlipped, b, { transA: true })), plain], options);
  yield compare('matmul, B transposed', [ours(() => tw.gemm(a, bFlipped, { transB: true })), plain], options);
  yield compare('matmul, float64', [ours(() => aDouble.matmul(bDouble)), plain], { flop: options.flop });
}

export async function* convolutions() {
  const { layers, flop } = resnetConvolutions('cpu');
  /** @param {import('./harness.js').Contender[]} parts */
  const together = (parts) => ({
    name: parts[0].name,
    run: () => parts.map(({ run }) => run()),
    values: async () =>
      (await Promise.all(parts.map(({ values }) => values()))).flatMap((values) => Array.from(values)),
  });
  const contenders = [
    together(layers.map(({ convolve }) => ours(convolve, (result) => result.permute(0, 2, 3, 1)))),
    together(layers.map(({ convolveInTensorflow }) => tensorflow(convolveInTensorflow))),
  ];
  yield compare("ResNet-18's 20 convolutions", contenders, {
    flop,
    target: tw.info().binary.startsWith('relaxed') ? 1.3 : undefined,
  });
}
