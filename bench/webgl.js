// Single ops on WebGL, against TensorFlow.js.
import * as tf from '@tensorflow/tfjs-core';
import * as tw from 'tensorweft';
import { inBoth, ours, tensorflow, together } from './contenders.js';
import { compare, geometricMean, randomValues } from './harness.js';
import { resnetConvolutions } from './resnet-convolutions.js';

/**
 * Contenders that queue some work several times, and then wait for the GPU by reading one element.
 * @param {(() => tw.Tensor)[]} ourWork
 * @param {(() => tf.Tensor)[]} theirWork
 * @param {number} repeats
 * @param {(result: tw.Tensor) => tw.Tensor} [toCommonLayout]
 */
function queued(ourWork, theirWork, repeats, toCommonLayout) {
  const [ourLast, theirLast] = [ourWork[ourWork.length - 1], theirWork[theirWork.length - 1]];
  /** @param {(() => { dispose(): void })[]} work */
  const queueAllButOne = (work) => {
    for (let i = 0; i < repeats * work.length - 1; i++) work[i % work.length]().dispose();
  };
  const runOurs = () => {
    queueAllButOne(ourWork);
    tw.scope(() => {
      const result = ourLast();
      return result.at(...result.shape.map(() => 0)).item();
    });
  };
  const runTheirs = () => {
    queueAllButOne(theirWork);
    tf.tidy(() => {
      const result = theirLast();
      return tf
        .slice(
          result,
          result.shape.map(() => 0),
          result.shape.map(() => 1),
        )
        .dataSync();
    });
  };
  return [
    { ...together(ourWork.map((compute) => ours(compute, toCommonLayout))), run: runOurs },
    { ...together(theirWork.map(tensorflow)), run: runTheirs },
  ];
}

export async function* gpuMatmul() {
  for (const [side, repeats] of [
    [1024, 8],
    [2048, 3],
    [1001, 8],
  ]) {
    const [[a, tfA], [b, tfB]] = [0, 1].map(() => inBoth(randomValues([side, side]), [side, side], 'webgl'));
    const contenders = queued([() => a.matmul(b)], [() => tf.matMul(tfA, tfB)], repeats);
    yield compare(`matmul ${side}²`, contenders, { target: 2.4, flop: 2 * side ** 3, repeats, warmUps: 12 });
  }
}

/** @param {tw.Tensor} result */
const channelsLast = (result) => result.permute(0, 2, 3, 1);

/**
 * Images are channels-last in both libraries. Batches of 4 keep the GPU's work larger than the cost of the GL calls.
 */
export async function* gpuConvolutions() {
  const rows = [];
  for (const [side, channels, outputs, size, isDepthwise] of [
    [56, 64, 64, 3],
    [14, 256, 256, 3],
    [56, 24, 144, 1],
    [14, 576, 96, 1],
    [56, 144, 144, 3, 1],
    [14, 576, 576, 3, 1],
  ]) {
    const [[pixels, image], [kernel, filter]] = [
      [4, side, side, channels],
      [size, size, channels, isDepthwise ? 1 : outputs],
    ].map((shape) => inBoth(randomValues(shape), shape, 'webgl'));
    const [input, weight] = [
      pixels.permute(0, 3, 1, 2),
      kernel.permute(isDepthwise ? [2, 3, 0, 1] : [3, 2, 0, 1]).contiguous(),
    ];
    const convolve = () =>
      tw.nn.functional.conv2d(input, weight, { padding: size >> 1, groups: isDepthwise ? channels : 1 });
    const theirs = () => (isDepthwise ? tf.depthwiseConv2d : tf.conv2d)(image, filter, 1, 'same');
    const work = `${isDepthwise ? 'Depthwise ' : ''}${size}×${size}, ${side}², ${channels} to ${outputs} channels`;
    const flop = 8 * (side * size) ** 2 * channels * (isDepthwise ? 1 : outputs);
    // Enough repeats that the read at the end of a round, which takes a millisecond or two, is a small part of it.
    const repeats = flop > 5e8 ? 20 : 200;
    rows.push(await compare(work, queued([convolve], [theirs], repeats, channelsLast), { flop, repeats, warmUps: 8 }));
    yield rows[rows.length - 1];
  }
  yield geometricMean('convolutions', rows, 2);

  const { layers, flop } = resnetConvolutions('webgl');
  const contenders = queued(
    layers.map((layer) => layer.convolve),
    layers.map((layer) => layer.convolveInTensorflow),
    2,
    channelsLast,
  );
  yield compare("ResNet-18's 20 convolutions", contenders, { flop, repeats: 2, warmUps: 20 });
}
