// One step of training with Adam on WebGPU: the loss, its gradients and the update. Each network is written three times,
// from the same weights. Ours and jax-js's are compiled, which TensorFlow.js cannot do.
import * as tf from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-layers'; // It registers the gradients.
import * as tw from 'tensorweft';
import { compare, randomValues } from './harness.js';

/** @import { Contender, Setting, Suite } from './harness.js' */
/** @typedef {NonNullable<Setting['jax']>} Jax */
/** @typedef {import('@jax-js/jax').Array} JaxArray */
/** @typedef {{ shape: number[], values: Float32Array<ArrayBuffer> | Int32Array<ArrayBuffer> }} Data */

/**
 * Each function gives [examples, classes] logits. Filters and images come in PyTorch's layouts.
 * @typedef {object} Network
 * @property {number[][]} shapes Of the weights.
 * @property {Data} input
 * @property {number} examples
 * @property {number} classes
 * @property {(weights: tw.Tensor[], input: tw.Tensor) => tw.Tensor} ours
 * @property {(weights: tf.Tensor<any>[], input: tf.Tensor<any>) => tf.Tensor} tensorflow
 * @property {(jax: Jax, weights: JaxArray[], input: JaxArray) => JaxArray} jax It consumes each array once.
 */

const F = tw.nn.functional;
const device = 'webgpu';
/** So low that the libraries' losses still agree after training. At 1e-4 all three drift apart, by up to 1%. */
const LEARNING_RATE = 1e-6;
const [BETA1, BETA2, EPSILON] = [0.9, 0.999, 1e-8];

/** @type {(batch: number, tokens: number, width: number, layers: number) => Network} */
function gpt(batch, tokens, width, layers) {
  const [vocabulary, headSize] = [512, 32];
  const [rows, split] = [batch * tokens, [batch, tokens, width / headSize, headSize]];
  const square = [width, width];
  const block = [square, square, square, square, [width, 4 * width], [4 * width, width]];
  /** @type {<T>(weights: T[]) => T[][]} */
  const blocksOf = (weights) => Array.from({ length: layers }, (_, i) => weights.slice(6 * i, 6 * i + 6));
  const future = Float32Array.from({ length: tokens ** 2 }, (_, i) => (i % tokens > i / tokens ? -1e9 : 0));
  const mask = tf.tensor(future, [tokens, tokens]);
  return {
    shapes: [[vocabulary, width], [tokens, width], [width, vocabulary], ...Array(layers).fill(block).flat()],
    input: { shape: [rows], values: Int32Array.from({ length: rows }, (_, i) => (i * 37) % vocabulary) },
    examples: rows,
    classes: vocabulary,
    ours([table, positions, head, ...rest], ids) {
      const norm = (/** @type {tw.Tensor} */ x) => F.layerNorm(x, [width]);
      let x = F.embedding(ids, table).view(batch, tokens, width).add(positions).view(rows, width);
      for (const [q, k, v, out, up, down] of blocksOf(rest)) {
        const normed = norm(x);
        const [query, key, value] = [q, k, v].map((weight) => normed.matmul(weight).view(split).transpose(1, 2));
        const attended = F.scaledDotProductAttention(query, key, value, { isCausal: true });
        x = x.add(attended.transpose(1, 2).reshape(rows, width).matmul(out));
        x = x.add(norm(x).matmul(up).relu().matmul(down));
      }
      return norm(x).matmul(head);
    },
    tensorflow([table, positions, head, ...rest], ids) {
      /** @param {tf.Tensor} x */
      function norm(x) {
        const { mean, variance } = tf.moments(x, -1, true);
        return tf.mul(tf.sub(x, mean), tf.rsqrt(tf.add(variance, 1e-5)));
      }
      let x = tf.reshape(tf.add(tf.reshape(tf.gather(table, ids), [batch, tokens, width]), positions), [rows, width]);
      for (const [q, k, v, out, up, down] of blocksOf(rest)) {
        const normed = norm(x);
        const [query, key, value] = [q, k, v].map((weight) =>
          tf.transpose(tf.reshape(tf.matMul(normed, weight), split), [0, 2, 1, 3]),
        );
        const scores = tf.add(tf.mul(tf.matMul(query, key, false, true), headSize ** -0.5), mask);
        const attended = tf.transpose(tf.matMul(tf.softmax(scores), value), [0, 2, 1, 3]);
        x = tf.add(x, tf.matMul(tf.reshape(attended, [rows, width]), out));
        x = tf.add(x, tf.matMul(tf.fused.matMul({ a: norm(x), b: up, activation: 'relu' }), down));
      }
      return tf.matMul(norm(x), head);
    },
    jax({ nn, numpy: np }, [table, positions, head, ...rest], ids) {
      const norm = (/** @type {JaxArray} */ x) => nn.standardize(x, -1, { epsilon: 1e-5 });
      // jax-js has no gradient for a lookup.
      const embedded = np.matmul(nn.oneHot(ids, vocabulary), table);
      let x = embedded.reshape([batch, tokens, width]).add(positions).reshape([rows, width]);
      for (const [q, k, v, out, up, down] of blocksOf(rest)) {
        const normed = norm(x.ref);
        const [query, key, value] = [q, k, v].map((weight) => np.matmul(normed.ref, weight).reshape(split));
        normed.dispose();
        const attended = nn.dotProductAttention(query, key, value, { isCausal: true });
        x = x.add(np.matmul(attended.reshape([rows, width]), out));
        x = x.ref.add(np.matmul(nn.relu(np.matmul(norm(x), up)), down));
      }
      return np.matmul(norm(x), head);
    },
  };
}

/** @type {(batch: number, channels: number) => Network} */
function cnn(batch, channels) {
  const widths = [3, channels, 2 * channels, 4 * channels];
  const shape = [batch, 3, 32, 32];
  return {
    shapes: [[widths[3], 10], ...widths.slice(1).map((outputs, i) => [outputs, widths[i], 3, 3])],
    input: { shape, values: randomValues(shape) },
    examples: batch,
    classes: 10,
    ours: ([head, ...filters], images) =>
      filters
        .reduce((x, filter) => F.maxPool2d(F.conv2d(x, filter, { padding: 1 }).relu(), 2), images)
        .mean([2, 3])
        .matmul(head),
    tensorflow([head, ...filters], images) {
      const layer = (/** @type {tf.Tensor4D} */ x, /** @type {tf.Tensor4D} */ filter) =>
        tf.maxPool(tf.fused.conv2d({ x, filter, strides: 1, pad: 'same', activation: 'relu' }), 2, 2, 'valid');
      return tf.matMul(tf.mean(filters.reduce(layer, images), [1, 2]), head);
    },
    jax({ lax, nn, numpy: np }, [head, ...filters], images) {
      const layer = (/** @type {JaxArray} */ x, /** @type {JaxArray} */ filter) =>
        lax.reduceWindow(nn.relu(lax.conv(x, filter, [1, 1], 'SAME')), np.max, [2, 2], [2, 2]);
      return np.matmul(filters.reduce(layer, images).mean([2, 3]), head);
    },
  };
}

/** @type {(network: Network, start: Data[], labels: Data, repeats: number) => Contender} */
function ourTrainer(network, start, labels, repeats) {
  const upload = (/** @type {Data} */ { values, shape }) => tw.tensor(values, { shape, device });
  const weights = start.map((each) => upload(each).requiresGrad_());
  const [input, targets] = [upload(network.input), upload(labels).long()];
  const optimizer = new tw.optim.Adam(weights, LEARNING_RATE);
  const loss = () => F.crossEntropy(network.ours(weights, input), targets);
  const step = tw.compile(() => {
    optimizer.zeroGrad();
    loss().backward();
    optimizer.step();
  });
  return {
    name: 'Tensorweft',
    run() {
      for (let i = 0; i < repeats; i++) tw.scope(step);
      return weights[0].read();
    },
    values: () => [tw.scope(() => loss().item())],
  };
}

/** @type {(network: Network, start: Data[], labels: Data, repeats: number) => Contender} */
function tensorflowTrainer(network, start, labels, repeats) {
  /** @type {(data: Data, channelsLast: number[]) => tf.Tensor} */
  const upload = ({ values, shape }, channelsLast) =>
    shape.length === 4 ? tf.transpose(tf.tensor(values, shape), channelsLast) : tf.tensor(values, shape);
  const weights = start.map((each) => tf.variable(upload(each, [2, 3, 1, 0])));
  const input = upload(network.input, [0, 2, 3, 1]);
  const targets = tf.cast(tf.oneHot(labels.values, network.classes), 'float32');
  const optimizer = tf.train.adam(LEARNING_RATE, BETA1, BETA2, EPSILON);
  const loss = () =>
    /** @type {tf.Scalar} */ (tf.losses.softmaxCrossEntropy(targets, network.tensorflow(weights, input)));
  return {
    name: 'TensorFlow.js',
    isPeer: true,
    run() {
      for (let i = 0; i < repeats; i++) optimizer.minimize(loss, false, weights);
      return weights[0].data();
    },
    values: () => tf.tidy(loss).data(),
  };
}

/** @type {(jax: Jax, network: Network, start: Data[], labels: Data, repeats: number) => Contender} */
function jaxTrainer(jax, network, start, labels, repeats) {
  const { numpy: np, nn, tree } = jax;
  const upload = (/** @type {Data} */ { values, shape }) =>
    np.array(values, { shape, device, dtype: values instanceof Int32Array ? np.int32 : np.float32 });
  const [input, targets] = [upload(network.input), nn.oneHot(upload(labels), network.classes)];
  /** @type {(weights: JaxArray[], input: JaxArray, targets: JaxArray) => JaxArray} */
  const loss = (weights, input, targets) =>
    nn
      .logSoftmax(network.jax(jax, weights, input), -1)
      .mul(targets)
      .sum()
      .div(-network.examples);

  /** @typedef {{ weight: JaxArray, mean: JaxArray, square: JaxArray }[]} State */
  /** @type {(state: State, input: JaxArray, targets: JaxArray, first: JaxArray, second: JaxArray) => State} */
  function update(state, input, targets, first, second) {
    const gradients = jax.grad(loss)(
      state.map(({ weight }) => weight.ref),
      input,
      targets,
    );
    const next = state.map((old, i) => {
      const mean = old.mean.mul(BETA1).add(gradients[i].ref.mul(1 - BETA1));
      const square = old.square.mul(BETA2).add(np.square(gradients[i]).mul(1 - BETA2));
      const change = mean.ref.div(first.ref).div(np.sqrt(square.ref.div(second.ref)).add(EPSILON));
      return { weight: old.weight.sub(change.mul(LEARNING_RATE)), mean, square };
    });
    tree.dispose([first, second]);
    return next;
  }
  const step = jax.jit(update);
  const zeros = (/** @type {Data} */ { shape }) => np.zeros(shape, { device });
  let state = start.map((each) => ({ weight: upload(each), mean: zeros(each), square: zeros(each) }));
  let steps = 0;
  return {
    name: 'jax-js',
    isPeer: true,
    run() {
      for (let i = 0; i < repeats; i++) {
        steps++;
        state = step(state, input.ref, targets.ref, 1 - BETA1 ** steps, 1 - BETA2 ** steps);
      }
      return jax.blockUntilReady(state);
    },
    values: () =>
      loss(
        state.map(({ weight }) => weight.ref),
        input.ref,
        targets.ref,
      ).data(),
  };
}

/** @type {Suite} */
export async function* webgpuTraining({ jax, isSoftware }) {
  const repeats = isSoftware ? 2 : 4;
  const networks = {
    'A GPT of 4 layers and width 256, on 16 texts of 128 tokens': isSoftware ? gpt(2, 8, 64, 1) : gpt(16, 128, 256, 4),
    'A CNN of 3 layers and up to 128 channels, on 64 images of 32²': isSoftware ? cnn(2, 4) : cnn(64, 32),
  };
  for (const [work, network] of Object.entries(networks)) {
    const start = network.shapes.map((shape) => {
      const inputs = shape.length === 4 ? 9 * shape[1] : shape[0];
      return { shape, values: randomValues(shape).map((value) => value / Math.sqrt(inputs)) };
    });
    const { examples, classes } = network;
    const labels = { shape: [examples], values: Int32Array.from({ length: examples }, (_, i) => (7 * i) % classes) };
    const contenders = [
      ourTrainer(network, start, labels, repeats),
      tensorflowTrainer(network, start, labels, repeats),
      jaxTrainer(/** @type {Jax} */ (jax), network, start, labels, repeats),
    ];
    yield await compare(work, contenders, { target: 2, repeats, warmUps: 2, rounds: 5 });
  }
}
