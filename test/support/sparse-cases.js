// Runs each sparse op beside the dense computation that it must equal, which the op table holds to PyTorch's results.
// It runs in Node and in the browser alike.
import { difference, toleranceFor } from './op-cases.js';

const coo = (shape, options) => ({ shape, layout: 'sparse_coo', sparseDim: shape.length, density: 0.4, ...options });
const csr = (shape, options) => coo(shape, { layout: 'sparse_csr', sparseDim: 2, ...options });
const hybrid = (shape, sparseDim) => coo(shape, { sparseDim, density: 0.6 });
const dense = (shape) => ({ shape, layout: 'strided', sparseDim: shape.length, density: 1 });
const none = (shape) => coo(shape, { density: 0 });
const FLOATS = ['float32', 'float64'];
const ALL = [...FLOATS, 'int32', 'int64', 'uint8'];

/**
 * `op` gets the operands, sparse and then dense. `reference` replaces it for the dense ones, and also gets a mask of the
 * stored entries for each. `layout` is the result's.
 */
const on = (operands, op, layout, options) => ({ operands, op, layout, dtypes: ALL, ...options });
const each = (lists, make) => lists.flatMap(make);
const kept = ([first, second], shape) => {
  const { layout } = first.layout === 'strided' ? second : first;
  return shape.length === 2 ? layout : 'sparse_coo';
};
const wider = ([a, b]) => (a.shape.length < b.shape.length ? b.shape : a.shape);

const SHAPES = [
  coo([5, 6]),
  csr([5, 6]),
  coo([7]),
  coo([3, 4, 5]),
  hybrid([4, 3, 2], 1),
  hybrid([4, 3, 2], 2),
  none([3, 4]),
];

const SPARSE_PAIRS = [
  [coo([5, 6]), coo([5, 6])],
  [csr([5, 6]), coo([5, 6])],
  [csr([5, 6]), coo([6])],
  [coo([5, 1]), coo([1, 6])],
  [csr([4, 5]), coo([3, 1, 5])],
  [hybrid([4, 3, 2], 1), hybrid([4, 1, 2], 2)],
  [hybrid([4, 1], 1), hybrid([2, 4, 3], 2)],
  [coo([4, 3]), hybrid([4, 3], 1)],
  [none([3, 4]), coo([3, 4])],
  [coo([3, 4], { density: 1 }), coo([3, 4], { density: 1 })],
];
const MIXED_PAIRS = each(
  [
    [csr([5, 6]), dense([5, 6])],
    [coo([5, 6]), dense([5, 1])],
    [coo([5, 6]), dense([])],
    [csr([1, 6]), dense([2, 5, 6])],
    [hybrid([4, 3, 2], 1), dense([3, 1])],
    [hybrid([4, 1], 1), dense([4, 3])],
    [none([3, 4]), dense([4])],
  ],
  (pair) => [pair, pair.toReversed()],
);

const REDUCED = [
  ...each([null, 0, -1], (dim) => [
    [csr([5, 6]), dim],
    [none([3, 4]), dim],
  ]),
  ...each([[0, 2], 1], (dim) => [[coo([3, 4, 5]), dim]]),
  ...each([0, 2, [0, 2], null], (dim) => [[hybrid([4, 3, 2], 1), dim]]),
  [coo([4, 3], { density: 0.9 }), 1],
  [coo([40, 3], { density: 0.05 }), 1],
];

/** `storedOnly` is the reference for that option, from the dense tensor, the mask and a function that reduces. */
const reduction = (name, storedOnly, options) =>
  REDUCED.flatMap(([operand, dim], i) => {
    const keepdim = i % 2 === 0;
    const over = (x, op = name) => x[op]({ dim, keepdim });
    return [
      on([operand], (_, x) => over(x), 'strided', options),
      on([operand], (_, x) => x[name]({ dim, keepdim, storedOnly: true }), 'strided', {
        ...options,
        reference: (_, x, mask) => storedOnly(x, mask, over),
      }),
    ];
  });

/** The value that is never chosen: an infinity, or an end of the dtype's range. */
function beyond(x, sign) {
  if (x.dtype.startsWith('float')) return sign / 0;
  if (x.dtype === 'uint8') return sign < 0 ? 0 : 255;
  const limit = 1n << (x.dtype === 'int64' && x.device === 'cpu' ? 63n : 31n);
  return sign < 0 ? -limit : limit - 1n;
}

const sum = (name, options) => [
  ...SPARSE_PAIRS.map((pair) => on(pair, (_, a, b) => a[name](b, options), kept(pair, wider(pair)))),
  ...MIXED_PAIRS.map((pair) => on(pair, (_, a, b) => a[name](b, options), 'strided')),
  on([csr([3, 4])], (_, a) => a[name](2), 'strided'),
  on([dense([3, 4]), csr([3, 4])], (_, a, b) => a.clone()[`${name}_`](b, options), 'strided'),
  on([csr([3, 4])], (_, a) => a.clone()[`${name}_`](a.mul(a)), 'sparse_csr'),
];

const softmax = (name) =>
  each([csr([5, 6]), coo([3, 4, 5]), hybrid([4, 3, 2], 2), coo([2, 300], { density: 0.9 })], (operand) =>
    operand.shape.map((_, dim) =>
      on([operand], (tw, x) => tw.sparse[name](x, dim), operand.layout, {
        dtypes: FLOATS,
        reference: (_, x, mask) => x.where(mask, -1e30)[name](dim).where(mask, 0),
      }),
    ),
  );

const PRODUCTS = [
  ...each([1, 3, 8, 67], (width) => [
    [csr([5, 6]), dense([6, width])],
    [dense([width, 5]), coo([5, 6])],
  ]),
  [coo([5, 6]), dense([6])],
  [dense([5]), csr([5, 6])],
  [coo([6]), dense([6])],
  [dense([6]), coo([6])],
  [coo([6]), dense([2, 6, 3])],
  [dense([2, 3, 6]), coo([6])],
  [csr([5, 6]), dense([2, 3, 6, 4])],
  [dense([2, 3, 5]), csr([5, 6])],
  [coo([2, 5, 6]), dense([6, 3])],
  [coo([2, 5, 6]), dense([6])],
  [coo([2, 1, 5, 6]), dense([3, 6, 2])],
  [dense([2, 3, 5]), coo([2, 5, 6])],
  [hybrid([5, 6], 1), dense([6, 3])],
  [none([3, 4]), dense([4, 2])],
  [coo([3, 0]), dense([0, 2])],
  [coo([3, 4]), dense([4, 0])],
  [csr([60, 50], { density: 0.004 }), dense([50, 5])],
  // Rows that are too long for one block on the CPU, or one pass on the GPU.
  [csr([2, 1300], { density: 0.9 }), dense([1300, 5])],
  [csr([3, 4]), dense([4, 1100])],
];

const moved = (operand, op, layout = operand.layout) => on([operand], op, layout);

export const CASES = {
  toDense: SHAPES.map((operand) => on([operand], (_, x) => x.toDense(), 'strided')),
  conversions: [
    ...SHAPES.map((operand) => on([operand], (_, x) => x.toSparse(), 'sparse_coo', { reference: (_, x) => x })),
    ...[
      [[coo([5, 6])], (_, x) => x.toSparseCsr(), 'sparse_csr'],
      [[hybrid([4, 3, 2], 1)], (_, x) => x.toSparseCsr(1), 'sparse_csr'],
      [[dense([4, 3, 2])], (_, x) => x.toSparse(2), 'sparse_coo'],
      [[dense([4, 3])], (_, x) => x.toSparseCsr(), 'sparse_csr'],
      [[dense([])], (_, x) => x.toSparse(), 'sparse_coo'],
    ].map((row) => on(...row, { reference: (_, x) => x, readsBack: true })),
    moved(csr([5, 6]), (_, x) => x.to('float32').clone()),
  ],
  matmul: PRODUCTS.map((pair) => on(pair, (_, a, b) => a.matmul(b), 'strided')),
  'sparse products': [
    ...[
      [csr([5, 6]), coo([6, 4])],
      [coo([5, 6]), hybrid([6, 4], 1)],
      [csr([3, 4]), none([4, 2])],
      [coo([3, 0]), coo([0, 2])],
      [csr([2, 300], { density: 0.9 }), csr([300, 2], { density: 0.9 })],
    ].map((pair) => on(pair, (_, a, b) => a.matmul(b), pair[0].layout)),
    ...each([0, 2], (beta) =>
      [csr([5, 4]), dense([4])].map((addend) =>
        on(
          [addend, csr([5, 6]), csr([6, 4])],
          (tw, ...args) => tw.sparse.addmm(...args, { beta, alpha: 3 }),
          addend.layout,
        ),
      ),
    ),
  ],
  'other products': [
    on([csr([5, 6]), dense([3, 6])], (tw, a, b) => tw.sparse.mm(a, b.t()), 'strided'),
    on([coo([5, 6]), dense([6])], (_, a, b) => a.mv(b), 'strided'),
    on([dense([3]), csr([5, 6]), dense([6, 3])], (_, c, a, b) => c.addmm(a, b, 2, 3), 'strided'),
    on([csr([5, 6]), dense([3, 6]), dense([3])], (tw, ...args) => tw.nn.functional.linear(...args), 'strided'),
    on([dense([2, 5, 6]), csr([3, 6])], (tw, ...args) => tw.nn.functional.linear(...args), 'strided'),
  ],
  sampledAddmm: each(
    [
      [csr([5, 6]), dense([5, 11]), dense([11, 6])],
      [coo([2, 5, 6]), dense([2, 5, 3]), dense([3, 6])],
      [hybrid([5, 6], 1), dense([5, 0]), dense([0, 6])],
      [csr([3, 2]), dense([3, 600]), dense([600, 2])],
    ],
    (operands) =>
      [0, 2].map((beta) =>
        on(operands, (tw, ...args) => tw.sparse.sampledAddmm(...args, { beta, alpha: 3 }), operands[0].layout, {
          reference: (_, c, a, b, mask) => c.add(a.matmul(b), { beta, alpha: 3 }).mul(mask),
        }),
      ),
  ),
  add: sum('add', { alpha: 2, beta: 3 }),
  sub: sum('sub', { alpha: 2 }),
  mul: [
    ...[...SPARSE_PAIRS, ...MIXED_PAIRS].map((pair) => on(pair, (_, a, b) => a.mul(b, 2), kept(pair, wider(pair)))),
    moved(csr([3, 4]), (tw, x) => tw.mul(3, x)),
    on([csr([3, 4]), dense([4])], (_, a, b) => a.clone().mul_(b), 'sparse_csr'),
  ],
  div: [
    ...MIXED_PAIRS.map((pair) =>
      on(pair, (_, a, b) => a.div(b, { alpha: 2 }), kept(pair, wider(pair)), {
        reference: (_, a, b, inA, inB) => a.div(b.where(inB, 1), { alpha: 2 }).mul(inA).mul(inB),
      }),
    ),
    ...SPARSE_PAIRS.map((pair) =>
      on(pair, (_, a, b) => a.div(b), kept(pair, wider(pair)), {
        reference: (_, a, b, inA) => a.div(b).where(inA, 0),
        order: 0,
      }),
    ),
    moved(csr([3, 4]), (_, x) => x.div(2, 'floor')),
  ],
  sparseMask: each([dense([4, 3, 2]), coo([4, 3, 2]), hybrid([4, 3, 2], 1)], (input) =>
    [coo([4, 3, 2]), hybrid([4, 3, 2], 2)].map((mask) =>
      on([input, mask], (_, a, b) => a.sparseMask(b), 'sparse_coo', { reference: (_, a, _b, _inA, inB) => a.mul(inB) }),
    ),
  ),
  sum: reduction('sum', (x, _, over) => over(x)),
  'sparse.sum': [
    [csr([5, 6]), 0, 'sparse_coo'],
    [csr([5, 6]), null, 'strided'],
    [coo([3, 4, 5]), [0, -1], 'sparse_coo'],
    [hybrid([4, 3, 2], 2), [0, 2], 'sparse_coo'],
    [hybrid([4, 3, 2], 1), 0, 'strided'],
    [none([3, 4]), 1, 'sparse_coo'],
  ].map(([operand, dim, layout]) =>
    on([operand], (tw, x) => tw.sparse.sum(x, dim), layout, { reference: (_, x) => x.sum(dim) }),
  ),
  sumSquare: reduction('sumSquare', (x, _, over) => over(x)),
  mean: reduction('mean', (x, mask, over) => over(x, 'sum').div(over(mask, 'sum')), { dtypes: FLOATS }),
  meanSquare: reduction('meanSquare', (x, mask, over) => over(x, 'sumSquare').div(over(mask, 'sum'))),
  prod: reduction('prod', (x, mask, over) => over(x.where(mask, 1))),
  amax: reduction('amax', (x, mask, over) => over(x.where(mask, beyond(x, -1)))),
  amin: reduction('amin', (x, mask, over) => over(x.where(mask, beyond(x, 1)))),
  logSum: reduction('logSum', (x, _, over) => over(x), { positive: true }),
  logsumexp: reduction('logsumexp', (x, mask, over) => over(x.where(mask, -1 / 0))),
  softmax: softmax('softmax'),
  logSoftmax: softmax('logSoftmax'),
  'unary ops': [
    ...['abs', 'neg', 'sign', 'relu', 'square', 'sin', 'tanh', 'expm1', 'round', 'erf', 'isnan', 'nanToNum'].map(
      (name) => moved(csr([3, 4]), (_, x) => x[name]()),
    ),
    moved(hybrid([4, 3], 1), (_, x) => x.pow(3).clamp(0, 2).clone().relu_()),
    moved(coo([3, 4]), (_, x) => x.gt(0)),
    on([coo([3, 4])], (tw, x) => tw.nn.functional.leakyRelu(x, 0.2), 'sparse_coo', { dtypes: FLOATS }),
    on([csr([3, 4])], (_, x) => x.mapValues((values) => values.exp()), 'sparse_csr', {
      reference: (_, x, mask) => x.exp().mul(mask),
    }),
  ],
  reshape: [
    ...[[3, -1], [30], [2, 3, 5]].map((shape) =>
      moved(csr([5, 6]), (_, x) => x.reshape(shape), shape.length === 2 ? 'sparse_csr' : 'sparse_coo'),
    ),
    ...[[2, 2, 6], [8, 3], [24], [4, 1, 3, 2]].map((shape) => moved(hybrid([4, 3, 2], 1), (_, x) => x.reshape(shape))),
    moved(coo([0, 4]), (_, x) => x.reshape(2, 0, 2)),
  ],
  transpose: [
    ...[csr([5, 6]), coo([7]), none([3, 4])].map((operand) => moved(operand, (_, x) => x.t())),
    moved(csr([70, 50]), (_, x) => x.t().t().t()),
    ...each([coo([3, 4, 5]), hybrid([4, 3, 2], 1)], (operand) => [
      moved(operand, (_, x) => x.transpose(0, 2)),
      moved(operand, (_, x) => x.transpose(-1, 1)),
    ]),
  ],
  cat: [
    on([csr([2, 6]), coo([3, 6]), none([1, 6])], (tw, ...parts) => tw.cat(parts), 'sparse_csr'),
    on([coo([5, 2]), hybrid([5, 3], 1)], (tw, a, b) => tw.cat([a, b, a], -1), 'sparse_coo'),
    on([hybrid([5, 2], 1), hybrid([5, 3], 1)], (tw, ...parts) => tw.cat(parts, 1), 'sparse_coo'),
  ],
  repeat: [
    ...[
      [2, 3],
      [1, 1],
      [0, 2],
    ].map((repeats) => moved(csr([3, 4]), (_, x) => x.repeat(repeats))),
    moved(hybrid([4, 3], 1), (_, x) => x.repeat(2, 3, 2)),
  ],
  diagonal: [
    ...[0, 2, -1, 9].map((offset) => moved(csr([5, 6]), (_, x) => x.diagonal(offset), 'strided')),
    ...[coo([3, 4, 5]), hybrid([4, 3, 2], 1)].map((operand) =>
      moved(operand, (_, x) => x.diagonal(-1, 2, 0), 'strided'),
    ),
  ],
  subscripts: [
    ...[['1:4'], ['::-2'], ['3:3'], [[3, -1, 3]], [[true, false, true, false, true]], [':', '1::2'], ['...']].map(
      (subscripts) => moved(csr([5, 6]), (_, x) => x.at(...subscripts)),
    ),
    ...[[-2], ['...', 1], [1, [0, 5]]].map((subscripts) =>
      moved(csr([5, 6]), (_, x) => x.at(...subscripts), 'sparse_coo'),
    ),
    moved(csr([5, 6]), (_, x) => x.at(1, 2), 'strided'),
    moved(hybrid([4, 3, 2], 1), (_, x) => x.at(1, ':', 0), 'strided'),
    moved(hybrid([4, 3, 2], 1), (_, x) => x.at('1:', 2, [1, 0])),
    moved(hybrid([4, 3, 2], 1), (_, x) => x.at(':', '::-1')),
    moved(coo([3, 4, 5]), (_, x) => x.narrow(1, -3, 2).select(2, 4)),
  ],
  indexSelect: each([csr([5, 6]), coo([3, 4, 5]), hybrid([4, 3], 1), coo([40, 3], { density: 0.05 })], (operand) =>
    each([[2, 0, 2, 1], []], (picks) =>
      operand.shape.map((_, dim) => {
        const op = (tw, x) => x.indexSelect(dim, tw.tensor(picks, 'int64', x.device));
        return on([operand], op, operand.layout, { readsBack: true });
      }),
    ),
  ),
};

/** Second gradients run the same kernels as the first, and on the GPU would only add shaders to compile. */
const ORDERS = { cpu: 2, webgl: 1, webgpu: 1 };

const product = (sizes) => sizes.reduce((a, b) => a * b, 1);

/** An operand, its dense twin and the mask of its entries. The few distinct values make ties, and exact sums. */
function makeOperand(tw, { shape, layout, sparseDim, density }, options, positive, random) {
  const [sizes, rest] = [shape.slice(0, sparseDim), shape.slice(sparseDim)];
  const choices = positive || options.dtype === 'uint8' ? [1, 2] : [-2, -1, 1, 2];
  const unit = options.dtype.startsWith('float') ? 0.5 : 1;
  const blocks = Array.from({ length: product(sizes) }, () => {
    const scale = random() < density ? unit : 0;
    return Array.from({ length: product(rest) }, () => scale && scale * choices[Math.floor(random() * choices.length)]);
  });
  const twin = tw.tensor(blocks.flat(), { shape, ...options });
  const mask = twin.ne(0);
  if (layout === 'strided') return [twin.clone(), twin, mask];

  const keys = [...blocks.keys()].filter((key) => blocks[key][0]).reverse();
  const indices = sizes.map((size, dim) => keys.map((key) => Math.floor(key / product(sizes.slice(dim + 1))) % size));
  const values = tw.tensor(
    keys.flatMap((key) => blocks[key]),
    { shape: [keys.length, ...rest], ...options },
  );
  const made = tw.sparseCooTensor(indices, values, shape);
  return [layout === 'sparse_csr' ? made.toSparseCsr() : made, twin, mask];
}

/** The gradients of a weighted sum of `outputs`, as dense tensors that are zero outside `masks`. */
function gradientsOf(tw, outputs, leaves, masks) {
  const live = outputs.filter((output) => output.requiresGrad);
  const seeds = live.map((output) =>
    tw.arange(output.numel(), { dtype: output.dtype, device: output.device }).fmod(5).sub(1.5).view(output.shape),
  );
  const found = live.length > 0 ? tw.autograd.grad(live, leaves, seeds, true, true, { allowUnused: true }) : [];
  return masks.map((mask, i) => found[i]?.toDense().where(mask, 0) ?? tw.zerosLike(mask, leaves[i].dtype));
}

function runCase(tw, { operands, op, reference, layout, order = 2, positive, readsBack }, options, random) {
  const made = operands.map((operand) => makeOperand(tw, operand, options, positive, random));
  const [inputs, twins, masks] = [0, 1, 2].map((part) => made.map((parts) => parts[part]));
  const orders = options.dtype.startsWith('float') ? Math.min(order, ORDERS[options.device]) : 0;
  if (orders > 0) for (const leaf of [...inputs, ...twins]) leaf.requiresGrad_();

  const readBacks = tw.stats().readBacks;
  const result = op(tw, ...inputs);
  const levels = [[[result.toDense()], [reference ? reference(tw, ...twins, ...masks) : op(tw, ...twins)]]];
  while (levels.length <= orders) {
    const [actual, expected] = levels.at(-1);
    levels.push([gradientsOf(tw, actual, inputs, masks), gradientsOf(tw, expected, twins, masks)]);
  }
  if (!readsBack && tw.stats().readBacks > readBacks) return 'it read back from the GPU';
  if (result.layout !== layout) return `layout ${result.layout}, expected ${layout}`;

  for (const [level, [actual, expected]] of levels.entries()) {
    for (const [i, wanted] of expected.entries()) {
      const form = (tensor) => `${tensor.dtype} on ${tensor.device}`;
      const data = Array.from(wanted.toTypedArray());
      const kind = ['output', 'gradient', 'second gradient'][level];
      // Both sides have rounding errors here, so any gradient gets the allowance of a second one.
      const tolerance =
        wanted.dtype.startsWith('float') && toleranceFor(wanted.dtype, level ? 'second gradient' : kind);
      const problem =
        form(actual[i]) === form(wanted)
          ? difference(actual[i], { shape: wanted.shape, data }, tolerance)
          : form(actual[i]);
      if (problem) return `${kind} ${i}: ${problem}`;
    }
  }
  return null;
}

/** The families that are nearest to the kernels. The GPU takes the others, which are slow to compile, in test/full. */
export const QUICK_ON_GPU = ['toDense', 'matmul', 'sampledAddmm', 'add', 'sum', 'amax', 'softmax', 'transpose'];

/** For a page to run. */
export const failuresOnGpu = async (tw, device, name) =>
  (await import('/test/support/sparse-cases.js')).failuresOf(tw, name, device);

/** Every failure among the cases of this name. */
export function failuresOf(tw, name, device) {
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  const failures = [];
  const before = JSON.stringify(tw.memory());
  for (const [index, sample] of CASES[name].entries()) {
    // Each dtype compiles shaders of its own, so the GPU takes one float and one integer.
    const dtypes = sample.dtypes.filter((dtype) => device === 'cpu' || dtype === 'float32' || dtype === 'int64');
    for (const dtype of dtypes) {
      let problem;
      try {
        problem = tw.scope(() => runCase(tw, sample, { dtype, device }, random));
      } catch (error) {
        problem = String(error);
      }
      const operands = sample.operands.map(({ layout, shape }) => `${layout}[${shape}]`);
      if (problem) failures.push(`case ${index}, ${operands.join(' ')} ${dtype}: ${problem}`);
    }
  }
  if (JSON.stringify(tw.memory()) !== before) failures.push(`leaked: ${before} became ${JSON.stringify(tw.memory())}`);
  return failures;
}
