import * as tf from '@tensorflow/tfjs-core';
import * as tw from 'tensorweft';
import { inBoth } from './contenders.js';
import { randomValues } from './harness.js';

/** Input size, input channels, output channels, kernel, stride, and how many such layers there are. */
const LAYERS = [
  [224, 3, 64, 7, 2, 1],
  [56, 64, 64, 3, 1, 4],
  ...[
    [56, 64],
    [28, 128],
    [14, 256],
  ].flatMap(([size, channels]) => [
    [size, channels, 2 * channels, 3, 2, 1],
    [size, channels, 2 * channels, 1, 2, 1],
    [size / 2, 2 * channels, 2 * channels, 3, 1, 3],
  ]),
];

/**
 * Each library gets its own default layout: channels first for ours, and channels last for TensorFlow.js.
 * @param {tw.Device} device
 */
export function resnetConvolutions(device) {
  let flop = 0;
  const layers = LAYERS.flatMap(([size, inputs, outputs, kernel, stride, count]) =>
    Array.from({ length: count }, () => {
      const [imageShape, weightShape] = [
        [1, size, size, inputs],
        [kernel, kernel, inputs, outputs],
      ];
      const [image, tfImage] = inBoth(randomValues(imageShape), imageShape, device);
      const [weight, tfWeight] = inBoth(randomValues(weightShape), weightShape, device);
      const [x, w] = [image.permute(0, 3, 1, 2).contiguous(), weight.permute(3, 2, 0, 1).contiguous()];
      const padding = kernel >> 1;
      flop += 2 * (size / stride) ** 2 * weight.numel();
      return {
        convolve: () => tw.nn.functional.conv2d(x, w, { stride, padding }),
        convolveInTensorflow: () => tf.conv2d(tfImage, tfWeight, stride, padding),
      };
    }),
  );
  return { layers, flop };
}
