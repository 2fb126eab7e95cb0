// Small products on two threads against one. The thread count is fixed by `init`, so each side has a process.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import * as tw from 'tensorweft';
import { median, pauseFor, spreadOf } from './harness.js';

const ROUNDS = 41;
const SIZES = [
  [32, 32, 32],
  [64, 64, 64],
  [1, 512, 512],
  [128, 128, 128],
  [257, 513, 383],
];
/** In a loop the worker is still spinning when the next product comes. After a rest it must be woken. */
const PATTERNS = { 'in a loop': 20, 'after a rest': 1 };

/** @param {number} threads */
async function startTimer(threads) {
  const child = fork(new URL('small-product.js', import.meta.url), [tw.info().binary, `${threads}`]);
  const reply = async () => /** @type {number} */ ((await once(child, 'message'))[0]);
  child.on('exit', (code) => code && child.emit('error', new Error(`The side with ${threads} thread(s) failed`)));
  await reply();
  /** @type {(sizes: number[], count: number) => Promise<number>} */
  async function time(sizes, count) {
    await new Promise((resolve) => setTimeout(resolve, pauseFor(2)));
    child.send({ sizes, count });
    return reply();
  }
  return { time, stop: () => child.kill() };
}

/** @type {import('./harness.js').Suite} */
export async function* smallProducts() {
  const sides = [await startTimer(2), await startTimer(1)];
  try {
    for (const sizes of SIZES) {
      for (const { time } of sides) await time(sizes, 300);
      for (const [pattern, count] of Object.entries(PATTERNS)) {
        /** @type {number[][]} */
        const [two, one] = [[], []];
        while (one.length < ROUNDS) {
          two.push(await sides[0].time(sizes, count));
          one.push(await sides[1].time(sizes, count));
        }
        const ms = { 'two threads': median(two), 'one thread': median(one) };
        const ratio = median(one) / median(two);
        yield { work: `${sizes.join('×')}, ${pattern}`, ratio, spread: spreadOf(two, one), target: 1, ms };
      }
    }
  } finally {
    for (const { stop } of sides) stop();
  }
}
