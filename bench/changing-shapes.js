// ONNX transformers as people use them: on texts of any length, and with a cache that grows at every step.
import { join } from 'node:path';
import { onnxRuntimeNode } from '../scripts/lib/onnxruntime-node.js';
import { exportedModel, quantisedModel } from '../test/support/onnx-models.js';
import { compare, mean, median, pauseFor, spreadOf, timeOnce } from './harness.js';
import { Generation, integerRow, NATIVE, OURS, ourSession, peerSession, refrain, WEB } from './onnx-sessions.js';

/** @import { Row, Setting, Suite } from './harness.js' */
/** @import { Session } from './onnx-sessions.js' */

/** @type {[label: string, folder: () => Promise<string>, target: number][]} */
export const SMOLLM2_FILES = [
  ['`float32`', () => exportedModel('smollm2'), 1.1],
  ['8 bits', () => quantisedModel('smollm2', 'int8'), 2],
  ['4 bits, `accuracy_level` 4', () => quantisedModel('smollm2', 'q4-level4'), 20],
  ['4 bits', () => quantisedModel('smollm2', 'q4'), 9],
];

/** Every length from 5 to 64, shuffled. */
const QUERY_LENGTHS = Array.from({ length: 60 }, (_, i) => 5 + ((23 * i) % 60));
const QUERIES_PER_TURN = 6;
const [PROMPT, LONG_CONTEXT, STEPS_PER_TURN] = [128, 2048, 2];

/** @type {(path: string, setting: Setting, ours: Session) => Promise<Session[]>} */
const withPeers = async (path, { ort, threads }, ours) => [
  ours,
  await peerSession(WEB, ort, path, threads),
  await peerSession(NATIVE, onnxRuntimeNode(), path, threads),
];

/**
 * A comparison as a ratio to ONNX Runtime Web, with the native runtime's own ratio to that as a note.
 * @type {(row: Row, target?: number) => Row}
 */
function againstWeb({ work, ms = {}, spread }, target) {
  const note = `native: ${(ms[WEB] / ms[NATIVE]).toFixed(1)}`;
  return { work, ratio: ms[WEB] / ms[OURS], spread, peer: WEB, target, ms, note };
}

/** @type {(session: Session, length: number) => Promise<Float32Array>} */
async function embed(session, length) {
  const { last_hidden_state } = await session.run({
    input_ids: integerRow(session, refrain(length)),
    token_type_ids: integerRow(session, Array(length).fill(0)),
    attention_mask: integerRow(session, Array(length).fill(1)),
  });
  return session.take(last_hidden_state);
}

/**
 * Eight-bit runtimes round differently, and so agree only roughly.
 * @type {(work: string, actual: Float32Array, expected: Float32Array, leastCosine: number) => void}
 */
function checkDirection(work, actual, expected, leastCosine) {
  const dot = (/** @type {Float32Array} */ a, /** @type {Float32Array} */ b) =>
    a.reduce((sum, x, i) => sum + x * b[i], 0);
  const cosine = dot(actual, expected) / Math.sqrt(dot(actual, actual) * dot(expected, expected));
  if (!(cosine >= leastCosine)) throw new Error(`${work} has a cosine of only ${cosine} with the reference`);
}

/**
 * The mean time of a query in each session. The sessions take turns every few queries.
 * @type {(sessions: Session[], stream: number[], threads: number) => Promise<Omit<Row, 'work'>>}
 */
async function timeStream(sessions, stream, threads) {
  /** @type {Record<string, number[]>} */
  const times = Object.fromEntries(sessions.map(({ name }) => [name, []]));
  for (let start = 0; start < stream.length; start += QUERIES_PER_TURN) {
    for (const session of sessions) {
      await new Promise((resolve) => setTimeout(resolve, pauseFor(threads)));
      for (const length of stream.slice(start, start + QUERIES_PER_TURN)) {
        times[session.name].push(await timeOnce(() => embed(session, length)));
      }
    }
  }
  const means = Object.entries(times).map(([name, each]) => [name, mean(each)]);
  return { ms: Object.fromEntries(means), spread: spreadOf(times[OURS], times[WEB]) };
}

/**
 * For each length, the time of a compiled run over that of the first run. It gives the median.
 * @param {string} path
 */
async function newAgainstWarm(path) {
  const session = await ourSession(path);
  const ratios = [];
  await embed(session, 70);
  for (const length of QUERY_LENGTHS.slice(0, 30)) {
    const time = () => timeOnce(() => embed(session, length));
    const [first, , , warm] = [await time(), await time(), await time(), await time()];
    ratios.push(warm / first);
  }
  session.free();
  return median(ratios);
}

/** @type {Suite} */
export async function* queries(setting) {
  /** @type {[label: string, exporter: string, target: number, leastCosine: number][]} */
  const files = [
    ['`float32`', 'hub', 1.7, 1 - 1e-6],
    ['8 bits', 'hub-quantised', 1.5, 0.98],
  ];
  for (const [label, exporter, target, leastCosine] of files) {
    const path = join(await exportedModel('minilm', exporter), 'model.onnx');
    const sessions = await withPeers(path, setting, await ourSession(path));
    // V8 optimises both libraries on lengths that the stream does not have.
    for (let length = 65; length < 75; length++) for (const session of sessions) await embed(session, length);
    const work = `MiniLM, ${label}, queries of 5 to 64 tokens`;
    // Each length runs eagerly the first time, is traced the second time, and is replayed from then on.
    const early = await timeStream(sessions, [...QUERY_LENGTHS, ...QUERY_LENGTHS.toReversed()], setting.threads);
    const later = await timeStream(sessions, QUERY_LENGTHS, setting.threads);
    for (const length of [20, 80]) {
      checkDirection(work, await embed(sessions[0], length), await embed(sessions[1], length), leastCosine);
    }
    yield againstWeb({ work: `${work}, the first 120`, ...early }, target);
    yield againstWeb({ work: `${work}, the next 60`, ...later }, target);
    for (const { free } of sessions) await free();

    const ratio = await newAgainstWarm(path);
    yield { work: `MiniLM, ${label}, a new length against its own program`, ratio, peer: 'compiled', target: 0.85 };
  }
}

/**
 * Compares the sessions on each of SmolLM2's files.
 * @param {Setting} setting
 * @param {(sessions: Session[], label: string, target: number) => AsyncGenerator<Row>} rowsOf
 */
async function* onEachFile(setting, rowsOf) {
  for (const [label, folder, target] of SMOLLM2_FILES) {
    const path = join(await folder(), 'model.onnx');
    const sessions = await withPeers(path, setting, await ourSession(path, { shareOutputs: true }));
    yield* rowsOf(sessions, label, target);
    for (const { free } of sessions) await free();
  }
}

/**
 * Times decoding steps, in which no shape ever repeats.
 * @type {(work: string, generations: Generation[], threads: number, rounds: number) => Promise<Row>}
 */
async function compareSteps(work, generations, threads, rounds) {
  const contenders = generations.map((generation) => ({
    name: generation.session.name,
    run: () => generation.steps(STEPS_PER_TURN),
  }));
  // The callers check the predictions.
  const options = { reference: () => [], repeats: STEPS_PER_TURN, rounds, warmUps: 0, pauseMs: pauseFor(threads) };
  return compare(work, contenders, { ...options, against: WEB });
}

/** @type {Suite} */
export const generation = (setting) =>
  onEachFile(setting, async function* (sessions, label, target) {
    const generations = sessions.map((session) => new Generation(session));
    for (const each of generations) {
      await each.step(32);
      await each.steps(3);
    }
    // Ours compiles its parts in its first steps, and V8 then optimises the rest.
    await generations[0].steps(12);
    yield againstWeb(await compareSteps(`Decoding, ${label}`, generations, setting.threads, 7), target);
    for (const each of generations) each.check();
    generations[0].dispose();
  });

/** @type {Suite} */
export const longGeneration = (setting) =>
  onEachFile(setting, async function* (sessions, label) {
    const prefills = sessions.map((session) => {
      let length = PROMPT - 2;
      async function run() {
        const generation = new Generation(session);
        await generation.step(++length);
        generation.check();
        generation.dispose();
      }
      return { name: session.name, run };
    });
    const options = { reference: () => [], rounds: 3, warmUps: 0, pauseMs: pauseFor(setting.threads), against: WEB };
    yield againstWeb(await compare(`Prefill of about ${PROMPT} tokens, ${label}`, prefills, options));

    const generations = sessions.map((session) => new Generation(session, LONG_CONTEXT));
    const work = `Decoding after ${LONG_CONTEXT.toLocaleString('en')} tokens, ${label}`;
    // The native runtime is the reference. On the 8-bit file, ONNX Runtime Web has a cosine of only 0.84 with it.
    checkDirection(work, await generations[0].step(), await generations[2].step(), 0.9);
    await generations[0].steps(6);
    yield againstWeb(await compareSteps(work, generations, setting.threads, 3));
    generations[0].dispose();
  });
