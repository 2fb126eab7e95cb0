// Matrix products and convolutions on the CPU.
import * as tf from '@tensorflow/tfjs-core';
import * as tw from 'tensorweft';
import { inBoth, ours, tensorflow, together } from './contenders.js';
import { checkValues, compare, median, pauseFor, randomValues, timeOnce } from './harness.js';
import { onnxMatmul } from './onnx-matmul.js';
import { resnetConvolutions } from './resnet-convolutions.js';

/** @import { Contender, Setting } from './harness.js' */

const SIDE = 1024;

/**
 * A random square matrix.
 * @param {number} side
 */
const randomMatrix = (side) => tw.tensor(randomValues([side, side]), { shape: [side, side] });

/**
 * The product of two square matrices by ONNX Runtime, for the suites that time no peer.
 * @param {Setting} setting
 * @param {tw.Tensor} a
 * @param {tw.Tensor} b
 */
async function referenceProduct({ ort }, a, b) {
  const [left, right] = [a, b].map((matrix) => /** @type {Float32Array} */ (matrix.toTypedArray()));
  return (await onnxMatmul(ort, left, right, Array(3).fill(a.size(0)))).values();
}

/**
 * The first product of a process, before V8 has optimised the kernels, against the later ones.
 * @param {Setting} setting
 */
export async function* firstMatmul(setting) {
  const a = randomMatrix(SIDE);
  let product = a;
  const first = await timeOnce(() => (product = a.matmul(a)));
  const values = /** @type {Float32Array} */ (product.toTypedArray());
  product.dispose();
  const times = [];
  for (let i = 0; i < 9; i++) times.push(await timeOnce(() => a.matmul(a).dispose()));
  const steady = median(times);
  checkValues('The first matmul', values, await referenceProduct(setting, a, a));
  const work = 'The first matmul after `init`, against later ones';
  yield { work, ratio: steady / first, target: 1 / 1.5, ms: { first, steady } };
}

/**
 * Compares matmul with the core's peak rate: the same number of multiply-adds, done in registers by peak-flops.cpp.
 * @param {Setting} setting
 */
export async function* ceiling(setting) {
  const { instance } = await WebAssembly.instantiate(await setting.readFile(`peak-flops-${tw.info().binary}.wasm`));
  const multiplyAdd = /** @type {(count: number) => number} */ (instance.exports.multiply_add_in_registers);
  for (const side of [512, 1024, 2048]) {
    const a = randomMatrix(side);
    const expected = await referenceProduct(setting, a, a);
    const contenders = [ours(() => a.matmul(a)), { name: 'peak rate', run: () => multiplyAdd(side ** 3) }];
    yield compare(`matmul ${side}²`, contenders, { reference: () => expected, target: 0.85, flop: 2 * side ** 3 });
  }
}

/**
 * @param {NonNullable<Setting['jax']>} jax
 * @param {Float32Array[]} values
 * @param {number[]} sizes
 * @returns {Contender}
 */
function jaxMatmul({ numpy }, values, [m, k, n]) {
  const [a, b] = [
    [m, k],
    [k, n],
  ].map((shape, i) => numpy.array(/** @type {any} */ (values[i]), { shape, device: 'wasm' }));
  const run = async () => (await numpy.matmul(a.ref, b.ref).blockUntilReady()).dispose();
  return {
    name: 'jax-js',
    isPeer: true,
    run,
    values: async () => /** @type {Float32Array} */ (await numpy.matmul(a.ref, b.ref).data()),
  };
}

/** @param {Setting} setting */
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
      // On the odd sizes jax-js takes some thirty times as long as the others.
      ...(jax && m === SIDE ? [jaxMatmul(jax, values, [m, k, n])] : []),
    ];
    yield compare(`${m}×${k}×${n}`, contenders, { target, flop: 2 * m * k * n, pauseMs: pauseFor(threads) });
  }
}

/** @param {Setting} setting */
export async function* matmulVariants(setting) {
  const [a, b] = [randomMatrix(SIDE), randomMatrix(SIDE)];
  const [aTransposed, bTransposed] = [a, b].map((matrix) => matrix.t().contiguous());
  const [aDouble, bDouble] = [a.double(), b.double()];
  const plain = ours(() => a.matmul(b), undefined, 'plain float32');
  const expected = await referenceProduct(setting, a, b);
  /** @type {(work: string, compute: () => tw.Tensor, target?: number) => ReturnType<typeof compare>} */
  const againstPlain = (work, compute, target) =>
    compare(work, [ours(compute), plain], { reference: () => expected, target, flop: 2 * SIDE ** 3 });
  yield againstPlain(
    'A transposed, against our plain matmul',
    () => tw.gemm(aTransposed, b, { transA: true }),
    1 / 1.1,
  );
  yield againstPlain(
    'B transposed, against our plain matmul',
    () => tw.gemm(a, bTransposed, { transB: true }),
    1 / 1.1,
  );
  yield againstPlain('`float64`, against our `float32`', () => aDouble.matmul(bDouble));
}

export async function* convolutions() {
  const { layers, flop } = resnetConvolutions('cpu');
  const contenders = [
    together(layers.map(({ convolve }) => ours(convolve, (result) => result.permute(0, 2, 3, 1)))),
    together(layers.map(({ convolveInTensorflow }) => tensorflow(convolveInTensorflow))),
  ];
  yield compare("ResNet-18's 20 convolutions, against TensorFlow.js", contenders, {
    flop,
    target: tw.info().binary.startsWith('relaxed') ? 1.3 : undefined,
  });
}
