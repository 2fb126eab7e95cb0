// SmolLM2 in 4 bits, as ONNX Runtime's own model builder writes it. Each runtime keeps its cache on its device.
import * as tw from 'tensorweft';
import { loadOnnx } from 'tensorweft/onnx';
import { compare } from './harness.js';
import { PEER } from './models.js';

/** @import { Setting, Suite } from './harness.js' */

/**
 * @typedef {object} Decoder
 * @property {() => void} reset Empties the cache.
 * @property {(tokens: number[]) => Promise<Float32Array>} step Appends tokens, and gives the logits of the next.
 */

const [LAYERS, HEADS, HEAD_SIZE, VOCABULARY] = [30, 3, 64, 49152];
const PARTS = Array.from({ length: 2 * LAYERS }, (_, i) => `${i >> 1}.${i % 2 ? 'value' : 'key'}`);

/** @type {(count: number, start?: number) => number[]} */
const someTokens = (count, start = 0) => Array.from({ length: count }, (_, i) => 2000 + ((111 * (start + i)) % 997));

/**
 * @template {{ dispose(): void }} T
 * @param {readonly string[]} inputNames
 * @param {(data: Float32Array | BigInt64Array, shape: number[]) => T} tensor
 * @param {(feeds: Record<string, T>) => Promise<Record<string, T>>} run
 * @param {(logits: T) => Promise<Float32Array>} lastRow
 * @returns {Decoder}
 */
function decoder(inputNames, tensor, run, lastRow) {
  /** @type {T[]} */
  let cache = [];
  let length = 0;
  const row = (/** @type {number[]} */ values) => tensor(BigInt64Array.from(values, BigInt), [1, values.length]);
  return {
    reset() {
      for (const part of cache) part.dispose();
      cache = PARTS.map(() => tensor(new Float32Array(), [1, HEADS, 0, HEAD_SIZE]));
      length = 0;
    },
    async step(tokens) {
      const feeds = {
        input_ids: row(tokens),
        attention_mask: row(Array(length + tokens.length).fill(1)),
        ...(inputNames.includes('position_ids') && { position_ids: row(tokens.map((_, i) => length + i)) }),
        ...Object.fromEntries(PARTS.map((part, i) => [`past_key_values.${part}`, cache[i]])),
      };
      const outputs = await run(feeds);
      for (const feed of Object.values(feeds)) feed.dispose();
      cache = PARTS.map((part) => outputs[`present.${part}`]);
      length += tokens.length;
      return lastRow(outputs.logits).finally(() => outputs.logits.dispose());
    },
  };
}

/** @type {(bytes: Uint8Array, device: tw.Device) => Promise<Decoder>} */
async function ourDecoder(bytes, device) {
  const model = await loadOnnx(bytes, { device, shareOutputs: true });
  return decoder(
    model.inputs.map(({ name }) => name),
    (data, shape) => tw.tensor(data, { shape }),
    async (feeds) => model.run(feeds),
    // All the rows are read, as the peer must.
    async (logits) => /** @type {Float32Array} */ (await logits.read()).subarray(-VOCABULARY),
  );
}

/** @type {(bytes: Uint8Array, ort: Setting['ort'], provider: string) => Promise<Decoder>} */
async function peerDecoder(bytes, ort, provider) {
  const onGpu = Object.fromEntries(PARTS.map((part) => [`present.${part}`, /** @type {const} */ ('gpu-buffer')]));
  const session = await ort.InferenceSession.create(bytes, {
    executionProviders: [provider],
    logSeverityLevel: 3,
    ...(provider === 'webgpu' && { preferredOutputLocation: onGpu }),
  });
  return decoder(
    session.inputNames,
    (data, shape) => /** @type {import('onnxruntime-web').Tensor} */ (new ort.Tensor(/** @type {any} */ (data), shape)),
    (feeds) => session.run(feeds),
    async (logits) => /** @type {Float32Array} */ (logits.data).subarray(-VOCABULARY),
  );
}

/**
 * A runtime may round activations to 8 bits, so logits agree only in direction.
 * @type {(name: string, actual: Float32Array, expected: Float32Array) => void}
 */
function checkDirection(name, actual, expected) {
  /** @type {(a: Float32Array, b: Float32Array) => number} */
  const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
  const cosine = dot(actual, expected) / Math.sqrt(dot(actual, actual) * dot(expected, expected));
  // The peer's WebGPU back end is further from its own wasm one than we are, and is checked only for gross faults.
  if (!(cosine > (name === PEER ? 0.9 : 0.99)))
    throw new Error(`${name}'s logits have a cosine of only ${cosine} with the reference`);
}

/** @type {Suite} */
export async function* webgpuGeneration({ ort, cpuOrt, readFile, isSoftware, threads }) {
  const bytes = await readFile('smollm2_q4.onnx');
  const [prompt, steps] = isSoftware ? [4, 1] : [128, 8];
  // ONNX Runtime Web has no WebGPU in Node.js.
  const inBrowser = typeof location !== 'undefined';
  const decoders = Object.entries({
    Tensorweft: await ourDecoder(bytes, 'webgpu'),
    ...(inBrowser
      ? { [PEER]: await peerDecoder(bytes, ort, 'webgpu') }
      : { [`'cpu' on ${threads} threads`]: await ourDecoder(bytes, 'cpu') }),
  });

  /** @type {(each: Decoder, count: number) => Promise<Float32Array>} */
  function prefill(each, count) {
    each.reset();
    return each.step(someTokens(count));
  }
  /** @param {Decoder} each */
  const afterSteps = async (each) => {
    await prefill(each, 4);
    for (const token of someTokens(3, 4)) await each.step([token]);
    return each.step([7]);
  };
  const expected = await afterSteps(await peerDecoder(bytes, await cpuOrt(), 'wasm'));
  for (const [name, each] of decoders) checkDirection(name, await afterSteps(each), expected);

  // The logits were checked above. No length of prompt or of cache is timed twice.
  const options = { reference: () => [], target: inBrowser ? 2 : undefined, rounds: 7 };
  const prefills = decoders.map(([name, each]) => {
    let count = Math.max(prompt - 6, 1);
    return { name, run: () => prefill(each, count++) };
  });
  yield compare('SmolLM2 in 4 bits, prefill of about 128 tokens', prefills, options);

  const decodings = decoders.map(([name, each]) => ({
    name,
    async run() {
      for (const token of someTokens(steps)) await each.step([token]);
    },
  }));
  const decoding = await compare('SmolLM2 in 4 bits, decoding', decodings, { ...options, repeats: steps });
  yield { ...decoding, note: `${(1000 / (decoding.ms?.Tensorweft ?? 0)).toFixed(0)} tokens/s` };
}
