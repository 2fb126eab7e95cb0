// Ops on about a million elements. Images are channels-last in both libraries.
import * as tf from '@tensorflow/tfjs-core';
import * as tw from 'tensorweft';
import { inBoth, ours, tensorflow } from './contenders.js';
import { compare, geometricMean, randomValues } from './harness.js';

const F = tw.nn.functional;

export async function* singleOps() {
  /** @param {number[]} shape */
  const random = (shape) => inBoth(randomValues(shape), shape);
  const [[a, x], [b, y], [row, tfRow]] = [[1000, 1000], [1000, 1000], [1000]].map(random);
  const [[pixels, tfImage], [channel, tfChannel]] = [[1, 128, 128, 64], [64]].map(random);
  const [positive, tfPositive, variance, tfVariance] = /** @type {const} */ ([
    a.abs().add(1),
    tf.add(tf.abs(x), 1),
    channel.exp(),
    tf.exp(tfChannel),
  ]);
  const [mask, tfMask] = /** @type {const} */ ([a.gt(0), tf.greater(x, 0)]);
  const image = pixels.permute(0, 3, 1, 2);
  const layerNorm = () =>
    tf.tidy(() => {
      const { mean, variance } = tf.moments(x, 1, true);
      return tf.mul(tf.sub(x, mean), tf.rsqrt(tf.add(variance, 1e-5)));
    });

  /** @type {[string, () => tw.Tensor, () => tf.Tensor][]} */
  const cases = [
    ['add', () => a.add(b), () => tf.add(x, y)],
    ['mul, broadcast', () => a.mul(row), () => tf.mul(x, tfRow)],
    ['greater', () => a.gt(b), () => tf.greater(x, y)],
    ['relu', () => a.relu(), () => tf.relu(x)],
    ['clamp', () => a.clamp(-0.5, 0.5), () => tf.clipByValue(x, -0.5, 0.5)],
    ['exp', () => a.exp(), () => tf.exp(x)],
    ['log', () => positive.log(), () => tf.log(tfPositive)],
    ['pow', () => positive.pow(b), () => tf.pow(tfPositive, y)],
    ['sqrt', () => positive.sqrt(), () => tf.sqrt(tfPositive)],
    ['sin', () => a.sin(), () => tf.sin(x)],
    ['erf', () => a.erf(), () => tf.erf(x)],
    ['where', () => tw.where(mask, a, b), () => tf.where(tfMask, x, y)],
    ['sigmoid', () => a.sigmoid(), () => tf.sigmoid(x)],
    ['tanh', () => a.tanh(), () => tf.tanh(x)],
    ['sum, rows', () => a.sum(1), () => tf.sum(x, 1)],
    ['sum, columns', () => a.sum(0), () => tf.sum(x, 0)],
    ['mean, all', () => a.mean(), () => tf.mean(x)],
    ['cumsum', () => a.cumsum(1), () => tf.cumsum(x, 1)],
    ['amax', () => a.amax(1), () => tf.max(x, 1)],
    ['argmax', () => a.argmax(1), () => tf.argMax(x, 1)],
    ['softmax', () => a.softmax(1), () => tf.softmax(x)],
    ['transpose', () => tw.scope(() => a.t().contiguous()), () => tf.transpose(x)],
    ['cat', () => tw.cat([a, b], 1), () => tf.concat([x, y], 1)],
    ['layer norm', () => F.layerNorm(a, 1000), layerNorm],
    [
      'batch norm',
      () => F.batchNorm(image, channel, variance),
      () => tf.batchNorm(tfImage, tfChannel, tfVariance, undefined, undefined, 1e-5),
    ],
    ['max pool', () => F.maxPool2d(image, 3, 2), () => tf.maxPool(tfImage, 3, 2, 'valid')],
    [
      'bilinear resize',
      () => F.interpolate(image, { size: [160, 160], mode: 'bilinear' }),
      () => tf.image.resizeBilinear(tfImage, [160, 160], false, true),
    ],
    ['average pool', () => F.avgPool2d(image, 2), () => tf.avgPool(tfImage, 2, 2, 'valid')],
  ];
  /** @param {tw.Tensor} result */
  const channelsLast = (result) => (result.ndim === 4 ? result.permute(0, 2, 3, 1) : result);
  const rows = [];
  for (const [name, compute, theirs] of cases) {
    const contenders = [ours(compute, channelsLast), tensorflow(theirs)];
    rows.push(await compare(name, contenders, { target: 1 / 1.1, warmUps: 10, rounds: 31 }));
    yield rows[rows.length - 1];
  }
  yield geometricMean('ops', rows, 2);
  const { work, ratio, peer } = rows.reduce((lowest, row) => (row.ratio < lowest.ratio ? row : lowest));
  yield { work: 'Lowest ratio', ratio, peer, note: work };
}
