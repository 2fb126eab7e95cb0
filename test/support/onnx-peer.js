// Runs a model in Tensorweft and in ONNX Runtime, whose results are the right ones.
import * as ort from 'onnxruntime-web';
import { buildModel, elementsOf, values } from './onnx-builder.js';

Object.assign(ort.env, { logLevel: 'error' }).wasm.numThreads = 1;

/** A generator of numbers from 0 to 1. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

const next = seeded(20240229);
const countOf = (shape) => shape.reduce((count, size) => count * size, 1);

/** A tensor of floats from -1 to 1. */
export const noise = (...shape) =>
  values(
    'float32',
    Array.from({ length: countOf(shape) }, () => Math.fround(2 * next() - 1)),
    shape,
  );

/** A tensor of integers from `low` up to but not including `high`. */
export const integers = (dtype, low, high, ...shape) =>
  values(
    dtype,
    Array.from({ length: countOf(shape) }, () => low + Math.floor(next() * (high - low))),
    shape,
  );

/** The same tensor, with each element changed. */
export const mapped = (tensor, change) => ({ ...tensor, data: tensor.data.map(change) });

/** One node, whose first input is a feed and whose others are weights. A null input is omitted. */
export function single(op, opset, tensors, attributes = {}, { outputs = 'y', ...rest } = {}) {
  const names = Object.entries(tensors).map(([name, tensor]) => (tensor ? name : '_'));
  const given = Object.entries(tensors).filter(([, tensor]) => tensor);
  const [feeds, weights] = [given.slice(0, 1), given.slice(1)].map(Object.fromEntries);
  return { opset, feeds, weights, nodes: [[op, names.join(' '), outputs, attributes]], ...rest };
}

/** A model whose inputs are declared as its `feeds` are, and whose outputs are by default its last node's. */
export function modelFor({
  feeds = {},
  nodes,
  outputs = nodes
    .at(-1)[2]
    .split(' ')
    .filter((name) => name !== '_'),
  ...rest
}) {
  const inputs = Object.fromEntries(Object.entries(feeds).map(([name, { dtype, shape }]) => [name, [dtype, ...shape]]));
  return buildModel({ inputs, nodes, outputs, ...rest });
}

/** ONNX Runtime's outputs, each as `{ dtype, shape, data }`. */
export async function peerOutputs(bytes, feeds) {
  const session = await ort.InferenceSession.create(bytes, { graphOptimizationLevel: 'disabled', logSeverityLevel: 3 });
  const tensors = Object.entries(feeds).map(([name, each]) => [
    name,
    new ort.Tensor(each.dtype, elementsOf(each), each.shape),
  ]);
  const outputs = Object.entries(await session.run(Object.fromEntries(tensors)).finally(() => session.release()));
  return Object.fromEntries(
    outputs.map(([name, { type, dims, data }]) => [name, values(type, Array.from(data, Number), [...dims])]),
  );
}

/** For `onEachDevice`: the outputs of the first run, which is eager, and of the third, which is compiled. */
export async function ourOutputs(tw, device, { bytes, feeds, options }) {
  const { loadOnnx } = await import('tensorweft/onnx');
  const model = await loadOnnx(Uint8Array.from(bytes), { device, ...options });
  const each = (object, change) =>
    Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));
  // JSON has no infinities and no NaN, so those are returned as strings.
  const toJson = (element) => (Number.isFinite(Number(element)) ? Number(element) : String(element));
  const [eager, , compiled] = [1, 2, 3].map(() =>
    tw.scope(() => {
      const outputs = model.run(each(feeds, ({ data, ...form }) => tw.tensor(data, form)));
      return each(outputs, (y) => ({ dtype: y.dtype, shape: y.shape, data: Array.from(y.toTypedArray(), toJson) }));
    }),
  );
  model.dispose();
  return [eager, compiled];
}

/** Matches outputs of the same dtypes and shapes, with elements that agree to four decimal places. */
export const like = (outputs) =>
  Object.fromEntries(
    Object.entries(outputs).map(([name, { data, ...form }]) => [
      name,
      { ...form, data: data.map((value) => expect.closeTo(value, 4)) },
    ]),
  );

/** Declares a test for each of some models by name, that its eager and compiled results are ONNX Runtime's. */
export function testAgainstPeer(run, models) {
  test.each(Object.entries(models))('%s agrees with ONNX Runtime', async (_, model) => {
    const bytes = modelFor(model);
    const expected = like(await peerOutputs(bytes, model.feeds));
    expect(await run(ourOutputs, { bytes: [...bytes], feeds: model.feeds })).toEqual([expected, expected]);
  });
}
