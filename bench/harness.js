// Times contenders in turns, so that a noisy machine affects them all alike, and checks that they agree.

/**
 * @typedef {object} Contender
 * @property {string} name
 * @property {() => unknown} run Does the work once and frees the result. It may return a promise.
 * @property {() => ArrayLike<number> | Promise<ArrayLike<number>>} values The result, in a layout common to all.
 */

/**
 * @typedef {object} Row
 * @property {string} work
 * @property {Record<string, number>} ms The median time of each contender, ours first.
 * @property {number} ratio The fastest peer's time over ours.
 * @property {number} [target] What the ratio should reach.
 * @property {number} [flop]
 * @property {string} [unit] What `ms` holds, if not times.
 */

/**
 * @typedef {object} Setting
 * @property {import('tensorweft').Device} device
 * @property {number} threads For each library.
 * @property {typeof import('onnxruntime-web')} ort
 * @property {typeof import('@jax-js/jax')} [jax] It starts only in a browser.
 * @property {(name: string) => Promise<Uint8Array<ArrayBuffer>>} readFile Reads a file of build/bench.
 */

/** @typedef {(setting: Setting) => AsyncGenerator<Row>} Suite */

/** @param {number[]} values */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

let seed = 1;

/**
 * Repeatable values in [-1, 1).
 * @param {number[]} shape
 */
export function randomValues(shape) {
  return new Float32Array(shape.reduce((a, b) => a * b, 1)).map(() => {
    seed = (Math.imul(seed, 1664525) + 1013904223) | 0;
    return seed / 2 ** 31;
  });
}

/** @param {Contender[]} contenders */
async function checkAgreement(contenders) {
  /** @type {ArrayLike<number> | undefined} */
  let reference;
  for (const { name, values } of contenders) {
    const actual = await values();
    reference ??= actual;
    let [largest, error] = [1, actual.length === reference.length ? 0 : Number.NaN];
    for (let i = 0; i < actual.length; i++) {
      largest = Math.max(largest, Math.abs(reference[i]));
      error = Math.max(error, Math.abs(reference[i] - actual[i]));
    }
    if (!(error <= 1e-4 * largest)) throw new Error(`${name} differs from ${contenders[0].name} by ${error}`);
  }
}

/**
 * Workers go on spinning after their work is done, on cores that the next contender needs. This outlasts that.
 * @param {number} threads
 */
export const restFor = (threads) => (threads > 1 ? 30 : 0);

/** @param {() => unknown} run */
export async function timeOnce(run) {
  const start = performance.now();
  await run();
  return performance.now() - start;
}

/**
 * @param {string} work
 * @param {Contender[]} contenders Ours first.
 * @param {{ target?: number, flop?: number, rounds?: number, warmUps?: number, repeats?: number, restMs?: number }} [options]
 *   `repeats` is how many times one `run` does the work, and `restMs` is a pause before each.
 * @returns {Promise<Row>}
 */
export async function compare(
  work,
  contenders,
  { target, flop, rounds = 11, warmUps = 3, repeats = 1, restMs = 0 } = {},
) {
  await checkAgreement(contenders);
  /** @type {number[][]} */
  const times = contenders.map(() => []);
  for (let round = -warmUps; round < rounds; round++) {
    for (const [index, { run }] of contenders.entries()) {
      if (restMs > 0) await new Promise((resolve) => setTimeout(resolve, restMs));
      const elapsed = await timeOnce(run);
      if (round >= 0) times[index].push(elapsed / repeats);
    }
    await new Promise((resolve) => setTimeout(resolve));
  }
  await checkAgreement(contenders); // Again, now that caches and optimised code are in use.
  const [ours, ...peers] = times.map(median);
  const ms = Object.fromEntries(contenders.map(({ name }, index) => [name, median(times[index])]));
  return { work, ms, ratio: Math.min(...peers) / ours, target, flop };
}

/** @param {Row} row */
export function formatRow({ work, ms, ratio, target, flop, unit }) {
  const times = Object.entries(ms).map(
    ([name, time]) => `${name} ${time < 0.1 ? `${(1000 * time).toFixed(2)} µs` : `${time.toFixed(2)} ${unit ?? 'ms'}`}`,
  );
  const rate = flop ? `, ${(flop / Object.values(ms)[0] / 1e6).toFixed(0)} GFLOP/s` : '';
  const verdict = target ? ` (target ${target.toFixed(2)}×${ratio < target ? ', MISSED' : ''})` : '';
  return `${work.padEnd(40)} ${ratio.toFixed(2)}×${verdict}${rate}  [${times.join(', ')}]`;
}

/**
 * @param {string} work
 * @param {Row[]} rows
 * @param {number} target
 * @returns {Row}
 */
export function geometricMean(work, rows, target) {
  const ratio = Math.exp(rows.reduce((sum, row) => sum + Math.log(row.ratio), 0) / rows.length);
  return { work: `geometric mean of ${rows.length} ${work}`, ms: {}, ratio, target };
}

/**
 * Runs the suites that are `chosen`, or with none chosen, all.
 * @param {Record<string, Suite>} suites
 * @param {string[]} chosen
 * @param {Setting} setting
 * @param {(line: string) => unknown} report
 */
export async function runSuites(suites, chosen, setting, report) {
  for (const [name, suite] of Object.entries(suites)) {
    if (chosen.length > 0 && !chosen.includes(name)) continue;
    for await (const row of suite(setting)) await report(formatRow(row));
  }
}
