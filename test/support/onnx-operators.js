// What ONNX's own cases leave out: older opsets' meanings, and rarer attributes.
import { Float, floats, ints, values } from './onnx-builder.js';
import { integers, like, mapped, modelFor, noise, ourOutputs, single, testAgainstPeer } from './onnx-peer.js';

const positive = (...shape) => mapped(noise(...shape), (value) => Math.abs(value) + 0.1);
const image = noise(2, 4, 5, 6);

function recurrent(op, gates, attributes, more = {}) {
  const tensors = { x: noise(4, 3, 2), w: noise(2, gates * 3, 2), r: noise(2, gates * 3, 3), b: noise(2, gates * 6) };
  const states = { lengths: values('int32', [4, 1, 3]), h: noise(2, 3, 3), ...more };
  const outputs = op === 'LSTM' ? 'y yh yc' : 'y yh';
  return single(
    op,
    14,
    { ...tensors, ...states },
    { direction: 'bidirectional', hidden_size: 3, ...attributes },
    { outputs },
  );
}

const NODES = {
  'Softmax 11 flattens': single('Softmax', 11, { image }, { axis: 2 }),
  'Softmax 13 does not': single('Softmax', 13, { image }, { axis: 2 }),
  'LogSoftmax 11': single('LogSoftmax', 11, { image }),
  'Hardmax 11': single('Hardmax', 11, { image }, { axis: 2 }),
  'Slice 9': single('Slice', 9, { image }, { starts: [1, -4], ends: [2n ** 63n - 1n, -1], axes: [1, 3] }),
  'Slice backwards': single('Slice', 13, {
    image,
    from: ints([-1, 9]),
    to: ints([-(2 ** 63), 0]),
    axes: ints([1, -1]),
    by: ints([-1, -2]),
  }),
  'Slice backwards from before the start': single('Slice', 13, {
    image,
    from: ints([-9]),
    to: ints([-99]),
    axes: ints([2]),
    by: ints([-1]),
  }),
  'BatchNormalization of a vector': single('BatchNormalization', 15, {
    x: noise(3),
    s: noise(1),
    b: noise(1),
    m: noise(1),
    v: positive(1),
  }),
  // These take Winograd's method, with each way of cutting a kernel into parts.
  ...Object.fromEntries(
    [
      [3, 1, [1, 1]],
      [4, 5, [0, 7]],
      [5, 2, [4, 4]],
      [7, 12, [36, 36]],
      [11, 3, [30, 0]],
    ].map(([kernel, dilation, pads]) => [
      `Conv of a long sequence, with ${kernel} taps ${dilation} apart`,
      single(
        'Conv',
        21,
        { x: noise(2, 24, 141), w: mapped(noise(28, 24, kernel), (value) => value / 4), b: noise(28) },
        { dilations: [dilation], pads },
      ),
    ]),
  ),
  'depthwise Conv of a sequence': single(
    'Conv',
    21,
    { x: noise(2, 6, 11), w: noise(6, 1, 3), b: noise(6) },
    { group: 6, dilations: [3], strides: [2], pads: [1, 2] },
  ),
  'LSTM over no steps': single(
    'LSTM',
    14,
    { x: noise(0, 3, 2), w: noise(1, 8, 2), r: noise(1, 8, 2) },
    { hidden_size: 2 },
    { outputs: 'y yh' },
  ),
  'Pad 2': single('Pad', 10, { image }, { pads: [0, 0, 1, -1, 0, 1, 0, 2], value: 1.5 }),
  'Clip 6': single('Clip', 10, { image }, { min: -0.25 }),
  'Split 11': single('Split', 11, { image }, { axis: -1, split: [1, 5] }, { outputs: 'a b' }),
  'TopK 1': single('TopK', 9, { image }, { k: 2, axis: 1 }, { outputs: 'y i' }),
  'ReduceSum 11': single('ReduceSum', 11, { image }, { axes: [-1, 1], keepdims: 0 }),
  'ReduceMean of integers': single('ReduceMean', 13, { x: integers('int32', -9, 9, 3, 4) }, { axes: [1] }),
  'Dropout 7': single('Dropout', 7, { image }, { ratio: 0.5 }),
  'Upsample 7': single('Upsample', 7, { image }, { mode: 'linear', scales: [1, 1, 2, 1.5] }),
  'Resize 10 up': single('Resize', 10, { image, scales: floats([1, 1, 1.4, 3]) }),
  'Resize 10 down': single('Resize', 10, { image, scales: floats([1, 1, 0.6, 0.7]) }),
  'Resize 11 for TensorFlow': single(
    'Resize',
    11,
    { image, roi: floats([]), scales: floats([]), sizes: ints([2, 4, 3, 13]) },
    { coordinate_transformation_mode: 'tf_half_pixel_for_nn' },
  ),
  ...Object.fromEntries(
    ['linear', 'cubic'].map((mode) => [
      `${mode} Resize with aligned corners, by scales that give no whole size`,
      single(
        'Resize',
        19,
        { image, roi: null, scales: floats([1, 1, 1.5, 0.7]) },
        { mode, coordinate_transformation_mode: 'align_corners' },
      ),
    ]),
  ),
  'Resize to one pixel': single(
    'Resize',
    19,
    { image, roi: null, scales: null, sizes: ints([2, 4, 1, 9]) },
    { mode: 'linear', coordinate_transformation_mode: 'pytorch_half_pixel' },
  ),
  'BatchNormalization 7 by position': single(
    'BatchNormalization',
    7,
    { x: noise(2, 3, 2), s: noise(3, 2), b: noise(3, 2), m: noise(3, 2), v: positive(3, 2) },
    { spatial: 0 },
  ),
  'GroupNormalization 21': single('GroupNormalization', 21, { image, s: noise(4), b: noise(4) }, { num_groups: 2 }),
  'Conv with odd padding': single(
    'Conv',
    11,
    { image, w: noise(6, 2, 2, 3), b: noise(6) },
    { auto_pad: 'SAME_LOWER', strides: [2, 2], group: 2 },
  ),
  'ConvTranspose to a shape': single(
    'ConvTranspose',
    11,
    { image, w: noise(4, 1, 3, 3), b: noise(2) },
    { strides: [2, 2], group: 2, output_shape: [10, 12] },
  ),
  'ConvTranspose with more padding': single(
    'ConvTranspose',
    11,
    { image, w: noise(4, 2, 2, 2), b: noise(2) },
    { strides: [3, 2], output_padding: [2, 1], pads: [1, 0, 0, 1] },
  ),
  'MaxPool with indices': single(
    'MaxPool',
    12,
    { image },
    { kernel_shape: [2, 3], strides: [2, 2], ceil_mode: 1, storage_order: 1 },
    { outputs: 'y i' },
  ),
  'AveragePool dilated': single(
    'AveragePool',
    19,
    { image },
    { kernel_shape: [2, 2], dilations: [2, 3], pads: [1, 0, 1, 1], strides: [2, 1] },
  ),
  GlobalLpPool: single('GlobalLpPool', 21, { image }, { p: 3 }),
  MaxRoiPool: single(
    'MaxRoiPool',
    21,
    { image, rois: floats([0, 0, 0, 8, 6, 1, 2, 3, 14, 12], [2, 5]) },
    { pooled_shape: [2, 3], spatial_scale: 0.5 },
  ),
  'RoiAlign with its own sampling': single(
    'RoiAlign',
    16,
    { image, rois: floats([0, 0, 5, 4, -2, 1, 2.5, 7], [2, 4]), of: ints([1, 0]) },
    { output_height: 2, output_width: 2 },
  ),
  'RoiAlign 10': single(
    'RoiAlign',
    10,
    { image, rois: floats([1, 1, 1.2, 4], [1, 4]), of: ints([1]) },
    { output_width: 3 },
  ),
  NonMaxSuppression: single('NonMaxSuppression', 11, {
    boxes: noise(2, 40, 4),
    scores: noise(2, 3, 40),
    most: ints([12]),
    overlap: floats([0.1]),
    least: floats([-0.5]),
  }),
  Det: single('Det', 11, { x: mapped(noise(3, 4, 4), (value, i) => (i % 16 === 0 ? 0 : value)) }),
  'DFT, padded and inverse': single('DFT', 20, { x: noise(2, 100, 2), length: ints(131) }, { inverse: 1 }),
  'Gather from the end': single('Gather', 13, { image, at: ints([-1, 0, 2, -5], [2, 2]) }, { axis: 2 }),
  'ScatterND from the end': single(
    'ScatterND',
    18,
    { image, at: ints([-1, 0, 0, -2], [2, 2]), updates: noise(2, 5, 6) },
    { reduction: 'add' },
  ),
  'RNN with lengths': recurrent('RNN', 1, { activations: ['Relu', 'Tanh'] }),
  'GRU with lengths': recurrent('GRU', 3, { linear_before_reset: 1, clip: 0.8 }),
  'LSTM with lengths': recurrent('LSTM', 4, {}, { c: noise(2, 3, 3), peepholes: noise(2, 9) }),
  'LSTM with coupled gates': recurrent('LSTM', 4, {
    input_forget: 1,
    clip: 0.7,
    activations: ['HardSigmoid', 'Tanh', 'Tanh', 'Sigmoid', 'Softsign', 'Tanh'],
    activation_alpha: [0.3],
    activation_beta: [0.4],
  }),
  'QLinearMatMul saturates': single('QLinearMatMul', 10, {
    a: integers('int8', -128, 128, 3, 4),
    as: floats(0.1),
    az: values('int8', 3),
    b: integers('int8', -128, 128, 4, 5),
    bs: floats(0.1),
    bz: values('int8', 0),
    ys: floats(0.37),
    yz: values('int8', -9),
  }),
  'QLinearConv by channel': single(
    'QLinearConv',
    10,
    {
      x: integers('uint8', 0, 256, 1, 2, 4, 4),
      xs: floats(0.02),
      xz: values('uint8', 120),
      w: integers('int8', -127, 128, 3, 2, 3, 3),
      ws: floats([0.011, 0.023, 0.007]),
      wz: values('int8', [0, 0, 0]),
      ys: floats(0.07),
      yz: values('uint8', 128),
      b: integers('int32', -900, 900, 3),
    },
    { pads: [1, 1, 1, 1] },
  ),
  'DequantizeLinear from four bits': {
    opset: 21,
    feeds: { scale: floats(0.5) },
    weights: { q: values('int4', [0x8f, 0x71, 0x03], [5]) },
    nodes: [['DequantizeLinear', 'q scale', 'y']],
  },
  MatMulNBits: single(
    'com.microsoft.MatMulNBits',
    21,
    {
      x: noise(2, 40),
      packed: integers('uint8', 0, 256, 3, 3, 8),
      scales: positive(9),
      zeros: integers('uint8', 0, 256, 6),
    },
    { K: 40, N: 3, bits: 4, block_size: 16 },
  ),
  'MatMulNBits with 8 bits, a batch and a bias': single(
    'com.microsoft.MatMulNBits',
    21,
    {
      x: noise(2, 9, 64),
      packed: integers('uint8', 0, 256, 5, 2, 32),
      scales: mapped(positive(10), (scale) => scale / 128),
      zeros: null,
      groups: null,
      bias: noise(5),
    },
    { K: 64, N: 5, bits: 8, block_size: 32 },
  ),
  'MatMulNBits with float zero points': single(
    'com.microsoft.MatMulNBits',
    21,
    { x: noise(1, 128), packed: integers('uint8', 0, 256, 70, 2, 32), scales: noise(140), zeros: positive(140) },
    { K: 128, N: 70, bits: 4, block_size: 64 },
  ),
};

/** Declares the tests, for a `run` such as `onEachDevice` gives. */
export function testOperators(run) {
  testAgainstPeer(run, NODES);

  const outputOf = async (model) => (await run(ourOutputs, { bytes: [...modelFor(model)], feeds: model.feeds }))[0].y;

  test('an infinity in a long sequence reaches only the outputs of Conv that see it', async () => {
    const x = floats(Array(24 * 60).fill(1), [1, 24, 60]);
    const weights = { w: floats(Array(24 * 24 * 3).fill(1), [24, 24, 3]) };
    const nodes = [
      ['Reciprocal', 'x', 'inverse'],
      ['Conv', 'inverse w', 'y'],
    ];
    x.data[30] = 0;
    const { data } = await outputOf({ feeds: { x }, weights, nodes });
    expect(data.slice(26, 33)).toEqual([72, 72, 'Infinity', 'Infinity', 'Infinity', 72, 72]);
  });

  test('BitCast keeps the bits of every kind of float', async () => {
    const numbers = Float32Array.of(0, -0, 1, -2.5, 0.1, 3.4e38, -1.2e-38, Infinity, -Infinity, NaN);
    const bits = values('int32', [...new Int32Array(numbers.buffer)]);
    const there = { opset: 26, feeds: { bits }, nodes: [['BitCast', 'bits', 'y', { to: 1 }]] };
    expect((await outputOf(there)).data.slice(2, 7)).toEqual([...numbers.slice(2, 7)]);
    const back = [
      ['BitCast', 'bits', 'x', { to: 1 }],
      ['BitCast', 'x', 'y', { to: 6 }],
    ];
    expect(await outputOf({ ...there, nodes: back })).toEqual(bits);
  });

  test('a long DFT agrees with the definition', async () => {
    const [length, x] = [300, noise(1, 300, 1)];
    const sum = (k, wave) =>
      x.data.reduce((total, value, j) => total + value * wave((-2 * Math.PI * j * k) / length), 0);
    const spectrum = floats(
      x.data.flatMap((_, k) => [sum(k, Math.cos), sum(k, Math.sin)]),
      [1, length, 2],
    );
    expect({ y: await outputOf(single('DFT', 17, { x })) }).toEqual(like({ y: spectrum }));
  });

  test('GroupNormalization 18 has parameters for each group', async () => {
    const tensors = { x: floats([1, 3, 2, 6], [1, 4, 1]), scale: floats([2, 10]), bias: floats([0, 1]) };
    const y = await outputOf(single('GroupNormalization', 18, tensors, { num_groups: 2, epsilon: new Float(0) }));
    expect({ y }).toEqual(like({ y: floats([-2, 2, -9, 11], [1, 4, 1]) }));
  });

  test('random operators draw afresh in every run, from their distributions', async () => {
    const nodes = [
      ['RandomNormalLike', 'x', 'normal', { mean: 2.5, scale: 0.5 }],
      ['RandomUniform', '', 'uniform', { shape: [4000], low: 1.5, high: 2.5 }],
      ['Bernoulli', 'x', 'coin'],
      ['Dropout', 'x ratio training', 'kept'],
      ['Multinomial', 'logits', 'picked', { sample_size: 4000 }],
    ];
    const weights = { ratio: floats(0.5), training: values('bool', 1), logits: floats([0, Math.log(3)], [1, 2]) };
    const model = {
      feeds: { x: floats(Array(4000).fill(0.25)) },
      weights,
      nodes,
      outputs: nodes.map((node) => node[2]),
    };
    const [eager, compiled] = await run(ourOutputs, { bytes: [...modelFor(model)], feeds: model.feeds });
    for (const [name, mean] of Object.entries({ normal: 2.5, uniform: 2, coin: 0.25, kept: 0.25, picked: 0.75 })) {
      expect(compiled[name].data).not.toEqual(eager[name].data);
      for (const { data } of [eager[name], compiled[name]])
        expect(data.reduce((a, b) => a + b) / 4000).toBeCloseTo(mean, 1);
    }
  });
}
