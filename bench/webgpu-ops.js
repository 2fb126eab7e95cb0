// Single ops on WebGPU: products against TensorFlow.js and jax-js, and the rest against the speed of memory.
import * as tf from '@tensorflow/tfjs-core';
import * as tw from 'tensorweft';
import { compare, median, randomValues, timeOnce } from './harness.js';

/** @import { Contender, Setting, Suite } from './harness.js' */

const F = tw.nn.functional;
const device = 'webgpu';

/**
 * Queues some work several times, and then waits for the GPU by reading one element.
 * @type {(compute: () => tw.Tensor, repeats: number) => Contender}
 */
const queued = (compute, repeats) => ({
  name: 'Tensorweft',
  run() {
    for (let i = 1; i < repeats; i++) compute().dispose();
    return tw.scope(() => ({ done: compute().flatten().narrow(0, 0, 1).read() })).done;
  },
  values: () => tw.scope(() => ({ done: /** @type {Promise<Float32Array>} */ (compute().read()) })).done,
});

/** @type {(compute: () => tf.Tensor, repeats: number) => Contender} */
function queuedInTensorflow(compute, repeats) {
  const read = (/** @type {tf.Tensor} */ result) => result.data().finally(() => result.dispose());
  return {
    name: 'TensorFlow.js',
    isPeer: true,
    run() {
      for (let i = 1; i < repeats; i++) compute().dispose();
      return read(tf.tidy(() => tf.slice(tf.reshape(compute(), [-1]), 0, 1)));
    },
    values: () => read(compute()),
  };
}

/**
 * jax-js runs nothing until it is asked for, so every result is awaited. That reads no elements.
 * @type {(compute: () => import('@jax-js/jax').Array, repeats: number) => Contender}
 */
const queuedInJax = (compute, repeats) => ({
  name: 'jax-js',
  isPeer: true,
  async run() {
    const results = await Promise.all(Array.from({ length: repeats }, () => compute().blockUntilReady()));
    for (const result of results) result.dispose();
  },
  values: () => compute().data(),
});

/** @type {{ batch?: number, sizes: number[], turned?: 'A' | 'B', target: number }[]} */
const PRODUCTS = [
  { sizes: [2048, 2048, 2048], target: 1.6 },
  { sizes: [4096, 4096, 4096], target: 1.6 },
  { sizes: [1001, 1001, 1001], target: 1.3 },
  { sizes: [2047, 1023, 3001], target: 1.3 },
  { batch: 64, sizes: [256, 256, 256], target: 1.3 },
  { batch: 96, sizes: [197, 64, 197], target: 1.3 },
  { sizes: [2048, 2048, 2048], turned: 'A', target: 1.3 },
  { sizes: [2048, 2048, 2048], turned: 'B', target: 1.3 },
];

/** @type {Suite} */
export async function* webgpuMatmul(setting) {
  const { numpy: np, jit } = /** @type {NonNullable<Setting['jax']>} */ (setting.jax);
  for (const { batch, sizes, turned, target } of PRODUCTS) {
    const [m, k, n] = sizes.map((size) => (setting.isSoftware ? size >> 4 : size));
    const shapes = [turned === 'A' ? [k, m] : [m, k], turned === 'B' ? [n, k] : [k, n]].map((shape) =>
      batch ? [batch, ...shape] : shape,
    );
    const operands = shapes.map((shape) => ({ shape, values: randomValues(shape) }));
    const [a, b] = operands.map(({ values, shape }) => tw.tensor(values, { shape, device }));
    const [tfA, tfB] = operands.map(({ values, shape }) => tf.tensor(values, shape));
    const [jaxA, jaxB] = operands.map(({ values, shape }) => np.array(values, { shape, device }));
    const [left, right] = [turned === 'A' ? a.t() : a, turned === 'B' ? b.t() : b];
    const inJax = jit((x, y) => np.matmul(turned === 'A' ? x.transpose() : x, turned === 'B' ? y.transpose() : y));

    const flop = 2 * (batch ?? 1) * m * k * n;
    // Enough that the read at the end is a small part of a turn.
    const repeats = setting.isSoftware ? 2 : Math.min(Math.ceil(2e11 / flop), 40);
    const contenders = [
      queued(() => left.matmul(right), repeats),
      queuedInTensorflow(() => tf.matMul(tfA, tfB, turned === 'A', turned === 'B'), repeats),
      queuedInJax(() => inJax(jaxA.ref, jaxB.ref), repeats),
    ];
    const size = new Set(sizes).size === 1 ? `${sizes[0]}²` : sizes.join('×');
    const work = `matmul ${size}${batch ? `, a batch of ${batch}` : ''}${turned ? `, ${turned} transposed` : ''}`;
    yield await compare(work, contenders, { target, flop, repeats, rounds: 7 });
    for (const each of [a, b, left, right, tfA, tfB, jaxA, jaxB, inJax]) each.dispose();
  }
}

const COPY_SHADER = `
@group(0) @binding(0) var<storage> source: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> copy: array<vec4f>;
@compute @workgroup_size(256) fn main(@builtin(global_invocation_id) id: vec3u) { copy[id.x] = source[id.x]; }`;

/**
 * The two plain ways to copy a buffer, with none of our code. Each makes a `run` that copies `repeats` times.
 * @param {number} size In bytes.
 * @returns {Promise<Record<string, (repeats: number) => Promise<unknown>>>}
 */
async function plainCopies(size) {
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' });
  const gpu = await /** @type {GPUAdapter} */ (adapter).requestDevice();
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  const [source, target] = [0, 1].map(() => gpu.createBuffer({ size, usage }));
  gpu.queue.writeBuffer(source, 0, randomValues([size / 4]));
  const module = gpu.createShaderModule({ code: COPY_SHADER });
  const pipeline = gpu.createComputePipeline({ layout: 'auto', compute: { module } });
  const entries = [source, target].map((buffer, binding) => ({ binding, resource: { buffer } }));
  const bindGroup = gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });

  /** @param {(encoder: GPUCommandEncoder) => void} encode */
  function submit(encode) {
    const encoder = gpu.createCommandEncoder();
    encode(encoder);
    gpu.queue.submit([encoder.finish()]);
    return gpu.queue.onSubmittedWorkDone();
  }
  return {
    copyBufferToBuffer: (repeats) =>
      submit((encoder) => {
        for (let i = 0; i < repeats; i++) encoder.copyBufferToBuffer(source, 0, target, 0, size);
      }),
    'a copying shader': (repeats) =>
      submit((encoder) => {
        const pass = encoder.beginComputePass();
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, bindGroup);
        for (let i = 0; i < repeats; i++) pass.dispatchWorkgroups(size / 16 / 256);
        pass.end();
      }),
  };
}

/**
 * Each op, and how many tensors of the full size it must read or write.
 * @type {[string, number, (x: tw.Tensor, y: tw.Tensor, row: tw.Tensor) => tw.Tensor][]}
 */
const MEMORY_BOUND = [
  ['add', 3, (x, y) => x.add(y)],
  ['add, of a row', 2, (x, _, row) => x.add(row)],
  ['gelu', 2, (x) => F.gelu(x)],
  ['sum', 1, (x) => x.sum()],
  ['sum of each row', 1, (x) => x.sum(1)],
  ['sum of each column', 1, (x) => x.sum(0)],
  ['amax of each row', 1, (x) => x.amax(1)],
  ['softmax', 2, (x) => x.softmax(1)],
  ['layer norm', 2, (x, _, row) => F.layerNorm(x, row.shape, row, row)],
];

/**
 * Each ratio is our bytes a second over the faster copy's. The reference values come from the 'cpu' device.
 * @type {Suite}
 */
export async function* webgpuBandwidth({ isSoftware }) {
  const shape = [isSoftware ? 64 : 16384, 1024];
  const onCpu = [shape, shape, [shape[1]]].map((each) => tw.tensor(randomValues(each), { shape: each }));
  const [x, y, row] = onCpu.map((each) => each.to(device));
  const bytes = 4 * x.numel();
  const copies = Object.entries(await plainCopies(bytes));
  const repeats = isSoftware ? 2 : 200;
  for (const [name, tensors, op] of MEMORY_BOUND) {
    // A copy moves two tensors, so this many move as many bytes as the op's repeats.
    const baselines = copies.map(([name, copy]) => ({ name, run: () => copy((repeats * tensors) / 2) }));
    const reference = () =>
      tw.scope(() => /** @type {Float32Array} */ (op(onCpu[0], onCpu[1], onCpu[2]).toTypedArray()));
    const contenders = [queued(() => op(x, y, row), repeats), ...baselines];
    const result = await compare(`${name}, on 64 MB`, contenders, { target: 0.7, repeats, reference, rounds: 7 });
    yield { ...result, note: `${((tensors * bytes) / 1e6 / (result.ms?.Tensorweft ?? 0)).toFixed(0)} GB/s` };
  }
}

/**
 * What a small op and a small read cost, whatever the GPU's size.
 * @type {Suite}
 */
export async function* webgpuLatency() {
  const x = tw.zeros(16, { device });
  const steps = 500;
  /** @param {tw.Tensor} start */
  function chain(start) {
    let result = start.cumsum(0);
    // The compiler fuses elementwise ops, but not these.
    for (let i = 1; i < steps; i++) {
      const previous = result;
      result = previous.cumsum(0);
      previous.dispose();
    }
    return result;
  }
  const compiled = tw.compile(chain);
  /** @type {[string, number, () => unknown][]} */
  const works = [
    ['A small op, eager', steps, queued(() => chain(x), 1).run],
    ['A small op, compiled', steps, queued(() => compiled(x), 1).run],
    ['A small `read()`', 1, () => x.read()],
    ['A small `toTypedArray()`', 1, () => x.toTypedArray()],
  ];
  for (const [work, count, run] of works) {
    const times = [];
    for (let round = 0; round < 31; round++) times.push(await timeOnce(run));
    yield { work, amount: (1000 * median(times.slice(10))) / count, unit: 'µs' };
  }
}
