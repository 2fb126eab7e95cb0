// One step of training with Adam: the loss, its gradients and the update.
import * as tf from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-layers'; // It registers the gradients.
import * as tw from 'tensorweft';
import { newNetwork } from '../examples/mnist/network.js';
import { compare, randomValues } from './harness.js';

/** @import { Contender } from './harness.js' */
/** @typedef {(weights: tf.Variable<any>[], input: tf.Tensor<any>) => tf.Tensor} Forward */

const { nn } = tw;
const BATCH = 64;
const LEARNING_RATE = 1e-4;
const LABELS = Int32Array.from({ length: BATCH }, (_, example) => example % 10);

/**
 * Dense layers with a ReLU between them, fused as in TensorFlow.js's own layers.
 * @type {Forward}
 */
function dense([b, bias, ...rest], a) {
  const output = tf.fused.matMul({ a, b, bias, activation: rest.length > 0 ? 'relu' : 'linear' });
  return rest.length > 0 ? dense(rest, output) : output;
}

/** @type {Forward} */
function convolutional([filter, bias, ...rest], x) {
  if (filter.rank === 2) return dense([filter, bias, ...rest], tf.reshape(x, [BATCH, -1]));
  return convolutional(
    rest,
    tf.relu(tf.maxPool(tf.fused.conv2d({ x, filter, bias, strides: 1, pad: 'valid' }), 2, 2, 'valid')),
  );
}

/**
 * A network's parameters in TensorFlow.js's layouts, where the channels come last.
 * @param {tw.nn.Module} net
 */
function theirWeights(net) {
  let channels = 0;
  return net.parameters().map((parameter) =>
    tw.scope(() => {
      let weight = parameter.detach();
      if (weight.ndim === 4) {
        [channels, weight] = [weight.size(0), weight.permute(2, 3, 1, 0)];
      } else if (weight.ndim === 2) {
        [channels, weight] = [
          0,
          weight
            .unflatten(1, [channels || 1, -1])
            .permute(2, 1, 0)
            .flatten(0, 1),
        ];
      }
      return tf.variable(tf.tensor(/** @type {Float32Array} */ (weight.toTypedArray()), weight.shape));
    }),
  );
}

/**
 * Contenders that take `repeats` steps from the same weights, and then wait for the last update by reading a bias.
 * @param {tw.nn.Sequential} net
 * @param {Forward} forward
 * @param {[ours: number[], theirs: number[]]} shapes
 * @param {number} repeats
 * @returns {Contender[]}
 */
function trainers(net, forward, shapes, repeats) {
  const bias = /** @type {tw.Tensor} */ (net.parameters().at(-1));
  const pixels = randomValues(shapes[0]);
  const [images, labels] = [tw.tensor(pixels, { shape: shapes[0] }), tw.tensor(LABELS).long()].map((each) =>
    each.to(bias.device),
  );
  const optimizer = new tw.optim.Adam(net.parameters(), LEARNING_RATE);
  const loss = () => nn.functional.crossEntropy(net.forward(images), labels);
  const step = () =>
    tw.scope(() => {
      optimizer.zeroGrad();
      loss().backward();
      optimizer.step();
    });

  const weights = theirWeights(net);
  const [theirImages, targets] = [tf.tensor(pixels, shapes[1]), tf.cast(tf.oneHot(LABELS, 10), 'float32')];
  const theirOptimizer = tf.train.adam(LEARNING_RATE, 0.9, 0.999, 1e-8);
  const theirLoss = () =>
    /** @type {tf.Scalar} */ (tf.losses.softmaxCrossEntropy(targets, forward(weights, theirImages)));

  /** @type {(step: () => unknown, wait: () => unknown) => () => unknown} */
  const repeated = (step, wait) => () => {
    for (let i = 0; i < repeats; i++) step();
    return wait();
  };
  return [
    {
      name: 'Tensorweft',
      run: repeated(step, () => bias.toTypedArray()),
      values: () => [tw.scope(() => loss().item())],
    },
    {
      name: 'TensorFlow.js',
      isPeer: true,
      run: repeated(
        () => theirOptimizer.minimize(theirLoss, false, weights),
        () => weights[weights.length - 1].dataSync(),
      ),
      values: () => tf.tidy(() => theirLoss().dataSync()),
    },
  ];
}

/** @param {import('./harness.js').Setting} setting */
export async function* training({ device }) {
  const onGpu = device === 'webgl';
  const options = onGpu ? { target: 1.5, repeats: 4, warmUps: 12 } : { target: 2, repeats: 4, warmUps: 6 };
  tw.manualSeed(0);
  const layers = [
    new nn.Linear(784, 256),
    new nn.ReLU(),
    new nn.Linear(256, 128),
    new nn.ReLU(),
    new nn.Linear(128, 10),
  ];
  const mlp = trainers(
    new nn.Sequential(...layers).to(device),
    dense,
    [
      [BATCH, 784],
      [BATCH, 784],
    ],
    options.repeats,
  );
  yield await compare('784-256-128-10 MLP', mlp, options);

  // TensorFlow.js's wasm back end has no gradient for a convolution's filter.
  if (!onGpu) return;
  const mnist = trainers(
    newNetwork().to(device),
    convolutional,
    [
      [BATCH, 1, 28, 28],
      [BATCH, 28, 28, 1],
    ],
    options.repeats,
  );
  yield await compare("The MNIST example's network", mnist, options);
}
