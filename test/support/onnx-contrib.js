// ONNX Runtime's own operators, each against ONNX Runtime.
import { buildModel, Float, floats, ints, values } from './onnx-builder.js';
import {
  integers,
  like,
  mapped,
  modelFor,
  noise,
  ourOutputs,
  peerOutputs,
  single,
  testAgainstPeer,
} from './onnx-peer.js';

const contrib = (op, tensors, attributes, outputs) =>
  single(`com.microsoft.${op}`, 21, tensors, attributes, { outputs });
const int32 = (data, shape) => values('int32', data, shape);
const scales = (...shape) => mapped(noise(...shape), (value) => Math.fround(0.012 + value / 200));
const bytes = (...shape) => integers('uint8', 0, 256, ...shape);
const signedBytes = (...shape) => integers('int8', -64, 64, ...shape);

/** A quantised operand's scale and zero point, named after it. */
const parameters = (name, dtype = 'uint8') => ({
  [`${name}Scale`]: scales(),
  [`${name}Zero`]: dtype === 'uint8' ? integers(dtype, 100, 150) : integers(dtype, -20, 20),
});

/** 4 heads of `size` features share 2 heads of keys. `lengths` are the sequences' with the `count` new tokens. */
function grouped({ lengths, count, past, total = Math.max(...lengths), packed, rotary, ...more }, attributes, outputs) {
  const [batch, size] = [lengths.length, more.size ?? 16];
  const cache = () => (past === undefined ? null : noise(batch, 2, past, size));
  const table = () => (rotary ? noise(12, rotary / 2) : null);
  const tensors = {
    query: noise(batch, count, (packed ? 8 : 4) * size),
    key: packed ? null : noise(batch, count, 2 * size),
    value: packed ? null : noise(batch, count, 2 * size),
    pastKey: cache(),
    pastValue: cache(),
    last: int32(lengths.map((length) => length - 1)),
    total: int32(total),
    cos: table(),
    sin: table(),
    ids: more.ids ?? null,
    bias: more.bias ?? null,
    sinks: more.sinks ?? null,
  };
  const settings = { num_heads: 4, kv_num_heads: 2, do_rotary: rotary ? 1 : 0, ...attributes };
  const model = contrib('GroupQueryAttention', tensors, settings, outputs ?? 'y keys values');
  // The lengths are feeds, as they are in a real model.
  const { last, total: totalLength, ...weights } = model.weights;
  return { ...model, weights, feeds: { ...model.feeds, last, total: totalLength } };
}

const step = { lengths: [6], count: 1, past: 5 };
const prompt = { lengths: [5], count: 5 };
const continued = { lengths: [7], count: 3, past: 4 };

const GROUP_QUERY = {
  'a prompt': grouped({ ...prompt, rotary: 16 }),
  'a prompt with an empty cache': grouped({ ...prompt, lengths: [5, 5], past: 0, rotary: 16 }),
  'a prompt of one token': grouped({ lengths: [1], count: 1, past: 0, rotary: 16 }),
  'a step': grouped({ ...step, rotary: 16 }),
  'a second prompt': grouped({ ...continued, rotary: 16 }, { rotary_interleaved: 1, scale: 0.5 }),
  'a step of sequences of different lengths': grouped({ ...step, lengths: [3, 6, 1], rotary: 16 }),
  'a step into a cache with room to spare': grouped({ lengths: [4], count: 1, past: 8, rotary: 16 }),
  'a prompt into a cache with room to spare': grouped({ ...prompt, past: 8 }),
  'packed inputs': grouped({ ...continued, packed: true, rotary: 16 }),
  'a window in a prompt': grouped(prompt, { local_window_size: 2 }),
  'a window in a second prompt': grouped(continued, { local_window_size: 3 }),
  'a window in a step': grouped(step, { local_window_size: 3 }),
  'a window in a step of different lengths': grouped({ ...step, lengths: [2, 6] }, { local_window_size: 3 }),
  'a window longer than the prompt': grouped(prompt, { local_window_size: 4096 }),
  'a soft cap and a bias': grouped({ ...continued, bias: noise(1, 4, 3, 7) }, { softcap: 0.5 }),
  'a bias in a prompt': grouped({ ...prompt, bias: noise(1, 1, 5, 5) }),
  'a smooth softmax': grouped(prompt, { smooth_softmax: 1 }),
  'a prompt that is padded': grouped({ ...prompt, lengths: [5, 3] }),
  'both directions': grouped({ ...prompt, lengths: [5, 3] }, { causal: 0 }),
  'a rotary part': grouped({ ...continued, size: 32, rotary: 16 }),
  sinks: grouped({ ...step, sinks: noise(4) }),
  'position ids': grouped({ ...continued, rotary: 16, ids: ints([9, 2, 4], [1, 3]) }),
  'position ids in a prompt': grouped({ ...prompt, rotary: 16, ids: ints([3, 1, 1, 8, 0], [1, 5]) }),
  'its scores': grouped(continued, { qk_output: 1 }, 'y keys values scores'),
  'its weights': grouped(continued, { qk_output: 2 }, 'y keys values weights'),
};

function multiHead(more, attributes, outputs) {
  const tensors = { query: noise(2, 3, 8), key: noise(2, 4, 8), value: noise(2, 4, 8), bias: null, mask: null };
  return contrib('MultiHeadAttention', { ...tensors, extra: null, ...more }, { num_heads: 2, ...attributes }, outputs);
}
const selfAttention = { key: noise(2, 3, 8), value: noise(2, 3, 8) };
const withPast = { ...selfAttention, pastKey: noise(2, 2, 2, 4), pastValue: noise(2, 2, 2, 4) };

const MULTI_HEAD = {
  'wider values and a bias': multiHead({ value: noise(2, 4, 12), bias: noise(28) }, { scale: 0.3 }),
  'a mask of keys': multiHead({ mask: int32([1, 1, 0, 0, 0, 1, 1, 1], [2, 4]), extra: noise(1, 2, 3, 4) }),
  'a mask of lengths': multiHead({ mask: int32([2, 4]) }, { mask_filter_value: -1.5 }),
  'a mask of pairs': multiHead({ mask: integers('int32', 0, 2, 2, 3, 4) }, { mask_filter_value: new Float(-2) }),
  'no view of the future': multiHead(selfAttention, { unidirectional: 1 }),
  'a cache': multiHead({ ...withPast, bias: noise(24) }, { unidirectional: 1 }, 'y keys values'),
  'keys and values that are heads': multiHead({ key: noise(2, 2, 5, 4), value: noise(2, 2, 5, 4), bias: noise(24) }),
  'its scores': {
    ...multiHead({ ...withPast, extra: noise(2, 1, 3, 5) }, {}, 'y keys values scores'),
    outputs: { y: 'float32', scores: 'float32' },
  },
};

function projected(more, attributes, outputs) {
  const tensors = { x: noise(2, 3, 6), weights: noise(6, 24), bias: noise(24), mask: null, ...more };
  return contrib('Attention', tensors, { num_heads: 2, ...attributes }, outputs);
}

const rotary = (x, ids, pairs, attributes) =>
  contrib('RotaryEmbedding', { x, ids, cos: noise(9, pairs), sin: noise(9, pairs) }, attributes);

const tokens = { ids: integers('int32', 0, 9, 2, 3), segments: integers('int32', 0, 2, 2, 3) };
const padding = int32([1, 1, 1, 1, 0, 0], [2, 3]);
const embeddings = (make) => ({ words: make(9, 4), places: make(5, 4), kinds: make(2, 4), g: make(4), b: make(4) });
const fiveOf = (prefix, make) => Object.fromEntries([...'abcde'].map((name) => [prefix + name, make()]));

function quantisedLstm(scaleShape, attributes) {
  const tensors = { x: noise(4, 2, 5), w: signedBytes(2, 5, 12), r: signedBytes(2, 3, 12), b: noise(2, 24) };
  const states = { lengths: null, h: noise(2, 2, 3), c: noise(2, 2, 3), peepholes: null };
  const zero = integers('int8', 0, 1, ...scaleShape);
  const weights = { wScale: scales(...scaleShape), wZero: zero, rScale: scales(...scaleShape), rZero: zero };
  const settings = { direction: 'bidirectional', hidden_size: 3, ...attributes };
  return contrib('DynamicQuantizeLSTM', { ...tensors, ...states, ...weights }, settings, 'y yh yc');
}

/** The table is a weight, and the indices are the feed. */
function gathered({ table, ...rest }, attributes) {
  const model = contrib('GatherBlockQuantized', { table, ...rest }, { block_size: 16, ...attributes });
  const { ids, ...weights } = model.weights;
  return { ...model, feeds: { ids }, weights: { table, ...weights } };
}
const nibbles = (dtype, ...shape) => ({ ...bytes(Math.ceil(shape.reduce((a, b) => a * b) / 2)), dtype, shape });
const someRows = ints([2, 0, -1, 2], [2, 2]);

const bnb = (K, N, attributes) =>
  contrib(
    'MatMulBnb4',
    { x: noise(2, 1, K), packed: bytes(Math.ceil((K * N) / 2)), absmax: scales(Math.ceil((K * N) / 16)) },
    { K, N, block_size: 16, ...attributes },
  );

const prefixed = (prefix, models) =>
  Object.fromEntries(Object.entries(models).map(([name, model]) => [`${prefix} with ${name}`, model]));

const LANGUAGE = {
  ...prefixed('GroupQueryAttention', GROUP_QUERY),
  ...prefixed('MultiHeadAttention', MULTI_HEAD),
  'Attention with lengths': projected({ mask: int32([3, 1]) }),
  'Attention with ends and starts': projected({ mask: int32([3, 2, 1, 0]) }),
  'Attention with wider values': projected(
    { weights: noise(6, 20), bias: noise(20) },
    { qkv_hidden_sizes: [4, 4, 12] },
  ),
  'Attention with a bias': projected({ mask: padding, past: null, extra: noise(2, 2, 3, 3) }),
  'Attention with a cache': projected({ past: noise(2, 2, 2, 2, 4) }, { unidirectional: 1 }, 'y present'),
  QAttention: contrib(
    'QAttention',
    {
      x: bytes(2, 3, 6),
      weights: signedBytes(6, 24),
      bias: noise(24),
      xScale: scales(),
      weightScales: scales(24),
      mask: padding,
      xZero: values('uint8', 120),
      weightZeros: integers('int8', -5, 5, 24),
    },
    { num_heads: 2 },
  ),
  'RotaryEmbedding from an offset': rotary(noise(2, 3, 8), ints([4]), 2),
  'RotaryEmbedding of heads': rotary(noise(2, 2, 3, 4), integers('int64', 0, 9, 2, 3), 2, { interleaved: 1 }),
  'RotaryEmbedding of a part': rotary(noise(1, 3, 12), ints([5, 0, 1], [1, 3]), 2, {
    num_heads: 2,
    rotary_embedding_dim: 4,
  }),

  SimplifiedLayerNormalization: single(
    'SimplifiedLayerNormalization',
    21,
    { x: noise(2, 3, 4), scale: noise(3, 4) },
    { axis: 1, epsilon: 0.1, stash_type: 1 },
    { outputs: 'y inverse' },
  ),
  SkipLayerNormalization: contrib(
    'SkipLayerNormalization',
    { x: noise(2, 3, 4), skip: noise(3, 4), gamma: noise(4), beta: noise(4), bias: noise(4) },
    {},
    'y _ _ sum',
  ),
  SkipSimplifiedLayerNormalization: contrib(
    'SkipSimplifiedLayerNormalization',
    { x: noise(2, 3, 4), skip: noise(2, 3, 4), gamma: noise(4), bias: noise(4) },
    { epsilon: 0.1 },
    'y _ _ sum',
  ),
  EmbedLayerNormalization: contrib(
    'EmbedLayerNormalization',
    { ...tokens, ...embeddings(noise), mask: padding },
    { mask_index_type: 1 },
    'y lengths sum',
  ),
  'EmbedLayerNormalization with positions and no segments': contrib(
    'EmbedLayerNormalization',
    { ...tokens, segments: null, ...embeddings(noise), kinds: null, mask: null, positions: int32([4, 0, 2], [1, 3]) },
    {},
    'y lengths',
  ),
  QEmbedLayerNormalization: contrib(
    'QEmbedLayerNormalization',
    { ...tokens, ...embeddings(bytes), mask: padding, ...fiveOf('scale', scales), ...fiveOf('zero', bytes) },
    {},
    'y lengths',
  ),

  Gelu: contrib('Gelu', { x: noise(3, 4) }),
  FastGelu: contrib('FastGelu', { x: noise(3, 4), bias: noise(4) }),
  BiasGelu: contrib('BiasGelu', { x: noise(3, 4), bias: noise(4) }),
  QuickGelu: contrib('QuickGelu', { x: noise(3, 4) }),
  'FusedMatMul by a matrix': contrib('FusedMatMul', { a: noise(2, 4, 3), b: noise(5, 4) }, { transA: 1, transB: 1 }),
  'FusedMatMul of a vector': contrib('FusedMatMul', { a: noise(4), b: noise(2, 4, 3) }, { transA: 1, alpha: 0.5 }),
  'FusedMatMul with transposed batches': contrib(
    'FusedMatMul',
    { a: noise(3, 2, 2, 4), b: noise(5, 2, 2, 4) },
    { transBatchA: 1, transBatchB: 1, transB: 1, alpha: 0.25 },
  ),
  FusedGemm: contrib(
    'FusedGemm',
    { a: noise(3, 4), b: noise(5, 4), c: noise(5) },
    { transB: 1, activation: 'HardSigmoid', activation_alpha: 0.7, activation_beta: 0.4 },
  ),
  FusedConv: contrib(
    'FusedConv',
    { x: noise(1, 2, 4, 4), w: noise(3, 2, 3, 3), b: noise(3), residual: noise(1, 3, 4, 4) },
    { pads: [1, 1, 1, 1], activation: 'Clip', activation_params: [-0.5, 1.5] },
  ),

  DynamicQuantizeMatMul: contrib('DynamicQuantizeMatMul', {
    x: noise(2, 3, 8),
    w: signedBytes(8, 5),
    scale: scales(5),
    zero: integers('int8', -5, 5, 5),
    bias: noise(5),
  }),
  MatMulIntegerToFloat: contrib('MatMulIntegerToFloat', {
    x: bytes(2, 3, 8),
    w: bytes(8, 5),
    xScale: scales(),
    wScale: scales(1),
    xZero: bytes(),
    wZero: bytes(1),
    bias: noise(5),
  }),
  DynamicQuantizeLSTM: quantisedLstm([2]),
  'DynamicQuantizeLSTM with a scale for each column': quantisedLstm([2, 12], { clip: 0.75 }),

  'GatherBlockQuantized of bytes': gathered({ table: bytes(3, 24), ids: someRows, scales: scales(3, 3) }),
  'GatherBlockQuantized with zero points': gathered({
    table: bytes(3, 24),
    ids: someRows,
    scales: scales(3, 3),
    zeros: bytes(3, 2),
  }),
  'GatherBlockQuantized with 8 bits': gathered(
    { table: bytes(3, 20), ids: someRows, scales: scales(3, 2), zeros: bytes(3, 2) },
    { bits: 8 },
  ),
  'GatherBlockQuantized of int4': gathered({
    table: nibbles('int4', 3, 35),
    ids: someRows,
    scales: scales(3, 3),
    zeros: nibbles('int4', 3, 3),
  }),
  'GatherBlockQuantized across blocks': gathered(
    { table: nibbles('uint4', 20, 4), ids: ints([19, 3]), scales: scales(2, 4) },
    { quantize_axis: 0 },
  ),
  'GatherBlockQuantized along the last axis': gathered(
    { table: nibbles('int4', 20, 4), ids: someRows, scales: scales(2, 4) },
    { quantize_axis: 0, gather_axis: -1 },
  ),
  'MatMulBnb4 with FP4': bnb(32, 5, { quant_type: 0 }),
  'MatMulBnb4 with NF4, and blocks that span rows': bnb(21, 3, { quant_type: 1 }),
};

const unary = (op, x, attributes) =>
  contrib(op, { x, ...parameters('x', x.dtype), ...parameters('y', x.dtype) }, attributes);
const binary = (op, a, b) =>
  contrib(op, { a, ...parameters('a', a.dtype), b, ...parameters('b', a.dtype), ...parameters('y', a.dtype) });

const quantisedGemm = (more, attributes) =>
  contrib(
    'QGemm',
    {
      a: bytes(3, 3),
      ...parameters('a'),
      b: signedBytes(4, 3),
      bScale: scales(4),
      bZero: integers('int8', 0, 1, 4),
      ...more,
    },
    { transB: 1, ...attributes },
  );

const roundTrip = (domain, zero) => ({
  feeds: { x: noise(3, 4) },
  weights: { scale: floats(zero.dtype.endsWith('16') ? 2e-5 : 0.07), zero },
  nodes: [
    [`${domain}QuantizeLinear`, 'x scale zero', 'levels'],
    [`${domain}DequantizeLinear`, 'levels scale zero', 'y'],
  ],
});

const QUANTISED = {
  'QGemm to floats': quantisedGemm({ c: integers('int32', -900, 900, 4) }, { alpha: 0.5, transA: 1 }),
  'QGemm to bytes': quantisedGemm({ c: integers('int32', -900, 900, 3, 1), ...parameters('y') }),
  QLinearAdd: binary('QLinearAdd', bytes(3, 4), bytes(4)),
  'QLinearAdd to a result with no zero point': contrib('QLinearAdd', {
    a: signedBytes(3, 4),
    ...parameters('a', 'int8'),
    b: signedBytes(3, 1),
    ...parameters('b', 'int8'),
    yScale: scales(),
  }),
  QLinearMul: binary('QLinearMul', signedBytes(3, 4), signedBytes(3, 1)),
  QLinearLeakyRelu: unary('QLinearLeakyRelu', bytes(3, 4), { alpha: 0.3 }),
  QLinearSigmoid: unary('QLinearSigmoid', signedBytes(3, 4)),
  ...Object.fromEntries(
    [11, 13].map((opset) => [
      `QLinearSoftmax ${opset}`,
      contrib(
        'QLinearSoftmax',
        { x: bytes(2, 3, 4), ...parameters('x'), yScale: floats(1 / 256), yZero: values('uint8', 0) },
        { axis: 1, opset },
      ),
    ]),
  ),
  QLinearAveragePool: unary('QLinearAveragePool', bytes(1, 2, 5, 5), { kernel_shape: [3, 3], pads: [1, 1, 1, 1] }),
  'QLinearAveragePool with channels last': unary('QLinearAveragePool', bytes(1, 5, 5, 2), {
    kernel_shape: [2, 2],
    strides: [2, 2],
    channels_last: 1,
  }),
  QLinearGlobalAveragePool: unary('QLinearGlobalAveragePool', signedBytes(2, 3, 3, 4), { channels_last: 1 }),
  QLinearConcat: contrib(
    'QLinearConcat',
    { a: bytes(2, 3), ...parameters('a'), b: bytes(2, 1), ...parameters('b'), ...parameters('y') },
    { axis: -1 },
  ),
  QLinearWhere: contrib('QLinearWhere', {
    condition: integers('bool', 0, 2, 3, 4),
    a: bytes(3, 4),
    ...parameters('a'),
    b: bytes(4),
    ...parameters('b'),
    ...parameters('y'),
  }),
  'QLinearConv with channels last': contrib(
    'QLinearConv',
    { x: bytes(1, 4, 4, 2), ...parameters('x'), w: bytes(3, 2, 2, 2), ...parameters('w'), ...parameters('y') },
    { channels_last: 1 },
  ),
  NhwcMaxPool: contrib('NhwcMaxPool', { x: bytes(1, 4, 5, 2) }, { kernel_shape: [2, 3] }),
  'QuantizeLinear and DequantizeLinear with 16 bits': roundTrip('com.microsoft.', values('int16', -300)),
  'QuantizeLinear and DequantizeLinear with 4 bits': roundTrip('com.microsoft.', values('uint4', 9)),
  "ONNX's QuantizeLinear with 4 bits": roundTrip('', values('int4', 14)),
  'DequantizeLinear along an axis': contrib(
    'DequantizeLinear',
    { x: bytes(3, 4), scale: scales(3), zero: bytes(3) },
    { axis: 0 },
  ),
};
// QLinearConcat takes its result's parameters first.
QUANTISED.QLinearConcat.nodes[0][1] = 'yScale yZero a aScale aZero b bScale bZero';

/** Declares the tests, for a `run` such as `onEachDevice` gives. */
export function testContribOperators(run) {
  testAgainstPeer(run, { ...LANGUAGE, ...QUANTISED });

  /** For forms that ONNX Runtime runs only on CUDA: `model` gives what ONNX Runtime does for `equivalent`. */
  async function expectSame(model, equivalent) {
    const expected = like(await peerOutputs(modelFor(equivalent), equivalent.feeds));
    expect(await run(ourOutputs, { bytes: [...modelFor(model)], feeds: model.feeds })).toEqual([expected, expected]);
  }

  test('MultiHeadAttention takes its inputs packed', async () => {
    const [parts, bias] = [[noise(2, 3, 8), noise(2, 3, 8), noise(2, 3, 8)], noise(24)];
    const pack = (tensors) => {
      const heads = Array.from({ length: 12 }, (_, head) =>
        tensors.map(({ data }) => data.slice(4 * head, 4 * head + 4)),
      );
      return floats(heads.flat(2), [2, 3, 2, tensors.length, 4]);
    };
    const [query, key, value] = parts;
    const separate = multiHead({ query, key, value, bias });
    await expectSame(multiHead({ query: pack(parts), key: null, value: null, bias }), separate);
    await expectSame(multiHead({ query, key: pack([key, value]), value: null, bias }), separate);
  });

  test('GroupQueryAttention normalises queries and keys', async () => {
    const plain = grouped({ ...continued, rotary: 16 });
    const [op, inputs, outputs, attributes] = plain.nodes[0];
    const weights = { ...plain.weights, queryNorm: noise(16), keyNorm: noise(16) };
    const fused = [op, `${inputs} _ _ queryNorm keyNorm`, outputs, { ...attributes, qk_norm_epsilon: 0.25 }];
    const normalise = (x) => [
      ['Reshape', `${x} asHeads`, `${x}Heads`],
      ['SimplifiedLayerNormalization', `${x}Heads ${x}Norm`, `${x}Scaled`, { epsilon: 0.25 }],
      ['Reshape', `${x}Scaled joined`, `${x}Normalised`],
    ];
    const last = [op, inputs.replace('query key', 'queryNormalised keyNormalised'), outputs, attributes];
    await expectSame(
      { ...plain, weights, nodes: [fused] },
      {
        ...plain,
        weights: { ...weights, asHeads: ints([0, 0, -1, 16]), joined: ints([0, 0, -1]) },
        nodes: [...normalise('query'), ...normalise('key'), last],
      },
    );
  });

  test('QLinearReduceMean is a mean between a dequantisation and a quantisation', async () => {
    const model = unary('QLinearReduceMean', bytes(2, 3, 4), { axes: [1], keepdims: 0 });
    const nodes = [
      ['DequantizeLinear', 'x xScale xZero', 'values'],
      ['ReduceMean', 'values', 'mean', { axes: [1], keepdims: 0 }],
      ['QuantizeLinear', 'mean yScale yZero', 'y'],
    ];
    await expectSame(model, { ...model, opset: 13, nodes });
  });

  test.each([
    ['float32', 4],
    ['float16', 2],
  ])('GroupQueryAttention decodes in %s with a cache that grows in place', async (dtype, digits) => {
    const whole = grouped({ lengths: [7], count: 7, packed: true, rotary: 16 });
    const { y } = await peerOutputs(modelFor(whole), whole.feeds);
    const { cos, sin } = whole.weights;
    const inputs = { query: dtype, pastKey: dtype, pastValue: dtype, last: 'int32', total: 'int32' };
    const nodes = [
      ['CastLike', 'wideCos query', 'cos'],
      ['CastLike', 'wideSin query', 'sin'],
      whole.nodes[0].with(1, 'query _ _ pastKey pastValue last total cos sin'),
    ];
    const bytes = buildModel({
      inputs,
      weights: { wideCos: cos, wideSin: sin },
      nodes,
      outputs: ['y', 'keys', 'values'],
    });
    const decoded = await run(
      async (tw, device, { bytes, data, dtype }) => {
        const { loadOnnx } = await import('tensorweft/onnx');
        const model = await loadOnnx(Uint8Array.from(bytes), { device, shareOutputs: true });
        const results = tw.scope(() => {
          let [keys, values] = [tw.zeros([1, 2, 0, 16], dtype), tw.zeros([1, 2, 0, 16], dtype)];
          return tw
            .tensor(data, { dtype, shape: [1, 7, 128] })
            .split([3, 1, 1, 2], 1)
            .flatMap((query) => {
              const total = tw.tensor([keys.size(2) + query.size(1)], 'int32');
              const outputs = model.run({ query, pastKey: keys, pastValue: values, last: total.sub(1), total });
              ({ keys, values } = outputs);
              return outputs.y.flatten().tolist();
            });
        });
        model.dispose();
        return results;
      },
      { bytes: [...bytes], data: whole.feeds.query.data, dtype },
    );
    expect(decoded).toEqual(y.data.map((value) => expect.closeTo(value, digits)));
  });

  const attempt = (model) => run(ourOutputs, { bytes: [...modelFor(model)], feeds: model.feeds });

  test.each([
    ["the attribute 'k_quant_type'", grouped(step, { k_quant_type: 'PER_TENSOR' })],
    ["the attribute 'do_rotary'", projected({}, { do_rotary: 1 })],
    ["the input 'past_sequence_length'", multiHead({ ...withPast, length: int32(1) })],
    ["the activation 'Mish'", contrib('FusedGemm', { a: noise(1, 2), b: noise(2, 1) }, { activation: 'Mish' })],
    ['input 1 is missing', contrib('BiasGelu', { x: noise(2) })],
    ['seqlens_k does not suit', grouped({ ...step, lengths: [9] })],
    ['seqlens_k does not suit', grouped({ ...continued, lengths: [2], total: 7 })],
    ['do not hold a matrix', bnb(32, 5, { quant_type: 0, N: 6 })],
  ])('a node that cannot be honoured is refused: %s', (message, model) =>
    expect(attempt(model)).rejects.toThrow(message),
  );

  test.each([
    ['GatherBlockQuantized', gathered({ table: nibbles('int4', 64, 256), ids: someRows, scales: scales(64, 16) })],
    ['MatMulBnb4', bnb(256, 64, { quant_type: 1 })],
  ])('%s keeps its weights packed', async (_, model) => {
    const held = await run(
      async (tw, device, { bytes, feeds }) => {
        const { loadOnnx } = await import('tensorweft/onnx');
        const used = () => tw.memory()[device].bytes;
        const [before, model] = [used(), await loadOnnx(Uint8Array.from(bytes), { device })];
        const inputs = () => Object.entries(feeds).map(([name, { data, ...form }]) => [name, tw.tensor(data, form)]);
        tw.scope(() => void model.run(Object.fromEntries(inputs())));
        const held = used() - before;
        model.dispose();
        return held;
      },
      { bytes: [...modelFor(model)], feeds: model.feeds },
    );
    // Half a byte for each weight, and a float for every 16.
    expect(held).toBeLessThan(64 * 256 * 0.8);
  });
}
