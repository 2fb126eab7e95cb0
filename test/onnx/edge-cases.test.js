// Inputs and attributes at the edges of ONNX's specification, with their right values.
import { onEachDevice } from '../support/devices.js';
import { Float, floats, ints, values } from '../support/onnx-builder.js';
import { like, modelFor, noise, ourOutputs, single, testAgainstPeer } from '../support/onnx-peer.js';

const [INT64_MAX, INT64_MIN] = [2n ** 63n - 1n, -(2n ** 63n)];
const zeros = (...shape) => floats(Array(shape.reduce((a, b) => a * b)).fill(0), shape);
const counting = (...shape) => floats([...zeros(...shape).data.keys()], shape);
const bools = (data, shape) => values('bool', data, shape);

/** One query that scores every key equally. */
function attention(opset, value, more, attributes) {
  const shape = [1, 1, value.length, 1];
  return single(
    'Attention',
    opset,
    { query: zeros(1, 1, 1, 1), key: zeros(...shape), value: floats(value, shape), ...more },
    attributes,
  );
}
const padded = (length) => ({ mask: null, pastKey: null, pastValue: null, lengths: ints([length]) });
const scalar4d = (value) => floats([value], [1, 1, 1, 1]);

/** atan2(y, x), as PyTorch's exporters write it. */
const ATAN2 = [
  ['Div', 'imaginary real', 'slope'],
  ['Atan', 'slope', 'atan'],
  ['Greater', 'imaginary zero', 'above'],
  ['Add', 'atan pi', 'second'],
  ['Sub', 'atan pi', 'third'],
  ['Where', 'above second third', 'left'],
  ['Less', 'real zero', 'isLeft'],
  ['Where', 'isLeft left atan', 'y'],
];
const phases = (more) => ({
  feeds: { imaginary: floats([0, 0, 1, -1, 1, 0]), real: floats([-2, 2, -1, -1, 0, 0]) },
  weights: { zero: floats(0), pi: floats(Math.PI) },
  nodes: ATAN2,
  ...more,
});
const PHASES = floats([1, 0, 0.75, -0.75, 0.5, 0].map((turns) => turns * Math.PI));

/** Nodes on the int64 feed `x`, with constants beyond 32 bits. */
const withWideConstants = (...nodes) => ({
  feeds: { x: ints([-5, 0, 7]), keep: bools([0, 1, 1]) },
  weights: {
    zero: ints(0),
    max: ints(INT64_MAX),
    min: ints([INT64_MIN]),
    large: ints(2n ** 40n),
    many: ints(Array(90).fill(INT64_MAX), [30, 3]),
  },
  nodes,
});

/** Each model, and its output `y`. */
const CASES = {
  'causal Attention lines its query up with the last valid key': [
    attention(24, [10, 20, 60, 999], padded(3), { is_causal: 1 }),
    scalar4d(30),
  ],
  'Attention caps its scores before it adds the mask': [
    attention(23, [0, 100], { mask: floats([0, -1e4], [1, 2]) }, { softcap: new Float(2) }),
    scalar4d(0),
  ],
  'capped Attention gives zeros for a query that sees nothing': [
    attention(23, [5, 100], { mask: bools([0, 0], [1, 2]) }, { softcap: new Float(2) }),
    scalar4d(0),
  ],
  'Attention keeps to its window': [attention(25, [10, 20, 60, 999], padded(3), { left_window_size: 1 }), scalar4d(40)],
  "Attention 23 broadcasts a mask's last dimension": [
    attention(23, [10, 20], { mask: floats([3], [1, 1]) }),
    scalar4d(15),
  ],
  'Resize leaves axes of scale 1 alone': [
    single(
      'Resize',
      11,
      { x: floats([1, 2], [1, 2, 1, 1]), roi: floats([]), scales: floats([1, 1, 1, 2]) },
      { coordinate_transformation_mode: 'tf_half_pixel_for_nn', nearest_mode: 'ceil' },
    ),
    floats([1, 1, 2, 2], [1, 2, 1, 2]),
  ],
  'nearest Resize by 0.2 takes every fifth pixel': [
    single(
      'Resize',
      19,
      { x: counting(1, 1, 224), roi: null, scales: floats([1, 1, 0.2]) },
      { coordinate_transformation_mode: 'asymmetric', nearest_mode: 'floor' },
    ),
    floats(
      counting(44).data.map((index) => 5 * index),
      [1, 1, 44],
    ),
  ],
  'Resize of an empty batch': [
    single(
      'Resize',
      19,
      { x: zeros(0, 1, 2, 2), roi: null, scales: null, sizes: ints([0, 1, 3, 4]) },
      { mode: 'linear' },
    ),
    zeros(0, 1, 3, 4),
  ],
  'Upsample 1': [
    single(
      'Upsample',
      6,
      { x: floats([1, 2], [1, 1, 1, 2]) },
      { height_scale: new Float(1), width_scale: new Float(2) },
    ),
    floats([1, 1, 2, 2], [1, 1, 1, 4]),
  ],
  ...Object.fromEntries(
    [zeros(2, 3), zeros(0, 3)].map((x) => [
      `DynamicQuantizeLinear of ${x.data.length} zeros has scale 1`,
      [single('DynamicQuantizeLinear', 11, { x }, {}, { outputs: 'q y zero' }), floats(1)],
    ]),
  ),
  'Pad wraps more than once': [
    single('Pad', 19, { x: floats([1, 2, 3]), pads: ints([4, 0]) }, { mode: 'wrap' }),
    floats([3, 1, 2, 3, 1, 2, 3]),
  ],
  'Pad reflects more than once': [
    single('Pad', 19, { x: floats([1, 2, 3]), pads: ints([4, 3]) }, { mode: 'reflect' }),
    floats([1, 2, 3, 2, 1, 2, 3, 2, 1, 2]),
  ],
  'BatchNormalization 6 trains when it says so': [
    single(
      'BatchNormalization',
      6,
      { x: floats([1, 3], [2, 1]), scale: floats([1]), bias: floats([0]), mean: floats([9]), variance: floats([4]) },
      { is_test: 0 },
    ),
    floats([-1, 1], [2, 1]),
  ],
  'QuantizeLinear divides at the precision that it is given': [
    single('QuantizeLinear', 23, { x: floats([2049]), scale: floats(1), zero: values('uint16', 0) }, { precision: 10 }),
    values('uint16', [2048]),
  ],
  'MatMulNBits with two bits': [
    single(
      'com.microsoft.MatMulNBits',
      21,
      { x: counting(1, 16), packed: values('uint8', [0b11100100, 0xaa, 0xaa, 0xaa], [1, 1, 4]), scales: floats([0.5]) },
      { K: 16, N: 1, bits: 2, block_size: 16 },
    ),
    floats([1], [1, 1]),
  ],
  'a decomposed atan2 gives π on the negative real axis': [phases(), PHASES],
  "the phase of a real signal's constant and Nyquist bins is π, as in PyTorch": [
    {
      feeds: { signal: floats([-3, 1, -3, 1, -3, -1, -3, -1], [1, 8, 1]) },
      weights: { ...phases().weights, four: ints(4), first: ints(0), last: ints(1), ends: ints([0, 2]) },
      nodes: [
        ['STFT', 'signal four _ four', 'spectrum'],
        ['Gather', 'spectrum ends', 'bins', { axis: 2 }],
        ['Gather', 'bins first', 'real', { axis: 3 }],
        ['Gather', 'bins last', 'imaginary', { axis: 3 }],
        ...ATAN2,
      ],
    },
    floats(Array(4).fill(Math.PI), [1, 2, 2]),
  ],
  'a decomposed atan2 is restored even when other nodes use its parts': [phases({ outputs: ['y', 'isLeft'] }), PHASES],

  'Clip to INT64_MAX': [withWideConstants(['Clip', 'x zero max', 'y']), ints([0, 0, 7])],
  'Clip with only a lower bound of INT64_MIN': [
    withWideConstants(['Squeeze', 'min', 'low'], ['Clip', 'x low', 'y']),
    ints([-5, 0, 7]),
  ],
  'Min and Max with wide constants': [
    withWideConstants(['Min', 'large x max', 'h'], ['Max', 'h min', 'y']),
    ints([-5, 0, 7]),
  ],
  'Where that does not choose INT64_MAX': [
    withWideConstants(['Less', 'x max', 'fits'], ['Where', 'fits x max', 'y']),
    ints([-5, 0, 7]),
  ],
  'a minimum masked by INT64_MAX': [
    withWideConstants(['Where', 'keep x max', 'h'], ['Cast', 'h', 'masked', { to: 7 }], ['ReduceMin', 'masked', 'y']),
    ints([0]),
  ],
  'a tensor filled with INT64_MAX': [
    withWideConstants(
      ['Shape', 'x', 'shape'],
      ['ConstantOfShape', 'shape', 'full', { value: ints([INT64_MAX]) }],
      ['Min', 'full x', 'y'],
    ),
    ints([-5, 0, 7]),
  ],
  'a large weight of INT64_MAX': [
    withWideConstants(['Min', 'many x', 'h'], ['ReduceMax', 'h', 'y', { keepdims: 0 }]),
    ints(7),
  ],
  'Pad with INT64_MAX': [
    withWideConstants(
      ['Constant', '', 'pads', { value: ints([0, 1]) }],
      ['Pad', 'x pads max', 'h'],
      ['Equal', 'h max', 'y'],
    ),
    bools([0, 0, 0, 1]),
  ],
};

onEachDevice((run, device) => {
  const outputsOf = (model) => run(ourOutputs, { bytes: [...modelFor(model)], feeds: model.feeds });

  test.each(Object.entries(CASES))('%s', async (_, [model, y]) => {
    for (const outputs of await outputsOf(model)) expect({ y: outputs.y }).toEqual(like({ y }));
  });

  testAgainstPeer(run, {
    'MaxUnpool to a size that the pooling rounded down': {
      feeds: { x: noise(2, 2, 5, 5) },
      weights: { shape: ints([2, 2, 5, 5]) },
      nodes: [
        ['MaxPool', 'x', 'pooled indices', { kernel_shape: [2, 2], strides: [2, 2] }],
        ['MaxUnpool', 'pooled indices shape', 'y', { kernel_shape: [2, 2], strides: [2, 2] }],
      ],
    },
  });

  test('ReduceLogSumExp of nothing is -∞, also by way of float64', async () => {
    const nodes = [
      ['Cast', 'x', 'wide', { to: 11 }],
      ['Exp', 'wide', 'powers'],
      ['ReduceSum', 'powers', 'sum'],
      ['Log', 'sum', 'log'],
      ['CastLike', 'log x', 'y'],
    ];
    for (const { y } of await outputsOf({ feeds: { x: zeros(0) }, nodes })) expect(y).toEqual(floats(['-Infinity']));
  });

  test.each([
    ['is chosen', [['Where', 'keep x large', 'y']], [2 ** 40, 0, 7]],
    ['is the maximum', [['Max', 'x large', 'y']], [2 ** 40, 2 ** 40, 2 ** 40]],
    ['is added', [['Add', 'x large', 'y']], [2 ** 40 - 5, 2 ** 40, 2 ** 40 + 7]],
    [
      'becomes a float',
      [
        ['Where', 'keep x large', 'h'],
        ['Cast', 'h', 'y', { to: 1 }],
      ],
      [2 ** 40, 0, 7],
    ],
    [
      'is told from another',
      [
        ['Where', 'keep max large', 'h'],
        ['Equal', 'h large', 'y'],
      ],
      [1, 0, 0],
    ],
  ])('a wide constant that %s is exact or refused, and never saturated', async (_, nodes, expected) => {
    const outputs = outputsOf(withWideConstants(...nodes));
    if (device === 'cpu') expect((await outputs)[1].y.data).toEqual(expected);
    else await expect(outputs).rejects.toThrow(/holds int64 in 32 bits/);
  });

  test('a node with a seed repeats its sequence in every load, and leaves the shared stream alone', async () => {
    const noiseOf = (seed) => ({ nodes: [['RandomNormal', '', 'y', { shape: [4], seed }]], feeds: {} });
    const position = () => run((tw) => tw.scope(() => String(tw.getRngState().toTypedArray())));
    const before = await position();
    const [first, third] = await outputsOf(noiseOf(0.1));
    expect(third).not.toEqual(first);
    expect(await outputsOf(noiseOf(0.1))).toEqual([first, third]);
    expect((await outputsOf(noiseOf(0.2)))[0]).not.toEqual(first);
    expect(await position()).toBe(before);
  });
});
