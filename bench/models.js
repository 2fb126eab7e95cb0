// Whole ONNX models against ONNX Runtime Web, from typed arrays in to a typed array out.
import * as tw from 'tensorweft';
import { loadOnnx } from 'tensorweft/onnx';
import { compare, randomValues, restFor, timeOnce } from './harness.js';

/** @import { Contender, Setting } from './harness.js' */
/** @typedef {Record<string, [Float32Array | BigInt64Array, number[]]>} Sample */

const SAMPLES = 3;
const PAST_TOKENS = 64;
/** Those that a step reads. */
const DISTILGPT2_WEIGHTS = 6 * 12 * 768 ** 2 + 768 * 50257;

/** @type {(shape: number[]) => [Float32Array, number[]]} */
const floats = (shape) => [randomValues(shape), shape];
/** @type {(count: number, value: (draw: number) => number) => [BigInt64Array, number[]]} */
const tokens = (count, value) => [BigInt64Array.from(randomValues([count]), (draw) => BigInt(value(draw))), [1, count]];
/** @param {number} draw */
const anyWord = (draw) => Math.floor(15000 + 14000 * draw);

/** @type {Record<string, { label: string, sample: () => Sample }>} */
export const MODELS = {
  resnet18: { label: 'ResNet-18', sample: () => ({ pixel_values: floats([1, 3, 224, 224]) }) },
  mobilenet_v2: { label: 'MobileNetV2', sample: () => ({ pixel_values: floats([1, 3, 224, 224]) }) },
  minilm: {
    label: 'MiniLM, 128 tokens',
    sample: () => ({
      input_ids: tokens(128, anyWord),
      token_type_ids: tokens(128, () => 0),
      attention_mask: tokens(128, () => 1),
    }),
  },
  distilgpt2: {
    label: `distilgpt2, a step after ${PAST_TOKENS} tokens`,
    sample: () => ({
      input_ids: tokens(1, anyWord),
      attention_mask: tokens(PAST_TOKENS + 1, () => 1),
      position_ids: tokens(1, () => PAST_TOKENS),
      ...Object.fromEntries(
        Array.from({ length: 12 }, (_, i) => [
          `past.${i >> 1}.${i % 2 ? 'value' : 'key'}`,
          floats([1, 12, PAST_TOKENS, 64]),
        ]),
      ),
    }),
  },
};

/**
 * @template T
 * @param {Sample} sample
 * @param {(data: Sample[string][0], shape: number[]) => T} make
 */
const feedsOf = (sample, make) => Object.fromEntries(Object.entries(sample).map(([key, each]) => [key, make(...each)]));

/**
 * Each loads a model, and gives a function from a sample to the first output.
 * @typedef {{ infer: (sample: Sample) => Promise<Float32Array>, free: () => unknown }} Runner
 * @type {Record<string, (bytes: Uint8Array, setting: Setting, first: Sample) => Promise<Runner>>}
 */
export const RUNTIMES = {
  async Tensorweft(bytes, { device }, first) {
    const model = await loadOnnx(bytes, { device });
    /** @param {Sample} sample */
    const feeds = (sample) => feedsOf(sample, (data, shape) => tw.tensor(data, { shape }));
    await model.warmup(feeds(first));
    return {
      async infer(sample) {
        const output = tw.scope(() => model.run(feeds(sample))[model.outputs[0].name]);
        const values = output.toTypedArray();
        output.dispose();
        return /** @type {Float32Array} */ (values);
      },
      free: () => model.dispose(),
    };
  },
  async 'ONNX Runtime Web'(bytes, { device, ort }) {
    const session = await ort.InferenceSession.create(bytes, {
      executionProviders: [device === 'cpu' ? 'wasm' : device],
    });
    return {
      async infer(sample) {
        const outputs = await session.run(
          feedsOf(sample, (data, shape) => new ort.Tensor(/** @type {any} */ (data), shape)),
        );
        return /** @type {Float32Array} */ (outputs[session.outputNames[0]].data);
      },
      free: () => session.release(),
    };
  },
};

/**
 * @param {string} model
 * @param {Setting} setting
 * @param {{ target?: number, warmUps?: number, rounds?: number }} options
 */
async function compareModel(model, setting, options) {
  const samples = Array.from({ length: SAMPLES }, MODELS[model].sample);
  const bytes = await setting.readFile(`${model}.onnx`);
  /** @type {(Contender & Runner)[]} */
  const contenders = [];
  for (const [name, load] of Object.entries(RUNTIMES)) {
    const runner = await load(bytes, setting, samples[0]);
    let turn = 0;
    const run = () => runner.infer(samples[turn++ % SAMPLES]);
    contenders.push({ ...runner, name, run, values: run });
  }
  if (setting.device === 'webgl') {
    // ONNX Runtime's WebGL back end gets ResNet-18 wrong, so our results are checked against the CPU's instead.
    const { infer, free } = await RUNTIMES.Tensorweft(bytes, { ...setting, device: 'cpu' }, samples[0]);
    const expected = await infer(samples[0]);
    free();
    contenders[0].values = () => contenders[0].infer(samples[0]);
    contenders[1].values = () => expected;
  }
  const row = await compare(MODELS[model].label, contenders, { ...options, restMs: restFor(setting.threads) });
  for (const { free } of contenders) await free();
  return row;
}

/** @param {Setting} setting */
export async function* models(setting) {
  if (setting.device === 'webgl') {
    for (const model of ['resnet18', 'mobilenet_v2'])
      yield compareModel(model, setting, { target: 3, warmUps: 130, rounds: 21 });
    return;
  }
  for (const [model, target] of Object.entries({ resnet18: 2, mobilenet_v2: 1.6, minilm: 1.6 })) {
    const isRelaxed = tw.info().binary.startsWith('relaxed');
    yield compareModel(model, setting, { target: setting.threads > 1 ? 1.5 : isRelaxed ? target : 1.25, warmUps: 8 });
  }
}

/** @param {Setting} setting */
export async function* decoding(setting) {
  yield compareModel('distilgpt2', setting, { target: 1.2, warmUps: 8 });

  const sample = MODELS.distilgpt2.sample();
  const { infer, free } = await RUNTIMES.Tensorweft(await setting.readFile('distilgpt2.onnx'), setting, sample);
  const weights = tw.rand(DISTILGPT2_WEIGHTS);
  const step = { name: 'Tensorweft', run: () => infer(sample), values: () => infer(sample) };
  const stream = { ...step, name: 'a sum of as many numbers', run: () => weights.sum().dispose() };
  yield compare('the same, share of memory bandwidth', [step, stream], { target: 0.85 });
  weights.dispose();
  free();
}

/**
 * From a model's bytes to its first result, shader compilation included. It means something only in a new browser.
 * @param {Setting} setting
 * @param {string} model
 */
export async function firstResult(setting, model) {
  const [bytes, sample] = [await setting.readFile(`${model}.onnx`), MODELS[model].sample()];
  /** @type {Record<string, number>} */
  const ms = {};
  for (const [name, load] of Object.entries(RUNTIMES)) {
    ms[name] = await timeOnce(async () => (await load(bytes, setting, sample)).infer(sample));
  }
  const [ours, theirs] = Object.values(ms);
  return { work: `${MODELS[model].label}, first result`, ms, ratio: theirs / ours, target: 2 };
}
