import * as tw from 'tensorweft';
import { loadSafetensors, saveSafetensors } from 'tensorweft/io';
import { loadOnnx } from 'tensorweft/onnx';
import { buildModel, floats } from '../support/onnx-builder.js';

beforeAll(() => tw.init());

const square = () => floats([1, 0, 0, 1], [2, 2]);
const pair = () => floats([0.5, -0.5]);

/** Its nodes and weights are named as PyTorch's two exporters name them. */
const MODEL = buildModel({
  inputs: { x: ['float32', 1, 2] },
  weights: {
    'onnx::MatMul_811': square(),
    'encoder.layer.0.query.bias': pair(),
    'onnx::Gemm_5': square(),
    'onnx::Gemm_6': pair(),
    'onnx::MatMul_9': square(),
    val_3: square(),
    'head.bias': pair(),
    17: pair(),
  },
  nodes: [
    ['MatMul', 'x onnx::MatMul_811', 'a', {}, '/encoder/layer.0/query/MatMul'],
    ['Add', 'encoder.layer.0.query.bias a', 'b', {}, '/encoder/layer.0/query/Add'],
    ['Gemm', 'b onnx::Gemm_5 onnx::Gemm_6', 'c', {}, '/blocks/blocks.1/fc/Gemm'],
    ['MatMul', 'c onnx::MatMul_9', 'd', {}, '/blocks/blocks.1/fc/MatMul'],
    ['MatMul', 'd val_3', 'e', {}, 'node_MatMul_4'],
    ['Add', 'e head.bias', 'f', {}, 'node_linear'],
    ['Mul', 'f 17', 'y'],
  ],
  outputs: ['y'],
});
const PATHS = [
  '17',
  'encoder.layer.0.query.weight',
  'encoder.layer.0.query.bias',
  'blocks.1.fc.weight',
  'blocks.1.fc.bias',
  'blocks.1.fc.weight_1',
  'head.weight',
  'head.bias',
];

const load = () => loadOnnx(MODEL, { trainable: true });
const namesOf = (entries) => entries.map(([name]) => name);
const predict = (model) => tw.scope(() => tw.noGrad(() => model.run({ x: tw.tensor([[1, 2]]) }).y.tolist()));

async function tuned() {
  const model = await load();
  const optimizer = new tw.optim.SGD(model.parameters(), { lr: 0.1 });
  tw.scope(() =>
    model
      .run({ x: tw.tensor([[1, 2]]) })
      .y.square()
      .sum()
      .backward(),
  );
  optimizer.step();
  return model;
}

test('numbered parameters are named after their nodes, or after their biases', async () => {
  const model = await load();
  expect(namesOf(model.parameterPaths())).toEqual(PATHS);
  expect(model.parameterPaths().every(([, each], index) => each === model.parameters()[index])).toBe(true);
  expect(namesOf(model.namedParameters())).toContain('onnx::MatMul_811');
  expect(Object.keys(model.stateDict({ prefix: 'model.' }))).toEqual(PATHS.map((path) => `model.${path}`));
});

test('a saved state restores the tuned model, even into one that has been compiled', async () => {
  const [source, target] = [await tuned(), await load()];
  const [untuned] = [1, 2, 3].map(() => predict(target));
  const file = await saveSafetensors(source.stateDict());
  expect(target.loadStateDict(await loadSafetensors(file))).toEqual({ missingKeys: [], unexpectedKeys: [] });
  expect(predict(target)).not.toEqual(untuned);
  expect(predict(target)).toEqual(predict(source).map((row) => row.map((value) => expect.closeTo(value, 5))));
});

test("a state may use the file's own names", async () => {
  const [source, target] = [await tuned(), await load()];
  target.loadStateDict(new Map(source.namedParameters()));
  expect(predict(target)).toEqual(predict(source));
});

test('a state that does not fit changes nothing, unless it may be partial', async () => {
  const model = await load();
  const before = predict(model);
  const partial = { 'head.bias': tw.tensor([5, 5]), other: tw.ones(1) };
  expect(() => model.loadStateDict(partial)).toThrow(/missing keys: 17, .*unexpected keys: other/);
  expect(() => model.loadStateDict({ ...partial, 17: tw.ones(3) }, { strict: false })).toThrow('17 has shape [3]');
  expect(predict(model)).toEqual(before);
  expect(model.loadStateDict(partial, { strict: false })).toMatchObject({ unexpectedKeys: ['other'] });
  expect(model.stateDict()['head.bias'].tolist()).toEqual([5, 5]);
});

test('a model that is not trainable has no state to save or load', async () => {
  const model = await loadOnnx(MODEL);
  expect(model.parameterPaths()).toEqual([]);
  expect(() => model.stateDict()).toThrow('not loaded as trainable');
  expect(() => model.loadStateDict({})).toThrow('not loaded as trainable');
});
