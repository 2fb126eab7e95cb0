// Seeded cases at realistic sizes, which reach threads, tiles and long sums. Each is held to plain loops in float64.
// It runs in Node and in the browser alike.
import * as references from './large-references.js';

/** A copy, since references are looked up by name. */
const reference = { ...references };

/** Ways to draw values from a standard normal one. Those after the first are what breaks a naive variance or sum. */
const DISTRIBUTIONS = {
  normal: (z) => z,
  offset: (z) => 1000.1 + z / 64,
  constant: () => 1000.1,
  huge: (z) => z * 1e20,
  squaresOverflow: (z) => z * 1e19,
  largest: (z) => Math.tanh(z) * 3e38,
  tiny: (z) => z * 1e-30,
  wide: (z) => z * 12,
  nearOne: (z) => 1 + z / 4096,
};

/** Ways to hold the same values. */
const LAYOUTS = {
  contiguous: (x) => x,
  reversed(x) {
    const dims = x.shape.map((_, dim) => x.ndim - 1 - dim);
    return x.permute(dims).contiguous().permute(dims);
  },
  channelsLast: (x) => x.contiguous('channels_last'),
};

/**
 * `run(tw, ...operands)` is compared with `expect(...operands' values, the gradient's values)`, which gives
 * `{ values, sizes }` for the output and then for each operand's gradient, as far as it goes.
 */
const sample = (name, shapes, run, expect, options) => ({ name, shapes, run, expect, ...options });

function product([batch, m, k, n], options) {
  const shapes = [
    [batch, m, k],
    [batch, k, n],
  ];
  return sample('matmul', shapes, (_, a, b) => a.matmul(b), reference.matmul(batch, m, k, n), options);
}

function convolution(input, weight, named, options) {
  const run = (tw, x, w) => tw.nn.functional.conv2d(x, w, named);
  return sample(
    `conv2d ${JSON.stringify(named)}`,
    [input, weight],
    run,
    reference.conv2d(input, weight, named),
    options,
  );
}

function pooling(name, shape, window, options) {
  const run = (tw, x) => tw.nn.functional[name](x, ...window);
  return sample(`${name} ${window}`, [shape], run, reference[name](shape, ...window), options);
}

function attention(heads, queries, keys, width, isCausal) {
  const shapes = [queries, keys, keys].map((length) => [heads, length, width]);
  const run = (tw, q, k, v) => tw.nn.functional.scaledDotProductAttention(q, k, v, { isCausal });
  return sample(`causal: ${isCausal}`, shapes, run, reference.attention(heads, queries, keys, width, isCausal));
}

/** The op along `dims` of each shape, for each distribution. `ofGroup` is its reference for one group of values. */
function alongDims(name, run, ofGroup, geometries, distributions) {
  return geometries.flatMap(([shape, dims, layout]) =>
    distributions.map((distribution) =>
      sample(`${name} along ${dims}`, [shape], (tw, x) => run(tw, x, dims), reference.along(shape, dims, ofGroup), {
        distribution,
        layout,
      }),
    ),
  );
}

const ROWS = [[37, 768], [1]];
const LONG_ROW = [[1, 70_001], [1]];
const COLUMNS = [[150, 601], [0]];
const LONG_COLUMNS = [[40_000, 2], [0]];
const REVERSED_ROWS = [[6, 1500], [1], 'reversed'];
const ONE_DIM = [ROWS, LONG_ROW, COLUMNS, LONG_COLUMNS, REVERSED_ROWS];
const MILLION_ROWS = [[1_000_000, 2], [0]];
const IMAGES = [5, 12, 19, 20];
const images = (dims) => ['contiguous', 'channelsLast'].map((layout) => [IMAGES, dims, layout]);
const HARD = ['normal', 'offset', 'constant', 'huge'];

const method = (name) => (_, x, dims) => x[name](dims.length > 1 ? dims : dims[0]);
const reduction = (name, ...rest) => alongDims(name, method(name), reference[name], ...rest);
const normalization = (name, run, ...rest) => alongDims(name, run, reference.standardize(name !== 'rmsNorm'), ...rest);
const vectorNorm = (tw, x, dims) => tw.linalg.vectorNorm(x, 2, dims);
const layerNorm = ({ nn }, x) => nn.functional.layerNorm(x, [x.size(1)]);
const rmsNorm = ({ nn }, x) => nn.functional.rmsNorm(x, [x.size(1)], null, 1e-5);

/**
 * An element may be off by `bound` times 2^-24 of its `size`: the sum of the magnitudes of the terms that make it up.
 */
export const FAMILIES = {
  products: {
    bound: 16,
    cases: [
      product([1, 131, 700, 259]),
      product([1, 1, 2048, 1000]),
      product([1, 1, 2048, 1000], { layout: 'reversed' }),
      product([1, 7, 30_000, 9]),
      product([6, 65, 64, 67], { layout: 'reversed' }),
    ],
  },
  convolutions: {
    bound: 16,
    cases: [
      convolution([2, 32, 19, 21], [48, 32, 3, 3], { padding: 1 }),
      convolution([1, 3, 64, 66], [32, 3, 7, 7], { stride: 2, padding: 3 }),
      convolution([2, 96, 29, 30], [96, 1, 3, 3], { padding: 1, groups: 96 }, { layout: 'channelsLast' }),
      convolution([1, 26, 17, 19], [26, 1, 5, 5], { stride: 2, groups: 26 }),
      convolution([1, 40, 15, 15], [40, 1, 7, 7], { padding: 3, groups: 40 }, { layout: 'channelsLast' }),
      convolution([2, 160, 14, 14], [72, 40, 1, 1], { groups: 4 }),
    ],
  },
  'compiled 3×3 convolutions': {
    // The CPU uses Winograd's algorithm, whose transforms amplify rounding errors.
    bound: 128,
    cases: [
      convolution([1, 64, 28, 28], [64, 64, 3, 3], { padding: 1 }, { compiles: true }),
      // The output channels end inside a tile of the product.
      convolution([1, 24, 13, 14], [28, 24, 3, 3], { padding: 1 }, { compiles: true }),
    ],
  },
  pooling: {
    bound: 16,
    cases: ['contiguous', 'channelsLast'].flatMap((layout) => [
      pooling('maxPool2d', [2, 24, 57, 56], [3, 2, 1], { layout }),
      pooling('avgPool2d', [2, 24, 57, 56], [3, 2, 1], { layout }),
      pooling('avgPool2d', [1, 6, 112, 112], [112, 1, 0], { layout, distribution: 'offset' }),
    ]),
  },
  attention: { bound: 16, cases: [attention(3, 130, 130, 64, true), attention(4, 1, 1500, 32, false)] },
  'sums and means': {
    bound: 32,
    cases: [
      ...reduction('sum', [...ONE_DIM, ...images([0, 2, 3])], ['normal', 'constant']),
      ...reduction('mean', [MILLION_ROWS], ['constant']),
      ...reduction('amax', [LONG_ROW, COLUMNS], ['normal']),
    ],
  },
  scans: {
    bound: 16,
    cases: [
      ...reduction('cumsum', ONE_DIM, ['normal', 'constant']),
      ...reduction('cumprod', [ROWS, COLUMNS, LONG_COLUMNS], ['nearOne']),
    ],
  },
  softmax: {
    bound: 32,
    cases: ['softmax', 'logSoftmax', 'logsumexp'].flatMap((name) => reduction(name, ONE_DIM, ['wide', 'offset'])),
  },
  'variances and Euclidean norms': {
    bound: 16,
    cases: [
      ...reduction('std', [...ONE_DIM, ...images([0, 2, 3])], [...HARD, 'largest', 'tiny']),
      ...alongDims(
        'var',
        method('var'),
        reference.variance,
        [ROWS, LONG_COLUMNS],
        ['normal', 'offset', 'squaresOverflow'],
      ),
      ...alongDims('vectorNorm', vectorNorm, reference.norm, [ROWS, LONG_ROW, COLUMNS], ['normal', 'huge', 'tiny']),
    ],
  },
  'normalisation layers': {
    bound: 16,
    cases: [
      ...normalization('layerNorm', layerNorm, [ROWS, LONG_ROW, REVERSED_ROWS], [...HARD, 'largest']),
      ...normalization('rmsNorm', rmsNorm, [ROWS, LONG_ROW], ['normal', 'huge', 'largest']),
      ...normalization(
        'batchNorm',
        ({ nn }, x) => nn.functional.batchNorm(x, null, null, { training: true }),
        images([0, 2, 3]),
        HARD,
      ),
      ...normalization('instanceNorm', ({ nn }, x) => nn.functional.instanceNorm(x), images([2, 3]), HARD),
      ...normalization('groupNorm', ({ nn }, x) => nn.functional.groupNorm(x, 1), images([1, 2, 3]), HARD),
    ],
  },
};

/** Box and Muller's transform of a Lehmer generator. */
function normalsFrom(seed) {
  let state = seed;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  return () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
}

function filled(count, next) {
  const values = new Float32Array(count);
  for (let i = 0; i < count; i++) values[i] = next();
  return values;
}

/** The largest error, in units of 2^-24 of each element's size, and where it is. */
function worstError(actual, { values, sizes }) {
  if (actual.length !== values.length) throw new Error(`${actual.length} elements, expected ${values.length}`);
  let [error, at] = [0, 0];
  for (let i = 0; i < values.length; i++) {
    // A GPU may flush a subnormal result, or a subnormal term of one that is nearly as small.
    const each = Math.max(Math.abs(actual[i] - values[i]) - 2 ** -122, 0) / (sizes[i] * 2 ** -24 || Number.MIN_VALUE);
    if (!(each <= error)) [error, at] = [Number.isNaN(each) ? Number.POSITIVE_INFINITY : each, i];
  }
  return { error, detail: `element ${at} is ${actual[at]}, expected ${values[at]}` };
}

/** For each result of each case of a family on each device: its name, and its largest error. */
export function errorsOf(tw, family, devices) {
  return FAMILIES[family].cases.flatMap(({ name, shapes, run, expect, compiles, ...options }, index) => {
    const { distribution = 'normal', layout = 'contiguous' } = options;
    const normal = normalsFrom(20_000_003 * (index + 1));
    const draw = () => DISTRIBUTIONS[distribution](normal());
    const operands = shapes.map((shape) => filled(reference.countOf(shape), draw));
    let gradient;
    let expected;
    return devices.flatMap((device) =>
      tw.scope(() => {
        const inputs = operands.map((values, i) => LAYOUTS[layout](tw.tensor(values, { shape: shapes[i], device })));
        // Without gradients, several ops take another path. A compiled function holds its later operands fixed.
        const infer = (x) => run(tw, x, ...inputs.slice(1));
        const call = compiles ? tw.compile(infer) : infer;
        if (compiles) call(inputs[0]);
        const results = [['output', call(inputs[0])]];
        if (compiles) call.dispose();

        gradient ??= filled(results[0][1].numel(), normal);
        expected ??= expect(...operands, gradient);
        if (expected.length > 1 && !compiles) {
          const output = run(tw, ...inputs.map((x) => x.requiresGrad_()));
          const gradOutputs = [tw.tensor(gradient, { shape: output.shape, device })];
          const gradients = tw.autograd.grad(output, inputs, { gradOutputs });
          results.push(['tracked output', output], ...gradients.map((each, i) => [`gradient ${i}`, each]));
        }
        return results.map(([kind, tensor], i) => ({
          name: `${name} of ${layout} ${distribution} ${JSON.stringify(shapes)} on ${device}, ${kind}`,
          ...worstError(tensor.toTypedArray(), expected[Math.max(i - 1, 0)]),
        }));
      }),
    );
  });
}

/** A line for each result whose error is beyond its family's bound. */
export const failuresOf = (tw, family, devices) =>
  errorsOf(tw, family, devices)
    .filter(({ error }) => error > FAMILIES[family].bound)
    .map(({ name, error, detail }) => `${name}: ${detail}, an error of ${error}`);
