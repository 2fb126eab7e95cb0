// Whole ONNX models on WebGPU, from typed arrays in to a typed array out.
import * as tw from 'tensorweft';
import { loadOnnx } from 'tensorweft/onnx';
import { checkValues, compare, timeOnce } from './harness.js';
import { cycling, MODELS as OTHER_MODELS, PEER, SAMPLES } from './models.js';
import { oneNodeModel } from './onnx-matmul.js';

/** @import { Contender, Row, Setting, Suite } from './harness.js' */
/** @import { Sample } from './models.js' */
/** @typedef {{ infer: (sample: Sample) => Promise<Float32Array>, free: () => unknown }} Runner */

const CAPTURED = `${PEER} with graph capture`;
const { resnet18, mobilenet_v2, minilm } = OTHER_MODELS;
const MODELS = { resnet18, mobilenet_v2, minilm, vit_base: { label: 'ViT-B', sample: resnet18.sample } };

/** @type {<T>(sample: Sample, make: (data: Sample[string][0], shape: number[]) => T) => Record<string, T>} */
const feedsOf = (sample, make) => Object.fromEntries(Object.entries(sample).map(([key, each]) => [key, make(...each)]));

/** @type {(bytes: Uint8Array, device: tw.Device, first: Sample) => Promise<Runner>} */
async function ourRunner(bytes, device, first) {
  const model = await loadOnnx(bytes, { device });
  const feeds = (/** @type {Sample} */ sample) => feedsOf(sample, (data, shape) => tw.tensor(data, { shape, device }));
  await model.warmup(feeds(first));
  const output = model.outputs[0].name;
  return {
    infer: (sample) =>
      tw.scope(() => ({ done: /** @type {Promise<Float32Array>} */ (model.run(feeds(sample))[output].read()) })).done,
    free: () => model.dispose(),
  };
}

/** @type {(bytes: Uint8Array, ort: Setting['ort'], options: object) => Promise<Runner & { session: import('onnxruntime-web').InferenceSession }>} */
async function peerRunner(bytes, ort, options) {
  const session = await ort.InferenceSession.create(bytes, { logSeverityLevel: 3, ...options });
  return {
    session,
    async infer(sample) {
      const outputs = await session.run(
        feedsOf(sample, (data, shape) => new ort.Tensor(/** @type {any} */ (data), shape)),
      );
      return /** @type {Float32Array} */ (outputs[session.outputNames[0]].data);
    },
    free: () => session.release(),
  };
}

/**
 * Graph capture replays on fixed buffers, so each sample is written into those.
 * @type {(bytes: Uint8Array, ort: Setting['ort'], options: object, first: Sample) => Promise<Runner>}
 */
async function capturingRunner(bytes, ort, options, first) {
  const capture = { ...options, enableGraphCapture: true, preferredOutputLocation: 'gpu-buffer' };
  const { session, free } = await peerRunner(bytes, ort, capture);
  const gpu = /** @type {GPUDevice} */ (await ort.env.webgpu.device);
  /** @type {Record<string, import('onnxruntime-web').Tensor>} */
  const feeds = {};
  // A replay fails on a buffer that the runtime did not make, so each is the output of another model.
  for (const [name, [data, shape]] of Object.entries(first)) {
    const identity = oneNodeModel('Identity', ['x'], data instanceof Float32Array ? 'float32' : 'int64');
    const uploader = await peerRunner(identity, ort, { ...options, preferredOutputLocation: 'gpu-buffer' });
    feeds[name] = (await uploader.session.run({ x: new ort.Tensor(/** @type {any} */ (data), shape) })).y;
  }
  return {
    async infer(sample) {
      for (const [name, [data]] of Object.entries(sample)) gpu.queue.writeBuffer(feeds[name].gpuBuffer, 0, data);
      const output = (await session.run(feeds))[session.outputNames[0]];
      return /** @type {Float32Array} */ (await output.getData());
    },
    free,
  };
}

/**
 * The right output for a sample, from ONNX Runtime's wasm back end, and the sizes of the model's named dimensions.
 * @type {(bytes: Uint8Array, setting: Setting, sample: Sample) => Promise<{ expected: Float32Array, sizes: object }>}
 */
async function referenceFor(bytes, { ort }, sample) {
  const { session, infer, free } = await peerRunner(bytes, ort, { executionProviders: ['wasm'] });
  const sizes = session.inputMetadata
    .flatMap((input) => (input.isTensor ? input.shape.map((size, axis) => [size, sample[input.name][1][axis]]) : []))
    .filter(([size]) => typeof size === 'string');
  return { expected: await infer(sample).finally(free), sizes: Object.fromEntries(sizes) };
}

/**
 * Compares runners on each model. `runnersOf` gets the options under which the peer knows every shape, as we do.
 * @param {Setting} setting
 * @param {(bytes: Uint8Array, first: Sample, options: object) => Promise<Record<string, Runner>>} runnersOf
 * @returns {AsyncGenerator<Row>}
 */
async function* compareOnModels(setting, runnersOf) {
  for (const [model, { label, sample }] of Object.entries(MODELS)) {
    const [bytes, samples] = [await setting.readFile(`${model}.onnx`), Array.from({ length: SAMPLES }, sample)];
    const { expected, sizes } = await referenceFor(bytes, setting, samples[SAMPLES - 1]);
    const options = { executionProviders: ['webgpu'], freeDimensionOverrides: sizes };
    const runners = Object.entries(await runnersOf(bytes, samples[0], options));
    const contenders = runners.map(([name, { infer }]) => cycling(name, samples, infer));
    yield await compare(label, contenders, { reference: () => expected, warmUps: 10, rounds: 21 });
    for (const [, { free }] of runners) await free();
  }
}

/** @type {Suite} */
export async function* webgpuModels(setting) {
  const rows = compareOnModels(setting, async (bytes, first, options) => {
    const runners = {
      Tensorweft: await ourRunner(bytes, 'webgpu', first),
      [PEER]: await peerRunner(bytes, setting.ort, options),
    };
    return capturingRunner(bytes, setting.ort, options, first).then(
      (runner) => ({ ...runners, [CAPTURED]: runner }),
      (error) => {
        console.log(`The peer cannot capture this model: ${error.message}`);
        return runners;
      },
    );
  });
  for await (const { work, ms = {} } of rows) {
    yield { work, ratio: ms[PEER] / ms.Tensorweft, peer: PEER, target: 3, ms };
    if (!(CAPTURED in ms)) continue;
    yield {
      work: `${work}, against graph capture`,
      ratio: ms[CAPTURED] / ms.Tensorweft,
      peer: CAPTURED,
      target: 1.5,
      ms,
    };
  }
}

/**
 * ONNX Runtime Web has no WebGPU in Node.js, so this compares with what a program there had before.
 * @type {Suite}
 */
export async function* dawnModels(setting) {
  yield* compareOnModels(setting, async (bytes, first) => ({
    Tensorweft: await ourRunner(bytes, 'webgpu', first),
    [`'cpu' on ${setting.threads} threads`]: await ourRunner(bytes, 'cpu', first),
  }));
}

/**
 * The time from a model's bytes to its first result, shader compilation included. It needs a newly started browser.
 * @type {(model: keyof typeof MODELS) => Suite}
 */
const firstResult = (model) =>
  async function* (setting) {
    const options = { executionProviders: ['webgpu'] };
    // Our runtime and device have started already, so the peer starts its own on a tiny model.
    await (await peerRunner(oneNodeModel('MatMul', ['a', 'b']), setting.ort, options)).free();
    const [bytes, sample] = [await setting.readFile(`${model}.onnx`), MODELS[model].sample()];
    const loaders = {
      Tensorweft: () => ourRunner(bytes, 'webgpu', sample),
      [PEER]: () => peerRunner(bytes, setting.ort, options),
    };
    /** @type {Record<string, number>} */
    const ms = {};
    /** @type {Float32Array[]} */
    const outputs = [];
    for (const [name, load] of Object.entries(loaders)) {
      ms[name] = await timeOnce(async () => outputs.push(await (await load()).infer(sample)));
    }
    const work = `${MODELS[model].label}, first result`;
    checkValues(work, outputs[0], (await referenceFor(bytes, setting, sample)).expected);
    yield { work, ratio: ms[PEER] / ms.Tensorweft, peer: PEER, target: 2, ms };
  };

export const webgpuFirstResnet = firstResult('resnet18');
export const webgpuFirstMobilenet = firstResult('mobilenet_v2');
export const webgpuFirstMinilm = firstResult('minilm');
export const webgpuFirstVit = firstResult('vit_base');
