// Whole ONNX models against ONNX Runtime Web, from typed arrays in to a typed array out.
import * as tw from 'tensorweft';
import { loadOnnx } from 'tensorweft/onnx';
import { checkValues, compare, mean, median, pauseFor, randomValues, timeOnce } from './harness.js';

/** @import { Contender, Setting } from './harness.js' */
/** @typedef {Record<string, [Float32Array | BigInt64Array, number[]]>} Sample */

export const PEER = 'ONNX Runtime Web';
export const SAMPLES = 3;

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
};

/**
 * @template T
 * @param {Sample} sample
 * @param {(data: Sample[string][0], shape: number[]) => T} make
 */
const feedsOf = (sample, make) => Object.fromEntries(Object.entries(sample).map(([key, each]) => [key, make(...each)]));

/**
 * Each runtime's loader. Its `infer` takes a sample and returns the model's first output.
 * @typedef {{ infer: (sample: Sample) => Promise<Float32Array>, free: () => unknown }} Runner
 * @type {Record<string, (bytes: Uint8Array, setting: Setting, first?: Sample) => Promise<Runner>>}
 */
export const RUNTIMES = {
  async Tensorweft(bytes, { device }, first) {
    const model = await loadOnnx(bytes, { device });
    /** @param {Sample} sample */
    const feeds = (sample) => feedsOf(sample, (data, shape) => tw.tensor(data, { shape }));
    if (first) await model.warmup(feeds(first));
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
  async [PEER](bytes, { device, ort }) {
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
 * The right output for a sample. It comes from ONNX Runtime's wasm back end even when the benchmark is on WebGL, since
 * its WebGL back end gets ResNet-18 wrong.
 * @param {Uint8Array} bytes
 * @param {Setting} setting
 * @param {Sample} sample
 */
async function referenceOutput(bytes, setting, sample) {
  const { infer, free } = await RUNTIMES[PEER](
    bytes,
    { ...setting, device: 'cpu', ort: await setting.cpuOrt() },
    sample,
  );
  return infer(sample).finally(free);
}

/**
 * A contender that takes the samples in turn. Its values are for the last: the first warmed the model up, so a stale
 * result would not show there.
 * @type {<T>(name: string, samples: T[], infer: (sample: T) => Promise<Float32Array>) => Contender}
 */
export function cycling(name, samples, infer) {
  let turn = 0;
  return { name, run: () => infer(samples[turn++ % SAMPLES]), values: () => infer(samples[SAMPLES - 1]) };
}

/**
 * @param {string} model
 * @param {Setting} setting
 * @param {{ target?: number, warmUps?: number, rounds?: number }} options
 */
async function compareModel(model, setting, options) {
  const samples = Array.from({ length: SAMPLES }, MODELS[model].sample);
  const bytes = await setting.readFile(`${model}.onnx`);
  const expected = await referenceOutput(bytes, setting, samples[SAMPLES - 1]);
  /** @type {(Contender & Runner)[]} */
  const contenders = [];
  for (const [name, load] of Object.entries(RUNTIMES)) {
    const runner = await load(bytes, setting, samples[0]);
    const { run, values } = cycling(name, samples, runner.infer);
    contenders.push({ ...runner, name, run, values: name === PEER ? undefined : values });
  }
  const pauseMs = pauseFor(setting.threads);
  const row = await compare(MODELS[model].label, contenders, { ...options, reference: () => expected, pauseMs });
  for (const { free } of contenders) await free();
  return row;
}

/** @param {Setting} setting */
export async function* models(setting) {
  for (const [model, target] of Object.entries({ resnet18: 2, mobilenet_v2: 1.6, minilm: 1.6 })) {
    yield compareModel(model, setting, { target: setting.threads > 1 ? 1.5 : target, warmUps: 8 });
  }
}

/** @param {Setting} setting */
export async function* gpuModels(setting) {
  for (const model of ['resnet18', 'mobilenet_v2'])
    yield compareModel(model, setting, { target: 3, warmUps: 130, rounds: 21 });
}

/**
 * How near a model is to its steady speed in its 10th to 20th runs, without `warmup`. It needs a newly started browser.
 * @param {Setting} setting
 */
export async function* earlyRuns(setting) {
  const [bytes, { label, sample }] = [await setting.readFile('mobilenet_v2.onnx'), MODELS.mobilenet_v2];
  const samples = Array.from({ length: SAMPLES }, sample);
  const { infer, free } = await RUNTIMES.Tensorweft(bytes, setting);
  const { run } = cycling(label, samples, infer);
  const times = [];
  while (times.length < (setting.isSoftware ? 60 : 200)) times.push(await timeOnce(run));
  checkValues(label, await infer(samples[1]).finally(free), await referenceOutput(bytes, setting, samples[1]));
  const ms = { early: mean(times.slice(9, 20)), steady: median(times.slice(-21)) };
  yield { work: `${label}, runs 10 to 20 against later ones`, ratio: ms.steady / ms.early, target: 1 / 1.3, ms };
}

/**
 * The time from a model's bytes to its first result, shader compilation included. It needs a newly started browser.
 * @param {string} model
 * @returns {import('./harness.js').Suite}
 */
const firstResult = (model) =>
  async function* (setting) {
    const [bytes, sample] = [await setting.readFile(`${model}.onnx`), MODELS[model].sample()];
    /** @type {Record<string, number>} */
    const ms = {};
    /** @type {Record<string, Float32Array>} */
    const outputs = {};
    for (const [name, load] of Object.entries(RUNTIMES)) {
      ms[name] = await timeOnce(async () => {
        outputs[name] = await (await load(bytes, setting, sample)).infer(sample);
      });
    }
    const work = `${MODELS[model].label}, first result`;
    checkValues(work, outputs.Tensorweft, await referenceOutput(bytes, setting, sample));
    yield { work, ratio: ms[PEER] / ms.Tensorweft, peer: PEER, target: 2, ms };
  };

export const firstResnet = firstResult('resnet18');
export const firstMobilenet = firstResult('mobilenet_v2');
