import * as tf from '@tensorflow/tfjs-core';
import { inBoth, ours, tensorflow } from './contenders.js';
import { compare, randomValues } from './harness.js';

const REPEATS = 20_000;
/** V8 optimises a small wasm function only after some hundreds of thousands of calls. */
const WARM_UPS = 40;

export async function* overhead() {
  const [[a, tfA], [b, tfB]] = [0, 1].map(() => inBoth(randomValues([4]), [4]));
  const contenders = [ours(() => a.add(b)), tensorflow(() => tf.add(tfA, tfB))].map((contender) => ({
    ...contender,
    run() {
      for (let i = 0; i < REPEATS; i++) contender.run();
    },
  }));
  yield compare('Adding 4 elements, and disposing of the result', contenders, {
    target: 3,
    repeats: REPEATS,
    warmUps: WARM_UPS,
  });
}
