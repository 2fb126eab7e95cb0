import * as tf from '@tensorflow/tfjs-core';
import * as tw from 'tensorweft';

/** @import { Contender } from './harness.js' */

/**
 * @param {() => tw.Tensor} compute
 * @param {(result: tw.Tensor) => tw.Tensor} [toCommonLayout]
 * @returns {Contender}
 */
export function ours(compute, toCommonLayout = (result) => result, name = 'Tensorweft') {
  return {
    name,
    run: () => compute().dispose(),
    values: () => tw.scope(() => /** @type {Float32Array} */ (toCommonLayout(compute()).float().toTypedArray())),
  };
}

/**
 * @param {() => tf.Tensor} compute
 * @returns {Contender}
 */
export function tensorflow(compute) {
  return {
    name: 'TensorFlow.js',
    isPeer: true,
    run: () => compute().dispose(),
    values: () => tf.tidy(() => compute().dataSync()),
  };
}

/**
 * One contender that does the work of all the parts, and whose values are theirs end to end.
 * @param {Contender[]} parts
 * @returns {Contender}
 */
export function together(parts) {
  return {
    ...parts[0],
    run: () => parts.map(({ run }) => run()),
    values: async () =>
      (await Promise.all(parts.map(({ values }) => values?.()))).flatMap((each) => Array.from(each ?? [])),
  };
}

/**
 * The same values in both libraries.
 * @param {Float32Array} values
 * @param {number[]} shape
 * @param {tw.Device} [device]
 * @returns {[tw.Tensor, tf.Tensor<any>]}
 */
export const inBoth = (values, shape, device = 'cpu') => [
  tw.tensor(values, { shape, device }),
  tf.tensor(values, shape),
];
