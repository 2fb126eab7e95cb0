// Strings and maps, as feeds, constants and outputs.
import * as ort from 'onnxruntime-web';
import * as tw from 'tensorweft';
import { loadOnnx } from 'tensorweft/onnx';
import { buildModel, Float, values } from '../support/onnx-builder.js';
import { withModel } from '../support/onnx-checked.js';

const reals = (...numbers) => numbers.map((each) => new Float(each));

beforeAll(() => tw.init());

const words = { data: ['b', '', 'näh', 'a', 'new', '__proto__'], shape: [3, 2] };

test.each(
  Object.entries({
    OneHotEncoder: [['ai.onnx.ml.OneHotEncoder', 'x', 'y', { cats_strings: ['näh', 'a', ''] }]],
    LabelEncoder: [
      [
        'ai.onnx.ml.LabelEncoder',
        'x',
        'y',
        { keys_strings: ['b', 'a'], values_strings: ['a', 'c'], default_string: '?' },
      ],
    ],
    'CategoryMapper, there and back': [
      ['ai.onnx.ml.CategoryMapper', 'x', 'codes', { cats_strings: ['a', 'b'], cats_int64s: [5, 3] }],
      ['ai.onnx.ml.CategoryMapper', 'codes', 'y', { cats_strings: ['p', 'q'], cats_int64s: [3, 4] }],
    ],
    'Equal, Where and Transpose': [
      ['Constant', '', 'empty', { value_string: '' }],
      ['Equal', 'x empty', 'isEmpty'],
      ['Where', 'isEmpty fillers x', 'filled'],
      ['Transpose', 'filled', 'y'],
    ],
  }),
)('%s on strings agrees with ONNX Runtime', async (_, nodes) => {
  const weights = { fillers: values('string', ['left', 'right']) };
  const description = { inputs: { x: ['string', 'rows', 2] }, weights, nodes, outputs: ['y'] };
  const session = await ort.InferenceSession.create(buildModel(description), { logSeverityLevel: 3 });
  const { y: expected } = await session.run({ x: new ort.Tensor('string', words.data, words.shape) });
  await session.release();
  await withModel(description, (model) => {
    for (let repeat = 0; repeat < 3; repeat++) {
      const { y } = model.run({ x: words });
      expect([y.shape, [...(y instanceof tw.Tensor ? y.toTypedArray() : y.data)]]).toEqual([
        expected.dims,
        [...expected.data],
      ]);
    }
  });
});

const pipeline = {
  inputs: { counts: { map: ['string', 'float32'] } },
  nodes: [
    ['ai.onnx.ml.DictVectorizer', 'counts', 'x', { string_vocabulary: ['purr', 'woof'] }],
    [
      'ai.onnx.ml.LinearClassifier',
      'x',
      'label scores',
      { coefficients: reals(1, 0, 0, 1), intercepts: reals(0, 0.5), classlabels_strings: ['cat', 'dog'] },
    ],
    ['ai.onnx.ml.ZipMap', 'scores', 'maps', { classlabels_strings: ['cat', 'dog'] }],
  ],
  outputs: { label: ['string', 1], maps: { sequence: { map: ['string', 'float32'] } } },
};

test('a model takes a Map, and gives labels and Maps', () =>
  withModel(pipeline, (model) => {
    const kinds = [...model.inputs, ...model.outputs].map(({ kind, dtype }) => [kind, dtype]);
    expect(kinds).toEqual(['map', 'strings', 'maps'].map((kind) => [kind, null]));
    const { label, maps } = model.run({ counts: new Map(Object.entries({ moo: 9, purr: 2 })) });
    expect(label).toEqual({ data: ['cat'], shape: [1] });
    expect(maps.map((map) => Object.fromEntries(map))).toEqual([{ cat: 2, dog: 0.5 }]);
    expect(model.run({ counts: new Map() }).label.data).toEqual(['dog']);
    expect(() => model.run({ counts: { purr: 1 } })).toThrow(/'counts' must be a Map from strings to numbers/);
    expect(() => model.run({ counts: new Map([[1, 1]]) })).toThrow(/must be a Map from strings/);
    expect(() => model.run({})).toThrow(/'counts'.* is missing/);
  }));

const encoder = {
  inputs: { x: ['string', 'count'] },
  nodes: [['ai.onnx.ml.OneHotEncoder', 'x', 'y', { cats_strings: ['a', 'b'], zeros: 0 }]],
  outputs: ['y'],
};

test('an array is a vector of strings, and anything else is refused', () =>
  withModel(encoder, (model) => {
    expect(model.run({ x: ['b'] }).y.tolist()).toEqual([[0, 1]]);
    expect(() => model.run({ x: ['c'] })).toThrow(/not among the categories/);
    expect(() => model.run({ x: ['a', 1] })).toThrow(/must be strings.* holds 1/);
    expect(() => model.run({ x: tw.tensor([0], 'int32') })).toThrow(/must be strings/);
    expect(() => model.run({ x: { data: ['a'], shape: [2] } })).toThrow(/has 1 for \[2\]/);
    expect(() => model.run({ x: words })).toThrow(/of shape \[count\]/);
  }));

test.each([
  ['Cast', [['Cast', 'x', 'y', { to: 1 }]]],
  ['Cast', [['Cast', 'numbers', 'y', { to: 8 }]]],
  ['Add', [['Add', 'x x', 'y']]],
  ['Concat', [['Concat', 'x numbers', 'y', { axis: 0 }]]],
  ['LabelEncoder', [['ai.onnx.ml.LabelEncoder', 'x', 'y', { keys_int64s: [1], values_int64s: [2] }]]],
])('%s may not take strings for numbers', async (op, nodes) => {
  const model = buildModel({ inputs: { x: 'string', numbers: 'int32' }, nodes, outputs: ['y'] });
  await expect(loadOnnx(model)).rejects.toThrow(`${op} with these strings or maps`);
});

test('runs that overlap keep their own unknown strings', async () => {
  const model = await loadOnnx(
    buildModel({ inputs: { x: 'string' }, nodes: [['Identity', 'x', 'y']], outputs: ['y'] }),
  );
  const runs = await Promise.all([['one'], ['two', 'one']].map((x) => model.runAsync({ x })));
  expect(runs.map(({ y }) => y.data)).toEqual([['one'], ['two', 'one']]);
  model.dispose();
});
