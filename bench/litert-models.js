// Whole float32 models against LiteRT.js, from typed arrays in to a typed array out.
import * as tw from 'tensorweft';
import { liteRt, liteRtModel } from '../scripts/lib/litert.js';
import { compare } from './harness.js';
import { cycling, MODELS, RUNTIMES, SAMPLES } from './models.js';

/** @import { Sample } from './models.js' */
/** @typedef {[Float32Array | Int32Array, number[]][]} Inputs */

/**
 * A sample as LiteRT's files take it: images channels-last, and tokens in 32 bits.
 * @type {(sample: Sample) => Inputs}
 */
const inputsOf = (sample) =>
  Object.values(sample).map(([data, shape]) => {
    if (data instanceof BigInt64Array) return [Int32Array.from(data, Number), shape];
    const [batch, channels, height, width] = shape;
    const pixels = data.map((_, i) => data[(i % channels) * height * width + Math.floor(i / channels)]);
    return [pixels, [batch, height, width, channels]];
  });

/** @type {(peer: any, model: any, inputs: Inputs) => Promise<Float32Array>} */
async function peerInfer({ Tensor }, model, inputs) {
  const tensors = inputs.map(([data, shape]) => new Tensor(data, shape));
  const [output] = await model.run(tensors);
  const values = output.toTypedArray();
  for (const tensor of [...tensors, output]) tensor.delete();
  return values;
}

/** @type {import('./harness.js').Suite} */
export async function* liteRtModels(setting) {
  const peer = await liteRt(tw.info().binary.startsWith('relaxed'));
  for (const [name, { label, sample }] of Object.entries(MODELS)) {
    const samples = Array.from({ length: SAMPLES }, sample);
    const ours = await RUNTIMES.Tensorweft(await setting.readFile(`${name}.onnx`), setting, samples[0]);
    const theirs = await peer.loadAndCompile(await liteRtModel(name), { accelerator: 'wasm' });
    const contenders = [
      cycling('Tensorweft', samples, ours.infer),
      { ...cycling('LiteRT.js', samples.map(inputsOf), (inputs) => peerInfer(peer, theirs, inputs)), isPeer: true },
    ];
    yield await compare(label, contenders, { target: 1.2, warmUps: 8, rounds: 31 });
    ours.free();
    theirs.delete();
  }
}
