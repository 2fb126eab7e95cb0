// Replays cases that test/oracle recorded from PyTorch. It runs in Node and in the browser alike.

/** Each result is allowed this fraction of its own size plus this fraction of the largest expected value, or of 1. */
const TOLERANCES = {
  float64: { relative: 1e-8, absolute: 1e-9 },
  float32: { relative: 1e-5, absolute: 2e-6 },
  float16: { relative: 4e-3, absolute: 2e-3 },
};

const LARGEST = { float64: Number.MAX_VALUE, float32: 3.4028235e38, float16: 65519.99 };

/** Ways to hold the same values. Each differentiates back to `x`. */
const LAYOUTS = {
  contiguous: (_, x) => x.clone(),
  transposed(_, x) {
    const reversed = x.shape.map((_, dim) => x.ndim - 1 - dim);
    return x.permute(reversed).contiguous().clone().permute(reversed);
  },
  /** Every second element of a larger buffer, from an odd offset, with values in between that must not be read. */
  offset(tw, x) {
    const { dtype, device } = x;
    const buffer = tw.full([2 * x.numel() + 3], dtype.startsWith('float') ? Number.NaN : 1, { dtype, device });
    return buffer.at('3::2').view(x.shape).copy_(x);
  },
};

const parseNumber = (value) => {
  if (typeof value !== 'object') return value;
  return /^-?\d+$/.test(value.number) ? BigInt(value.number) : Number(value.number);
};

export function makeTensor(tw, { shape, data, dtype }, fallbackDtype, device) {
  return tw.tensor(data.map(parseNumber), { shape, dtype: dtype ?? fallbackDtype, device });
}

/** How `actual` differs from the expected shape and data, or null. */
export function difference(actual, { shape, data }, tolerance = TOLERANCES[actual.dtype]) {
  if (String(actual.shape) !== String(shape)) return `shape [${actual.shape}], expected [${shape}]`;
  const largest = LARGEST[actual.dtype] ?? Number.POSITIVE_INFINITY;
  const expected = data
    .map(parseNumber)
    .map((value) => (value > largest || value < -largest ? Number(value) / 0 : value));
  const sizes = expected.map((value) => Math.abs(Number(value))).filter((size) => size < 1e4);
  const slack = tolerance && tolerance.absolute * sizes.reduce((a, b) => Math.max(a, b), 1);
  const values = actual.toTypedArray();
  const index = expected.findIndex((wanted, i) => {
    if (!actual.dtype.startsWith('float')) return BigInt(values[i]) !== BigInt(wanted);
    if (!Number.isFinite(wanted)) return !Object.is(values[i], wanted);
    return !(Math.abs(values[i] - wanted) <= slack + tolerance.relative * Math.abs(wanted));
  });
  return index < 0 ? null : `element ${index} is ${values[index]}, expected ${expected[index]}`;
}

/** The same weights as `probe` in test/oracle/encoding.py. */
function probe(tw, { shape, dtype, device }) {
  const count = shape.reduce((a, b) => a * b, 1);
  return tw.tensor(
    Array.from({ length: count }, (_, i) => (((i * 7) % 5) - 1.5) / 2),
    { shape, dtype, device },
  );
}

function gradientsOf(tw, outputs, leaves, createGraph) {
  const live = outputs.filter((output) => output.requiresGrad);
  const gradOutputs = live.map((output) => probe(tw, output));
  const found =
    live.length > 0
      ? tw.autograd.grad(live, leaves, { gradOutputs, createGraph, retainGraph: true, allowUnused: true })
      : [];
  return leaves.map((leaf, i) => found[i] ?? tw.zerosLike(leaf));
}

function callOp(tw, op, args, named) {
  const all = Object.keys(named).length > 0 ? [...args, named] : args;
  const [owner, name] = op.includes('.') ? op.split('.') : ['tw', op];
  if (owner === '') return all[0][name](...all.slice(1));
  return { tw, F: tw.nn.functional, linalg: tw.linalg }[owner][name](...all);
}

function decodeArguments(tw, record, dtype, device, layout) {
  const leaves = [];
  const decode = (value) => {
    if (Array.isArray(value)) return value.map(decode);
    if (value?.number) return parseNumber(value);
    if (!value?.shape) return value;
    const tensor = makeTensor(tw, value, dtype, device);
    if (value.leaf) leaves.push(tensor.requiresGrad_());
    return layout(tw, tensor, value);
  };
  const args = record.args.map(decode);
  const named = Object.fromEntries(Object.entries(record.named).map(([name, value]) => [name, decode(value)]));
  const isFactory = tw[record.op]?.parameters.some(({ name, fallback }) => name === 'device' && fallback === 'cpu');
  return { args, named: isFactory ? { ...named, device } : named, leaves };
}

/** The first way in which one run differs from PyTorch, or null. */
export function runCase(tw, record, dtype, device, layout, tolerances = TOLERANCES) {
  const { args, named, leaves } = decodeArguments(tw, record, dtype, device, LAYOUTS[layout]);
  const readBacks = tw.stats().readBacks;
  const result = callOp(tw, record.op, args, named);
  const outputs = typeof result === 'boolean' ? [tw.tensor(result, { device })] : [result].flat();
  const checks = outputs.map((output, i) => [`output ${i}`, output, record.outputs[i]]);
  // Half-precision gradients are rounded at every op, so only the wider types are held to float64's.
  if (record.gradients && dtype !== 'float16') {
    const add = (name, tensors, expected) =>
      checks.push(...tensors.map((tensor, i) => [`${name} ${i}`, tensor, expected[i]]));
    add('gradient', gradientsOf(tw, outputs, leaves, false), record.gradients);
    if (record.secondGradients) {
      add(
        'second gradient',
        gradientsOf(tw, gradientsOf(tw, outputs, leaves, true), leaves, false),
        record.secondGradients,
      );
    }
  }

  if (!record.mayReadBack && tw.stats().readBacks > readBacks) return 'it read back from the GPU';
  const dtypes = outputs.map((output) => output.dtype);
  if (String(dtypes) !== String(record.dtypes[dtype])) return `dtypes ${dtypes}, expected ${record.dtypes[dtype]}`;
  for (const [name, actual, expected] of checks) {
    // Integers in, floats out: PyTorch's own result is then only float32.
    const problem =
      actual.device === device
        ? difference(actual, expected, tolerances[dtype === 'float16' ? dtype : actual.dtype])
        : `on ${actual.device}`;
    if (problem) return `${name}: ${problem}`;
  }
  return null;
}

/**
 * How the op differs between operands that are broadcast along their first dimension and copies of those, or null.
 * PyTorch's results are for other values, but the other layouts hold copies to them.
 */
function runBroadcast(tw, record, dtype, device) {
  const writesFirst = /_$|setAt$/.test(record.op) || record.named.inplace || record.args.at(-1) === true;
  const [expected, actual] = [(x) => x.contiguous(), (x) => x].map((hold) => {
    let count = 0;
    const repeatFirst = (_, x, { dtype: isFixed }) =>
      (count++ === 0 && writesFirst) || isFixed || !(x.shape[0] > 1)
        ? x.clone()
        : hold(x.narrow(0, 0, 1).expand(x.shape));
    const { args, named, leaves } = decodeArguments(tw, record, dtype, device, repeatFirst);
    const outputs = [callOp(tw, record.op, args, named)].flat().map((each) => (each.shape ? each : tw.tensor(each)));
    return [...outputs, ...(record.gradients ? gradientsOf(tw, outputs, leaves, false) : [])];
  });
  const valuesOf = (x) =>
    Array.from(x.toTypedArray(), (value) => (typeof value === 'bigint' ? { number: `${value}` } : value));
  return actual
    .map((each, i) => difference(each, { shape: expected[i].shape, data: valuesOf(expected[i]) }))
    .find(Boolean);
}

/** Whether the GPU's types can hold the case: it has no float64, and keeps int64 in 32 bits. */
export function fitsOnGpu(record, dtype) {
  const tensors = [...record.args.flat(2), ...Object.values(record.named)].filter((value) => value?.shape);
  const dtypes = [...tensors.map((tensor) => tensor.dtype ?? dtype), ...record.dtypes[dtype]];
  const isWide = (value) => Math.abs(Number(parseNumber(value))) >= 2 ** 31;
  const hasWideIntegers = [...tensors, ...record.outputs].some(
    (tensor, i) => dtypes[i] === 'int64' && tensor.data.some(isWide),
  );
  return ![dtype, ...dtypes].includes('float64') && !hasWideIntegers;
}

const updatesStatistics = ({ op }) => /(batch|instance)Norm$/.test(op);

/** Every failure of these records, over their dtypes and the layouts. */
export function failuresOf(tw, records, device) {
  const failures = [];
  const before = JSON.stringify(tw.memory());
  for (const record of records) {
    for (const dtype of Object.keys(record.dtypes).filter((each) => device === 'cpu' || fitsOnGpu(record, each))) {
      const broadcasts =
        dtype === Object.keys(record.dtypes)[0] && !record.op.endsWith('view') && !updatesStatistics(record);
      for (const layout of [...Object.keys(LAYOUTS), ...(broadcasts ? ['broadcast'] : [])]) {
        let problem;
        try {
          problem = tw.scope(() =>
            (layout === 'broadcast' ? runBroadcast : runCase)(tw, record, dtype, device, layout),
          );
        } catch (error) {
          problem = String(error);
        }
        const shapes = JSON.stringify([record.args, record.named], (_, value) => value?.shape ?? value);
        if (problem) failures.push(`${record.op} ${shapes} ${dtype} ${layout}: ${problem}`);
      }
    }
  }
  if (JSON.stringify(tw.memory()) !== before) failures.push(`leaked: ${before} became ${JSON.stringify(tw.memory())}`);
  return failures;
}
