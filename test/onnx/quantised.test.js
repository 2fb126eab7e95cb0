// Integer products and packed weights: their results against ONNX Runtime's, and the memory that they hold.
import { usePage } from '../support/browser.js';
import { onEachDevice } from '../support/devices.js';
import { floats, ints, values } from '../support/onnx-builder.js';
import {
  integers,
  mapped,
  modelFor,
  noise,
  ourOutputs,
  peerOutputs,
  single,
  testAgainstPeer,
} from '../support/onnx-peer.js';

const bytes = (dtype, ...shape) => integers(dtype, ...(dtype === 'int8' ? [-128, 128] : [0, 256]), ...shape);
const steps = (...shape) => mapped(noise(...shape), (value) => Math.fround(0.002 + 0.001 * value));
/** The `float16` bits of a number that has an exact, normal form there. */
const halfBits = (value) => (new Uint32Array(Float32Array.of(value).buffer)[0] >> 13) - (112 << 10);

const matmul = (aType, aShape, bType, bShape, zeroShape = []) =>
  single('MatMulInteger', 10, {
    x: bytes(aType, ...aShape),
    b: bytes(bType, ...bShape),
    aZero: bytes(aType),
    bZero: bytes(bType, ...zeroShape),
  });

const conv = (xShape, wShape, attributes) =>
  single(
    'ConvInteger',
    10,
    { x: bytes('uint8', ...xShape), w: bytes('uint8', ...wShape), xZero: bytes('uint8'), wZero: bytes('uint8') },
    attributes,
  );

/** What ONNX Runtime's dynamic quantiser makes of a layer. */
const dynamic = (op, x, weights, attributes) => ({
  feeds: { x },
  weights,
  nodes: [
    ['DynamicQuantizeLinear', 'x', 'q step zero'],
    ['Mul', 'step scale', 'factor'],
    [op, 'q w zero wZero', 'sums', attributes],
    ['Cast', 'sums', 'wide', { to: 1 }],
    ['Mul', 'wide factor', 'scaled'],
    ['Add', 'bias scaled', 'biased'],
    ['Relu', 'biased', 'y'],
  ],
});

const dynamicLinear = (x, columns, bias = noise(columns)) =>
  dynamic('MatMulInteger', x, {
    w: bytes('int8', x.shape.at(-1), columns),
    wZero: integers('int8', -9, 9, columns),
    scale: steps(columns),
    bias,
  });

/** `nodes` use `w`, which DequantizeLinear makes of `levels`. */
const dequantised = (x, levels, scaleShape, attributes, nodes, weights = {}) => ({
  feeds: { x },
  weights: { levels, scale: steps(...scaleShape), zero: integers(levels.dtype, 0, 8, ...scaleShape), ...weights },
  nodes: [['DequantizeLinear', 'levels scale zero', 'w', attributes], ...nodes],
});

/** The same, with `a` in place of `x`, whose levels it is. */
const bothDequantised = (xShape, levels, scaleShape, attributes, nodes, weights) =>
  dequantised(
    bytes('uint8', ...xShape),
    levels,
    scaleShape,
    attributes,
    [['DequantizeLinear', 'x xScale xZero', 'a'], ...nodes],
    {
      xScale: steps(),
      xZero: bytes('uint8'),
      ...weights,
    },
  );

const product = [['MatMul', 'x w', 'y']];
const lookUp = [['Gather', 'w x', 'y']];

/** Each has a weight of 128 × 128 levels, which must stay in a byte each. */
const PACKED = {
  'a dynamically quantised layer': dynamicLinear(noise(1, 3, 128), 128),
  MatMulInteger: matmul('uint8', [2, 128], 'int8', [128, 128]),
  'a weight of DequantizeLinear': dequantised(noise(3, 128), bytes('int8', 128, 128), [128], { axis: 1 }, product),
  'a table of DequantizeLinear': dequantised(ints([5, -1, 0, 127], [2, 2]), bytes('uint8', 128, 128), [], {}, lookUp),
  'a table that is also the output layer': dequantised(ints([3, 70]), bytes('int8', 128, 128), [128], { axis: 0 }, [
    ['Gather', 'w x', 'rows'],
    ['Transpose', 'w', 'columns'],
    ['MatMul', 'rows columns', 'y'],
  ]),
  'a convolution of two dequantised tensors': bothDequantised(
    [1, 32, 3, 3],
    bytes('int8', 128, 32, 2, 2),
    [128],
    { axis: 0 },
    [['Conv', 'a w bias', 'y']],
    { bias: noise(128) },
  ),
};

/** As in a transformer: levels near `centre`, with an outlier at either end in every few hundred. */
const activations = (centre, ...shape) =>
  mapped(integers('uint8', Math.max(centre - 40, 0), Math.min(centre + 40, 256), ...shape), (level, index) =>
    index % 311 === 5 ? 255 * (index % 2) : level,
  );

const withOutliers = (op, centre, xShape, w, attributes) =>
  single(op, 10, { x: activations(centre, ...xShape), w, xZero: values('uint8', [centre], []) }, attributes);

/** With relaxed SIMD, these run on products of bytes. */
const OUTLIERS = {
  'outliers on both sides': withOutliers('MatMulInteger', 128, [14, 267], bytes('int8', 267, 263)),
  'outliers above, with unsigned weights': withOutliers('MatMulInteger', 3, [71, 200], bytes('uint8', 200, 7)),
  'outliers below': withOutliers('MatMulInteger', 250, [5, 1001], bytes('int8', 1001, 9)),
  'outliers in a convolution': withOutliers('ConvInteger', 90, [1, 9, 8, 7], bytes('uint8', 5, 9, 3, 3), {
    pads: [1, 1, 1, 1],
  }),
};

const MODELS = {
  ...PACKED,
  ...OUTLIERS,
  ...Object.fromEntries(
    [1, 2, 3, 4, 71].map((rows) => [`${rows} rows`, matmul('uint8', [rows, 267], 'uint8', [267, 7], [7])]),
  ),
  'many columns': matmul('uint8', [6, 9], 'int8', [9, 263], [263]),
  'batches that broadcast': matmul('uint8', [2, 1, 3, 20], 'uint8', [3, 20, 5]),
  'a vector': matmul('uint8', [20], 'uint8', [20, 5]),
  'sums that float32 would round': single('MatMulInteger', 10, {
    a: integers('uint8', 250, 256, 2, 1001),
    b: integers('uint8', 250, 256, 1001, 3),
  }),
  'a padded, strided convolution': conv([2, 9, 6, 7], [5, 9, 3, 3], { pads: [1, 0, 2, 1], strides: [2, 1] }),
  'a grouped, dilated convolution': conv([1, 60, 19], [6, 30, 9], { group: 2, dilations: [2], pads: [3, 3] }),
  'a convolution of one channel': conv([1, 1, 150], [3, 1, 70], { dilations: [2] }),
  'a depthwise convolution': conv([1, 8, 5, 5], [8, 1, 3, 3], { group: 8, pads: [1, 1, 1, 1] }),

  'dynamic quantising of positive values': dynamicLinear(mapped(noise(7, 21), Math.abs), 10),
  'dynamic quantising of zeros': dynamicLinear(floats(Array(9).fill(0), [1, 9]), 10),
  'a bias for each row': dynamicLinear(noise(4, 20), 4, noise(4, 1)),
  'a dynamically quantised convolution': dynamic(
    'ConvInteger',
    noise(1, 8, 5, 5),
    { w: bytes('uint8', 5, 8, 3, 3), wZero: bytes('uint8'), scale: steps(), bias: noise(1, 5, 1, 1) },
    { pads: [1, 1, 1, 1] },
  ),

  'a weight whose rows are not whole words': dequantised(noise(2, 5, 13), bytes('uint8', 13, 9), [], {}, product),
  'a weight in blocks': dequantised(noise(1, 40), bytes('int8', 40, 9), [3, 9], { axis: 0, block_size: 16 }, product),
  'a weight in blocks that are not whole words': dequantised(
    noise(1, 12),
    bytes('int8', 12, 9),
    [2, 9],
    { axis: 0, block_size: 6 },
    product,
  ),
  'a weight of small levels': dequantised(
    noise(5, 64),
    integers('int8', -8, 8, 64, 9),
    [2, 9],
    { axis: 0, block_size: 32 },
    product,
  ),
  'a weight with a scale for each input': dequantised(noise(2, 12), bytes('int8', 12, 12), [12], { axis: 0 }, product),
  'a Gemm': dequantised(
    noise(2, 12),
    bytes('int8', 12, 12),
    [12],
    { axis: 0 },
    [['Gemm', 'x w bias', 'y', { transB: 1 }]],
    { bias: noise(12) },
  ),
  'a table of odd width': dequantised(ints(4), integers('uint8', 0, 16, 9, 11), [9], { axis: 0 }, lookUp),
  'a Gemm of two dequantised tensors': bothDequantised(
    [3, 12],
    bytes('int8', 7, 12),
    [7],
    { axis: 0 },
    [['Gemm', 'a w bias', 'y', { transB: 1 }]],
    { bias: noise(7) },
  ),
};

/** MatMulNBits with zero points, whose scales `float16` holds exactly. */
function blockProduct(rows, bits, K, N, blockSize = 32) {
  const blocks = Math.ceil(K / blockSize);
  const weights = {
    packed: bytes('uint8', N, blocks, (blockSize * bits) / 8),
    scales: mapped(integers('float32', 64, 128, N * blocks), (value) => value / 2 ** (bits + 10)),
    zeros: bytes('uint8', N * Math.ceil((blocks * bits) / 8)),
  };
  const x = mapped(integers('float32', 1, 64, rows, K), (value) => value / 64);
  const nodes = [['com.microsoft.MatMulNBits', 'x packed scales zeros', 'y', { K, N, bits, block_size: blockSize }]];
  return { feeds: { x }, weights, nodes };
}

describe("on 'cpu' with relaxed SIMD", () => {
  const inPage = usePage();
  test('Chromium has it', async () => expect(await inPage((tw) => tw.info().binary)).toMatch(/^relaxed/));
  testAgainstPeer((body, argument) => inPage(`(tw, argument) => (${body})(tw, 'cpu', argument)`, argument), MODELS);
});

onEachDevice((run, device) => {
  testAgainstPeer(run, MODELS);
  testAgainstPeer(run, {
    'MatMulNBits with several blocks of depth': blockProduct(7, 4, 1100, 21, 128),
    'MatMulNBits with many rows and columns': blockProduct(33, 4, 48, 270, 16),
  });

  const outputsOf = (model, options) => run(ourOutputs, { bytes: [...modelFor(model)], feeds: model.feeds, options });

  test('signed operands at their extremes are exact', async () => {
    const filled = (value, ...shape) => values('int8', Array(shape[0] * shape[1]).fill(value), shape);
    const zero = values('int8', 127);
    const model = single('MatMulInteger', 10, {
      a: filled(-128, 1, 999),
      b: filled(-128, 999, 1),
      aZero: zero,
      bZero: zero,
    });
    for (const { y } of await outputsOf(model)) expect(y.data).toEqual([999 * 255 * 255]);
  });

  test('a zero point for each row is honoured', async () => {
    const model = single('MatMulInteger', 10, {
      a: values('uint8', [5, 6, 7, 8], [2, 2]),
      b: values('uint8', [1, 10], [2, 1]),
      aZero: values('uint8', [1, 9]),
    });
    for (const { y } of await outputsOf(model)) expect(y.data).toEqual([54, -12]);
  });

  test('a dynamically quantised layer keeps a NaN', async () => {
    const model = modelFor(dynamicLinear(noise(1, 20), 3));
    const isNan = await run(
      async (tw, device, file) => {
        const loaded = await (await import('tensorweft/onnx')).loadOnnx(Uint8Array.from(file), { device });
        const result = tw.scope(() =>
          loaded
            .run({ x: tw.arange(20).sub(1).sqrt().view(1, 20) })
            .y.isnan()
            .tolist(),
        );
        loaded.dispose();
        return result;
      },
      [...model],
    );
    expect(isNan).toEqual([[1, 1, 1]]);
  });

  test.each(Object.entries(PACKED))('%s holds its weight once, in 8 bits', async (_, model) => {
    const held = await run(
      async (tw, device, { file, x: { data, ...form } }) => {
        const bytesHeld = () => {
          const { bytes, packedBytes = 0 } = tw.memory({ detailed: true })[device];
          return bytes + packedBytes;
        };
        const start = bytesHeld();
        const levels = tw.zeros([128, 128], 'uint8', device);
        const ofLevels = bytesHeld() - start;
        levels.dispose();
        const loaded = await (await import('tensorweft/onnx')).loadOnnx(Uint8Array.from(file), { device });
        for (let i = 0; i < 3; i++) tw.scope(() => void loaded.run({ x: tw.tensor(data, form) }));
        const ofModel = bytesHeld() - start;
        loaded.dispose();
        return ofModel / ofLevels;
      },
      { file: [...modelFor(model)], x: model.feeds.x },
    );
    expect(held).toBeLessThan(1.5);
  });

  /** Results in `float16` have 11 bits, and so have a half-precision model's offsets. */
  async function expectHalfAccuracy(model, reference, options, dtype) {
    const { y: expected } = await peerOutputs(modelFor(reference), reference.feeds);
    const bound = Math.max(...expected.data.map(Math.abs)) / 2 ** 10;
    for (const { y } of await outputsOf(model, options)) {
      expect(y.dtype).toBe(dtype);
      expect(Math.max(...y.data.map((value, i) => Math.abs(value - expected.data[i])))).toBeLessThan(bound);
    }
  }

  test.each([1, 20])('MatMulNBits takes float16 scales and %i rows of float16', async (rows) => {
    const reference = blockProduct(rows, 4, 128, 24);
    const scales = { ...mapped(reference.weights.scales, halfBits), dtype: 'float16' };
    const feeds = { x: { ...reference.feeds.x, dtype: 'float16' } };
    await expectHalfAccuracy(
      { ...reference, feeds, weights: { ...reference.weights, scales } },
      reference,
      {},
      'float16',
    );
  });

  if (device === 'cpu') return;

  test.each([1, 20])("MatMulNBits multiplies %i rows under precision 'float16'", async (rows) => {
    const model = { ...blockProduct(rows, 4, 128, 24), outputs: { y: ['float32', rows, 24] } };
    await expectHalfAccuracy(model, model, { precision: 'float16' }, 'float32');
  });
});
