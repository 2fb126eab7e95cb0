// Valid single-node models with random attributes and shapes, for comparison with ONNX Runtime.
import { Float, floats, ints, values } from './onnx-builder.js';
import { seeded, single } from './onnx-peer.js';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

class Random {
  constructor(seed) {
    // Neighbouring seeds give similar first draws, so the seed is scrambled.
    this.next = seeded(1 + ((Math.imul(seed, 0x9e3779b1) >>> 0) % 2147483646));
  }

  int = (low, high) => low + Math.floor(this.next() * (high - low + 1));
  chance = (probability) => this.next() < probability;
  pick = (...choices) => choices[this.int(0, choices.length - 1)];
  /** A size that is sometimes 0. */
  size = (most, emptyChance = 0.08) => (this.chance(emptyChance) ? 0 : this.int(1, most));
  maybe = (probability, make) => (this.chance(probability) ? make() : null);

  fill(dtype, shape, make) {
    return values(
      dtype,
      times(
        shape.reduce((count, size) => count * size, 1),
        make,
      ),
      shape,
    );
  }

  noise = (...shape) => this.fill('float32', shape, () => Math.fround(2 * this.next() - 1));
}

/** Attributes without those that are null. */
const given = (attributes) => Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== null));

function resize(random) {
  const opset = random.pick(10, 11, 13, 18, 19, 19);
  const mode = random.pick('nearest', 'nearest', 'linear', opset > 10 ? 'cubic' : 'linear');
  const shape = [random.size(2), random.int(1, 3), random.int(1, 12), random.int(1, 40)];
  const x = random.noise(...shape);
  const scale = () => random.pick(0.2, 0.25, 0.3, 1 / 3, 0.5, 0.6, 0.7, 1, 1.1, 1.5, 2, 3, 0.3 + 2 * random.next());
  if (opset === 10) return single('Resize', 10, { x, scales: floats([1, 1, scale(), scale()]) }, { mode });

  const transformation = random.pick(
    'half_pixel',
    'pytorch_half_pixel',
    'align_corners',
    'asymmetric',
    'tf_crop_and_resize',
    opset === 11 ? 'tf_half_pixel_for_nn' : opset === 19 ? 'half_pixel_symmetric' : 'half_pixel',
  );
  const axes = opset >= 18 ? random.pick(null, [2, 3], [3, 2], [-1]) : null;
  const each = (outer, spatial) =>
    (axes ?? [0, 1, 2, 3]).map((axis) => (axis === 0 || axis === 1 ? outer(axis) : spatial()));
  const bySizes = random.chance(0.5);
  const crops = transformation === 'tf_crop_and_resize';
  const edges = (outer, low) =>
    each(
      () => outer,
      () => low + 0.6 * random.next(),
    );
  const unused = opset === 11 ? floats([]) : null;
  const inputs = {
    x,
    roi: crops ? floats([...edges(0, -0.2), ...edges(1, 0.6)]) : unused,
    scales: bySizes ? unused : floats(each(() => 1, scale)),
    sizes: bySizes
      ? ints(
          each(
            (axis) => shape[axis],
            () => random.int(1, 20),
          ),
        )
      : null,
  };
  const attributes = {
    mode,
    axes,
    coordinate_transformation_mode: transformation,
    nearest_mode: random.pick(null, 'round_prefer_ceil', 'floor', 'ceil'),
    cubic_coeff_a: random.pick(null, -0.5),
    exclude_outside: mode === 'cubic' ? random.int(0, 1) : null,
    extrapolation_value: random.pick(null, 7.5),
    antialias: opset >= 18 && mode !== 'nearest' ? random.int(0, 1) : null,
    keep_aspect_ratio_policy: axes && bySizes ? random.pick(null, 'not_larger', 'not_smaller') : null,
  };
  return single('Resize', opset, inputs, given(attributes));
}

function attention(random) {
  const opset = random.pick(23, 24, 25);
  const [batch, keyHeads, queries, keys] = [
    random.size(2, 0.04),
    random.int(1, 2),
    random.size(4, 0.04),
    random.size(5, 0.04),
  ];
  const [heads, size, valueSize] = [keyHeads * random.int(1, 3), random.int(1, 4), random.int(1, 4)];
  const isFlat = random.chance(0.4);
  const operand = (count, length, width) =>
    isFlat ? random.noise(batch, length, count * width) : random.noise(batch, count, length, width);
  const cache = random.pick('none', 'past', opset >= 24 ? 'padded' : 'none');
  const past = cache === 'past' ? random.size(3, 0.2) : 0;
  const maskShape = [random.pick(1, batch), random.pick(1, heads), queries, past + keys].slice(random.int(0, 2));
  const masks = [
    () => null,
    () => random.fill('bool', maskShape, () => Number(random.chance(0.6))),
    () => random.fill('float32', maskShape, () => random.pick(0, 0, 0.5, -2, -Infinity)),
  ];
  const inputs = {
    query: operand(heads, queries, size),
    key: operand(keyHeads, keys, size),
    value: operand(keyHeads, keys, valueSize),
    mask: random.pick(...masks)(),
    pastKey: cache === 'past' ? random.noise(batch, keyHeads, past, size) : null,
    pastValue: cache === 'past' ? random.noise(batch, keyHeads, past, valueSize) : null,
    ...(cache === 'padded' && { lengths: random.fill('int64', [batch], () => random.int(0, keys)) }),
  };
  const [stage, isCausal] = [random.pick(null, null, 0, 1, 2, 3), random.int(0, 1)];
  const attributes = {
    is_causal: isCausal,
    q_num_heads: isFlat ? heads : null,
    kv_num_heads: isFlat ? keyHeads : null,
    scale: random.pick(null, 0.3, 2.5),
    softcap: random.pick(null, null, 0.5),
    qk_matmul_output_mode: stage,
    left_window_size: opset >= 25 ? random.pick(null, -1, 0, 2) : null,
    right_window_size: opset >= 25 && !isCausal ? random.pick(null, 0, 1) : null,
  };
  const outputs = `y ${cache === 'past' ? 'keys values' : '_ _'} ${stage === null ? '_' : 'scores'}`.replace(
    /( _)+$/,
    '',
  );
  return single('Attention', opset, inputs, given(attributes), { outputs });
}

/** The attributes of a sliding window over 1 to 3 dimensions, and input sizes that it fits. */
function window(random, { dilates = true, mostPad = (kernel) => kernel - 1 } = {}) {
  const rank = random.pick(1, 2, 2, 3);
  const kernel = times(rank, () => random.int(1, 3));
  const dilations = dilates ? random.maybe(0.4, () => times(rank, () => random.int(1, 3))) : null;
  const autoPad = random.pick(null, null, null, 'VALID', 'SAME_UPPER', 'SAME_LOWER');
  const attributes = {
    kernel_shape: kernel,
    strides: random.maybe(0.7, () => times(rank, () => random.int(1, 3))),
    dilations,
    auto_pad: autoPad,
    pads: autoPad
      ? null
      : random.maybe(0.7, () => times(2 * rank, (side) => random.int(0, mostPad(kernel[side % rank])))),
  };
  const sizes = kernel.map((size, dim) => (size - 1) * (dilations?.[dim] ?? 1) + random.int(1, 5));
  return { kernel, sizes, attributes };
}

function pool(random) {
  const op = random.pick('MaxPool', 'AveragePool', 'LpPool');
  const opset = random.pick(12, 19, 22);
  const isRecent = opset >= 19 || op === 'MaxPool';
  const { sizes, attributes } = window(random, { dilates: isRecent });
  const own = {
    ceil_mode: isRecent || op !== 'LpPool' ? random.int(0, 1) : null,
    count_include_pad: op === 'AveragePool' ? random.int(0, 1) : null,
    p: op === 'LpPool' ? random.int(1, 3) : null,
    storage_order: op === 'MaxPool' ? random.int(0, 1) : null,
  };
  const outputs = op === 'MaxPool' ? random.pick('y', 'y indices') : 'y';
  const x = random.noise(random.size(2), random.int(1, 2), ...sizes);
  return single(op, opset, { x }, given({ ...attributes, ...own }), { outputs });
}

function convolution(random) {
  const { kernel, sizes, attributes } = window(random, { mostPad: () => 3 });
  const [group, inputs, outputs] = [random.pick(1, 1, 2, 3), random.int(1, 2), random.int(1, 2)];
  const tensors = {
    x: random.noise(random.size(2), group * inputs, ...sizes),
    w: random.noise(group * outputs, inputs, ...kernel),
    b: random.maybe(0.5, () => random.noise(group * outputs)),
  };
  return single('Conv', random.pick(11, 22), tensors, given({ ...attributes, group }));
}

function transposedConvolution(random) {
  const { kernel, sizes, attributes } = window(random, { mostPad: () => 2 });
  const [group, inputs, outputs] = [random.pick(1, 1, 2, 3), random.int(1, 2), random.int(1, 2)];
  const strides = attributes.strides ?? kernel.map(() => 1);
  const extra = random.maybe(0.4, () => strides.map((stride) => random.int(0, stride - 1)));
  const whole = (dim) => (sizes[dim] - 1) * strides[dim] + (kernel[dim] - 1) * (attributes.dilations?.[dim] ?? 1) + 1;
  const shape = random.maybe(0.3, () =>
    strides.map((stride, dim) => Math.max(1, whole(dim) + random.int(-3, stride - 1))),
  );
  const tensors = {
    x: random.noise(random.size(2), group * inputs, ...sizes),
    w: random.noise(group * inputs, outputs, ...kernel),
    b: random.maybe(0.5, () => random.noise(group * outputs)),
  };
  // Padding crops here, and must leave something.
  const pads = attributes.pads?.map((amount, side) =>
    Math.min(amount, Math.floor((whole(side % kernel.length) - 1) / 2)),
  );
  const own = { group, output_padding: extra, output_shape: shape, pads: (!shape && pads) || null };
  return single('ConvTranspose', random.pick(11, 22), tensors, given({ ...attributes, ...own }));
}

function pad(random) {
  const opset = random.pick(13, 18, 19, 21);
  const mode = random.pick('constant', 'reflect', 'edge', opset >= 19 ? 'wrap' : 'constant');
  const shape = times(random.int(1, 4), () => random.size(4, 0.05));
  const dtype = random.pick('float32', 'float32', 'int32', 'uint8');
  const axes = opset >= 18 ? random.maybe(0.4, () => [random.int(-shape.length, shape.length - 1)]) : null;
  const sizes = axes?.map((axis) => shape.at(axis)) ?? shape;
  const amount = (size) =>
    random.chance(0.4) ? 0 : random.int(-Math.floor((size - 1) / 2), mode === 'reflect' ? Math.floor(size / 2) : 6);
  const amounts = [...sizes, ...sizes].map((size) =>
    size === 0 && mode !== 'constant' ? 0 : size === 0 ? random.int(0, 2) : amount(size),
  );
  const tensors = {
    x: random.fill(dtype, shape, () => random.int(0, 99)),
    pads: ints(amounts),
    value: random.maybe(0.5, () => values(dtype, 7)),
    ...(axes && { axes: ints(axes) }),
  };
  return single('Pad', opset, tensors, { mode });
}

const ACTIVATIONS = {
  Tanh: 0,
  Sigmoid: 0,
  Relu: 0,
  Softsign: 0,
  Softplus: 0,
  LeakyRelu: 1,
  Elu: 1,
  HardSigmoid: 2,
  ScaledTanh: 2,
  Affine: 2,
};

function recurrent(random) {
  const [op, gates, activationCount] = random.pick(['RNN', 1, 1], ['GRU', 3, 2], ['LSTM', 4, 3]);
  const direction = random.pick('forward', 'reverse', 'bidirectional');
  const directions = direction === 'bidirectional' ? 2 : 1;
  const [length, batch, width, hidden] = [
    random.size(4, 0.05),
    random.size(3, 0.05),
    random.int(1, 3),
    random.int(1, 3),
  ];
  const state = () => random.maybe(0.5, () => random.noise(directions, batch, hidden));
  const tensors = {
    x: random.noise(length, batch, width),
    w: random.noise(directions, gates * hidden, width),
    r: random.noise(directions, gates * hidden, hidden),
    b: random.maybe(0.6, () => random.noise(directions, 2 * gates * hidden)),
    lengths: random.maybe(0.5, () => random.fill('int32', [batch], () => random.int(0, length))),
    h: state(),
    ...(op === 'LSTM' && { c: state(), p: random.maybe(0.4, () => random.noise(directions, 3 * hidden)) }),
  };
  const activations = random.maybe(0.4, () =>
    times(directions * activationCount, () => random.pick(...Object.keys(ACTIVATIONS))),
  );
  const parameters = (least) => {
    const takers = activations?.filter((name) => ACTIVATIONS[name] >= least) ?? [];
    return takers.length > 0 ? takers.map(() => new Float(0.1 + 0.5 * random.next())) : null;
  };
  const attributes = {
    direction,
    hidden_size: hidden,
    activations,
    activation_alpha: parameters(1),
    activation_beta: parameters(2),
    clip: random.pick(null, null, 0.6),
    linear_before_reset: op === 'GRU' ? random.int(0, 1) : null,
    input_forget: op === 'LSTM' ? random.pick(0, 0, 1) : null,
  };
  const outputs = random.pick('y h1', '_ h1', 'y h1') + (op === 'LSTM' ? ' c1' : '');
  return single(op, random.pick(7, 14, 22), tensors, given(attributes), { outputs });
}

const FAMILIES = { resize, attention, pool, convolution, transposedConvolution, pad, recurrent };

export const families = Object.keys(FAMILIES);

/** The model that a seed gives, in the form that `modelFor` takes. */
export const randomNode = (family, seed) => FAMILIES[family](new Random(seed));
