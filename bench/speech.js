// Piper, a text-to-speech model, against ONNX Runtime Web. No two sentences have one length, so nothing is compiled.
import { readFileSync } from 'node:fs';
import * as tw from 'tensorweft';
import { loadOnnx } from 'tensorweft/onnx';
import { hubFile } from '../examples/lib/hub.js';
import { checkValues, compare, pauseFor, timeOnce } from './harness.js';
import { PEER } from './models.js';

/** @import { Setting } from './harness.js' */
/** @typedef {(phonemes: number) => Promise<Float32Array>} Speak */

const VOICE = 'en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx';
/** About three seconds of speech. */
const PHONEMES = 60;

/**
 * The feeds for a made-up sentence, whose phonemes are parted by blanks as Piper's are. With no noise, the two runtimes
 * give the same sound.
 * @template T
 * @param {number} phonemes
 * @param {(data: BigInt64Array | Float32Array, shape: number[]) => T} make
 */
function feedsOf(phonemes, make) {
  const ids = BigInt64Array.from({ length: 2 * phonemes }, (_, i) => BigInt(i % 2 ? 0 : 14 + ((7 * i) % 23)));
  return {
    input: make(ids, [1, ids.length]),
    input_lengths: make(BigInt64Array.of(BigInt(ids.length)), [1]),
    scales: make(Float32Array.of(0, 1, 0), [3]),
  };
}

/** @type {Record<string, (bytes: Uint8Array, setting: Setting) => Promise<Speak>>} */
const RUNTIMES = {
  async Tensorweft(bytes) {
    const model = await loadOnnx(bytes);
    return async (phonemes) => {
      const sound = tw.scope(() => model.run(feedsOf(phonemes, (data, shape) => tw.tensor(data, { shape }))).output);
      const samples = /** @type {Float32Array} */ (sound.toTypedArray());
      sound.dispose();
      return samples;
    };
  },
  async [PEER](bytes, { ort }) {
    const session = await ort.InferenceSession.create(bytes, { logSeverityLevel: 3 });
    return async (phonemes) => {
      const { output } = await session.run(
        feedsOf(phonemes, (data, shape) => new ort.Tensor(/** @type {any} */ (data), shape)),
      );
      return /** @type {Float32Array} */ (output.data);
    };
  },
};

/** @type {(work: string, ms: Record<string, number>) => import('./harness.js').Row} */
const rowOf = (work, ms) => ({ work, ratio: ms[PEER] / ms.Tensorweft, peer: PEER, ms });

/** @param {Setting} setting */
export async function* speech(setting) {
  const bytes = readFileSync(await hubFile('rhasspy/piper-voices', VOICE));
  /** @type {Record<string, number>[]} */
  const [loading, firstCall] = [{}, {}];
  const [contenders, sounds] = /** @type {[import('./harness.js').Contender[], Float32Array[]]} */ ([[], []]);
  for (const [name, load] of Object.entries(RUNTIMES)) {
    const start = performance.now();
    const speak = await load(bytes, setting);
    loading[name] = performance.now() - start;
    firstCall[name] = await timeOnce(async () => sounds.push(await speak(PHONEMES - 1)));
    let turn = 0;
    contenders.push({
      name,
      run: () => speak(PHONEMES + ++turn),
      values: () => speak(PHONEMES),
      isPeer: name === PEER,
    });
  }
  checkValues('Piper, first sentence', sounds[0], sounds[1]);
  yield rowOf('Piper, loading', loading);
  yield rowOf('Piper, first sentence', firstCall);
  const options = { target: 1.3, warmUps: 1, rounds: 7, pauseMs: pauseFor(setting.threads) };
  yield compare('Piper, sentences of new lengths', contenders, options);
}
