// Times contenders in turns, so that a noisy machine affects them all alike, and checks their results.
import { SUITES } from './suites.js';

/** @typedef {() => ArrayLike<number> | Promise<ArrayLike<number>>} Values */

/**
 * @typedef {object} Contender
 * @property {string} name
 * @property {() => unknown} run Does the work once and frees the result. It may return a promise.
 * @property {Values} [values] The result, in a layout common to all. A baseline that does other work has none.
 * @property {boolean} [isPeer] Whether it uses none of Tensorweft's code, so that its values can be the reference.
 */

/**
 * One result of a suite: either a `ratio`, or an `amount` with its `unit`.
 * @typedef {object} Row
 * @property {string} work Its label in the docs' tables, unique within the suite.
 * @property {number} [ratio] The fastest peer's time divided by ours.
 * @property {string} [peer] The name of that peer.
 * @property {number} [target] What the ratio should reach.
 * @property {Record<string, number>} [ms] The median time of each contender, ours first.
 * @property {number} [spread] Half the interquartile range of the ratio, over the rounds.
 * @property {number} [gflops] Our rate.
 * @property {number} [amount] A measurement that is not a ratio of times, such as peak memory.
 * @property {string} [unit]
 * @property {number} [limit] What the amount should stay under.
 * @property {string} [note] Shown in brackets after the figure.
 */

/**
 * @typedef {object} Setting
 * @property {import('tensorweft').Device} device
 * @property {number} threads For each library.
 * @property {boolean} [isSoftware] Whether the GPU is emulated, so that a suite can only check its results, on small sizes.
 * @property {typeof import('onnxruntime-web')} ort ONNX Runtime Web, with its back end for the device.
 * @property {() => Promise<typeof import('onnxruntime-web')>} cpuOrt Loads it with its wasm back end.
 * @property {typeof import('@jax-js/jax')} [jax] It starts only in a browser.
 * @property {(name: string) => Promise<Uint8Array<ArrayBuffer>>} readFile Reads a file that the suite `needs`.
 */

/** @typedef {(setting: Setting) => AsyncGenerator<Row>} Suite */

/** @type {(values: number[], share: number) => number} */
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * values.length)] ?? Number.NaN;

/** @param {number[]} values */
export const median = (values) => quantile(values, 0.5);

/** @param {number[]} values */
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/**
 * Half the interquartile range of the rounds' ratios.
 * @param {number[]} ours The time of each round.
 * @param {number[]} theirs
 */
export function spreadOf(ours, theirs) {
  const ratios = ours.map((ms, round) => theirs[round] / ms);
  return (quantile(ratios, 0.75) - quantile(ratios, 0.25)) / 2;
}

let seed = 1;
let checksOnly = false;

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

/**
 * Throws unless `actual` equals `expected`, to within a small fraction of the largest expected value.
 * @param {string} subject
 * @param {ArrayLike<number>} actual
 * @param {ArrayLike<number>} expected
 */
export function checkValues(subject, actual, expected) {
  let [largest, error] = [1, actual.length === expected.length ? 0 : Number.NaN];
  for (let i = 0; i < actual.length; i++) {
    largest = Math.max(largest, Math.abs(expected[i]));
    error = Math.max(error, Math.abs(expected[i] - actual[i]));
  }
  if (!(error <= 1e-4 * largest)) throw new Error(`${subject} differs from the reference by ${error}`);
}

/**
 * @param {string} work
 * @param {Contender[]} contenders
 * @param {Values} [reference]
 */
async function checkContenders(work, contenders, reference = contenders.find(({ isPeer }) => isPeer)?.values) {
  if (!reference) throw new Error(`${work} has neither a peer nor a reference to check our result against`);
  const expected = await reference();
  for (const { name, values } of contenders) {
    if (values && values !== reference) checkValues(`${work}: ${name}`, await values(), expected);
  }
}

/**
 * The pause before each turn. Workers spin for a while after their work, on cores that the next contender needs.
 * @param {number} threads
 */
export const pauseFor = (threads) => (threads > 1 ? 30 : 0);

/** @param {() => unknown} run */
export async function timeOnce(run) {
  const start = performance.now();
  await run();
  return performance.now() - start;
}

/**
 * @typedef {object} CompareOptions
 * @property {Values} [reference] The right result, computed without Tensorweft. By default, the first peer's.
 * @property {number} [target]
 * @property {number} [flop] The floating-point operations in the work.
 * @property {number} [rounds]
 * @property {number} [warmUps]
 * @property {number} [repeats] How many times one `run` does the work.
 * @property {number} [pauseMs] A pause before each turn.
 * @property {string} [against] The contender that the ratio compares with. By default, the fastest.
 */

/**
 * @param {string} work
 * @param {Contender[]} contenders Ours first.
 * @param {CompareOptions} [options]
 * @returns {Promise<Row & { ratio: number }>}
 */
export async function compare(work, contenders, options = {}) {
  const { reference, target, flop, repeats = 1, pauseMs = 0, against } = options;
  const { rounds = 11, warmUps = 3 } = checksOnly ? { rounds: 1, warmUps: 0 } : options;
  await checkContenders(work, contenders, reference);
  /** @type {number[][]} */
  const times = contenders.map(() => []);
  for (let round = -warmUps; round < rounds; round++) {
    for (const [index, { run }] of contenders.entries()) {
      if (pauseMs > 0) await new Promise((resolve) => setTimeout(resolve, pauseMs));
      const elapsed = await timeOnce(run);
      if (round >= 0) times[index].push(elapsed / repeats);
    }
    await new Promise((resolve) => setTimeout(resolve));
  }
  await checkContenders(work, contenders, reference); // Again, now that caches and optimised code are in use.
  const medians = times.map(median);
  const fastestPeer = medians.indexOf(Math.min(...medians.slice(1)), 1);
  const peer = against ? contenders.findIndex(({ name }) => name === against) : fastestPeer;
  return {
    work,
    ratio: medians[peer] / medians[0],
    spread: spreadOf(times[0], times[peer]),
    peer: contenders[peer].name,
    target,
    gflops: flop && flop / medians[0] / 1e6,
    ms: Object.fromEntries(contenders.map(({ name }, index) => [name, medians[index]])),
  };
}

/**
 * @param {string} what
 * @param {(Row & { ratio: number })[]} rows
 * @param {number} target
 * @returns {Row}
 */
export function geometricMean(what, rows, target) {
  const ratio = Math.exp(rows.reduce((sum, row) => sum + Math.log(row.ratio), 0) / rows.length);
  return { work: `Geometric mean of ${rows.length} ${what}`, ratio, peer: rows[0].peer, target };
}

/** @param {number} ms */
function formatTime(ms) {
  const [time, unit] = ms < 1 ? [1000 * ms, 'µs'] : ms < 1000 ? [ms, 'ms'] : [ms / 1000, 's'];
  return `${Number(time.toPrecision(3))} ${unit}`;
}

/**
 * A row's figure, as the console and the docs show it: with its spread, our own time and any note.
 * @param {Row} row
 */
export function formatFigure({ ratio, spread, amount, unit, ms = {}, gflops, note }) {
  const figure = ratio ?? amount ?? Number.NaN;
  const digits = figure < 100 ? 2 : 0;
  const [ours] = Object.values(ms);
  const remarks = [ours && formatTime(ours), note ?? (gflops && `${gflops.toFixed(0)} GFLOP/s`)].filter(Boolean);
  const parts = [spread && `±${spread.toFixed(digits)}`, unit, remarks.length > 0 && `(${remarks.join('; ')})`];
  return [figure.toFixed(digits), ...parts.filter(Boolean)].join(' ');
}

/** @param {Row} row */
function formatRow(row) {
  const { work, ms = {}, ratio = 0, target, amount = 0, limit } = row;
  const [, ...times] = Object.entries(ms).map(([name, time]) => `${name} ${formatTime(time)}`);
  const goal = target ? `target ${target.toFixed(2)}` : limit ? `limit ${limit}` : '';
  const missed = (target && ratio < target) || (limit && amount > limit) ? 'MISSED' : '';
  return [work.padEnd(56), formatFigure(row), goal, missed, times.join(', ')].filter(Boolean).join('  ');
}

/**
 * Runs one suite, printing each row as it comes.
 * @param {string} name
 * @param {Setting} setting
 * @param {boolean} check Whether to run each comparison for only one round, which is enough to check its results.
 */
export async function runSuite(name, setting, check) {
  checksOnly = check;
  const path = `./${SUITES[name].file}`; // A variable, so that the bundler leaves the import for run time.
  /** @type {Suite} */
  const suite = (await import(path))[name];
  const rows = [];
  for await (const row of suite(setting)) {
    console.log(formatRow(row));
    rows.push(row);
  }
  return rows;
}
