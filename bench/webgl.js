// The WebGL suite, bundled and run in a page.
import '@tensorflow/tfjs-backend-webgl';
import * as tf from '@tensorflow/tfjs-core';
import * as tw from 'tensorweft';
import { inBoth, ours, tensorflow } from './contenders.js';
import { compare, formatRow, randomValues } from './harness.js';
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
    tw.scope(() => ourLast().flatten().at(0).item());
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
    { ...ours(ourLast, toCommonLayout), run: runOurs },
    { ...tensorflow(theirLast), run: runTheirs },
  ];
}

/** @param {(line: string) => unknown} report */
export async function run(report) {
  const gl = /** @type {WebGL2RenderingContext} */ (new OffscreenCanvas(1, 1).getContext('webgl2'));
  const renderer = gl.getParameter(
    gl.getExtension('WEBGL_debug_renderer_info')?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER,
  );
  await report(`\nWebGL on ${renderer}`);
  if (/SwiftShader|llvmpipe/.test(renderer)) return report('Skipped: a software renderer says nothing about a GPU.');
  await tw.init({ threads: 1 });
  tf.enableProdMode();
  await tf.setBackend('webgl');

  for (const [side, repeats, target] of [
    [1024, 8, 2],
    [2048, 3, 2],
    [1001, 8],
  ]) {
    const [[a, tfA], [b, tfB]] = [0, 1].map(() => inBoth(randomValues([side, side]), [side, side], 'webgl'));
    const options = { target, flop: 2 * side ** 3, repeats, warmUps: 12 };
    await report(
      formatRow(
        await compare(`matmul ${side}²`, queued([() => a.matmul(b)], [() => tf.matMul(tfA, tfB)], repeats), options),
      ),
    );
  }

  const { layers, flop } = resnetConvolutions('webgl');
  const [ourLayers, theirLayers] = [
    layers.map((layer) => layer.convolve),
    layers.map((layer) => layer.convolveInTensorflow),
  ];
  const contenders = queued(ourLayers, theirLayers, 2, (result) => result.permute(0, 2, 3, 1));
  await report(formatRow(await compare("ResNet-18's 20 convolutions", contenders, { flop, repeats: 2, warmUps: 20 })));
}
