// Replays cases that test/oracle recorded from PyTorch. It runs in Node and in the browser alike.
import { invariantsOf } from './invariants.js';

/**
 * Each element may be off by `relative` times its own size, plus `absolute`. No other element's value matters. For an
 * output, `absolute` covers only underflow. A gradient is a sum of terms that may cancel, and keeps their rounding
 * errors. The table's terms are all near 1, so a constant covers those. A float16 gradient is rounded after every op.
 */
const TOLERANCES = {
  float64: { relative: 1e-8, absolute: { output: 1e-300, gradient: 1e-12, 'second gradient': 1e-9 } },
  float32: { relative: 1e-5, absolute: { output: 1e-36, gradient: 3e-7, 'second gradient': 2e-6 } },
  float16: { relative: 2e-3, absolute: { output: 6e-8, gradient: 1e-3 } },
};

const PARTS = { complex64: 'float32', complex128: 'float64' };

/** The dtype of a complex dtype's parts. Any other dtype is its own. */
export const partOf = (dtype) => PARTS[dtype] ?? dtype;

/** The tolerance for an 'output', a 'gradient' or a 'second gradient'. Nothing cancels in an edge case's gradient. */
export function toleranceFor(dtype, kind, record) {
  const { relative, absolute } = TOLERANCES[partOf(dtype)];
  return { relative, absolute: absolute[record?.isEdgeCase && kind === 'gradient' ? 'output' : kind] };
}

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
    const buffer = tw.full([2 * x.numel() + 3], partOf(dtype).startsWith('float') ? Number.NaN : 1, { dtype, device });
    return buffer.at('3::2').view(x.shape).copy_(x);
  },
};

const parseNumber = (value) => {
  if (typeof value !== 'object') return value;
  return /^-?\d+$/.test(value.number) ? BigInt(value.number) : Number(value.number);
};

export function makeTensor(tw, { shape, data, dtype }, fallbackDtype, device) {
  const options = { shape, dtype: dtype ?? fallbackDtype, device };
  return tw.tensor(options.dtype in PARTS ? Float64Array.from(data, parseNumber) : data.map(parseNumber), options);
}

/**
 * How `actual` differs from the expected shape and data, or null. Integers need no tolerance. The error in either part
 * of a complex element is relative to that element's modulus.
 */
export function difference(actual, { shape, data }, tolerance) {
  if (String(actual.shape) !== String(shape)) return `shape [${actual.shape}], expected [${shape}]`;
  const dtype = partOf(actual.dtype);
  const largest = LARGEST[dtype] ?? Number.POSITIVE_INFINITY;
  const expected = data
    .map(parseNumber)
    .map((value) => (value > largest || value < -largest ? Number(value) / 0 : value));
  const values = actual.toTypedArray();
  const otherPart = (i) => (actual.dtype in PARTS && Number.isFinite(expected[i ^ 1]) ? expected[i ^ 1] : 0);
  const index = expected.findIndex((wanted, i) => {
    if (!dtype.startsWith('float')) return BigInt(values[i]) !== BigInt(wanted);
    if (!Number.isFinite(wanted)) return !Object.is(values[i], wanted);
    return !(
      Math.abs(values[i] - wanted) <=
      tolerance.absolute + tolerance.relative * Math.hypot(wanted, otherPart(i))
    );
  });
  return index < 0 ? null : `element ${index} is ${values[index]}, expected ${expected[index]}`;
}

/** The same weights as `probe` in test/oracle/encoding.py. */
function probe(tw, { shape, dtype, device }) {
  const count = shape.reduce((a, b) => a * b, dtype in PARTS ? 2 : 1);
  const data = Array.from({ length: count }, (_, i) => (((i * 7) % 5) - 1.5) / 2);
  return makeTensor(tw, { shape, data }, dtype, device);
}

/** A gradient that is absent counts as zeros, unless `expected` shows that PyTorch has one. */
function gradientsOf(tw, outputs, leaves, createGraph, expected) {
  const live = outputs.filter((output) => output.requiresGrad);
  const gradOutputs = live.map((output) => probe(tw, output));
  const found =
    live.length > 0
      ? tw.autograd.grad(live, leaves, { gradOutputs, createGraph, retainGraph: true, allowUnused: true })
      : [];
  const missing = leaves.findIndex((_, i) => !found[i] && expected && !expected[i].unused);
  if (missing >= 0) throw new Error(`leaf ${missing} gets no gradient`);
  return leaves.map((leaf, i) => found[i] ?? tw.zerosLike(leaf));
}

/** The function that a record names, unless that is a method. */
function functionOf(tw, op) {
  const [owner, name] = op.split('.');
  if (name === undefined) return tw[op];
  return (owner === 'F' ? tw.nn.functional : tw[owner])?.[name];
}

export function callOp(tw, op, args, named) {
  const all = Object.keys(named).length > 0 ? [...args, named] : args;
  if (op.startsWith('.')) return all[0][op.slice(1)](...all.slice(1));
  return invariantsOf(tw, op, functionOf(tw, op)(...all));
}

export function decodeArguments(tw, record, dtype, device, layout) {
  const leaves = [];
  const decode = (value) => {
    if (Array.isArray(value)) return value.map(decode);
    if (value?.number) return parseNumber(value);
    if (value?.complex) return new tw.Complex(...value.complex.map(parseNumber));
    if (!value?.shape) return value;
    const tensor = makeTensor(tw, value, dtype, device);
    if (value.leaf) leaves.push(tensor.requiresGrad_());
    return layout(tw, tensor, value);
  };
  const args = record.args.map(decode);
  const named = Object.fromEntries(Object.entries(record.named).map(([name, value]) => [name, decode(value)]));
  const isFactory = functionOf(tw, record.op)?.parameters?.some(
    ({ name, fallback }) => name === 'device' && fallback === 'cpu',
  );
  return { args, named: isFactory ? { ...named, device } : named, leaves };
}

/** An op's result as a list of tensors. A few ops give plain values. */
function outputsOf(tw, op, result, device) {
  if (op === 'broadcastShapes') return [tw.tensor(result, { dtype: 'int64', device })];
  return typeof result === 'boolean' ? [tw.tensor(result, { device })] : [result].flat();
}

/** The first way in which one run differs from PyTorch, or null. */
export function runCase(tw, record, dtype, device, layout, tolerance = toleranceFor) {
  const { args, named, leaves } = decodeArguments(tw, record, dtype, device, LAYOUTS[layout]);
  const readBacks = tw.stats().readBacks;
  const result = callOp(tw, record.op, args, named);
  const outputs = outputsOf(tw, record.op, result, device);
  const checks = outputs.map((output, i) => ['output', i, output, record.outputs[i]]);
  if (record.gradients && (dtype !== 'float16' || layout === 'contiguous')) {
    const add = (kind, tensors, expected) => checks.push(...tensors.map((tensor, i) => [kind, i, tensor, expected[i]]));
    add('gradient', gradientsOf(tw, outputs, leaves, false, record.gradients), record.gradients);
    if (record.secondGradients && dtype !== 'float16' && !(record.isComposite && device !== 'cpu')) {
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
  for (const [kind, i, actual, expected] of checks) {
    if (actual.device !== device) return `${kind} ${i}: on ${actual.device}`;
    const precision = dtype === 'float16' ? dtype : partOf(actual.dtype);
    const problem = difference(actual, expected, precision in TOLERANCES && tolerance(precision, kind, record));
    if (problem) return `${kind} ${i}: ${problem}`;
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
  // Both sides are rounded here, and may sum in different orders.
  const tolerance = (x) => partOf(x.dtype) in TOLERANCES && toleranceFor(x.dtype, 'gradient');
  return actual
    .map((each, i) => difference(each, { shape: expected[i].shape, data: valuesOf(expected[i]) }, tolerance(each)))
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
  return ![dtype, ...dtypes].map(partOf).includes('float64') && !hasWideIntegers;
}

const updatesStatistics = ({ op }) => /(batch|instance)Norm$/.test(op);

/** The dtypes and layouts that a record runs in. */
function variantsOf(record, device) {
  const dtypes = Object.keys(record.dtypes).filter((dtype) => device === 'cpu' || fitsOnGpu(record, dtype));
  // Each variant compiles shaders of its own, and other tables cover the kernels that a composite op is made of.
  if (record.isComposite && device !== 'cpu') return dtypes.slice(0, 1).map((dtype) => [dtype, 'offset']);
  // The edge cases are about values, and their ops meet the other layouts elsewhere in the table.
  if (record.isEdgeCase) return dtypes.map((dtype) => [dtype, 'contiguous']);
  const [first] = Object.keys(record.dtypes);
  const broadcasts = dtypes.includes(first) && !record.op.endsWith('view') && !updatesStatistics(record);
  return [
    ...dtypes.flatMap((dtype) => Object.keys(LAYOUTS).map((layout) => [dtype, layout])),
    ...(broadcasts ? [[first, 'broadcast']] : []),
  ];
}

/** Every failure of these records, over their dtypes and the layouts. */
export function failuresOf(tw, records, device) {
  const failures = [];
  const before = JSON.stringify(tw.memory());
  for (const record of records) {
    for (const [dtype, layout] of variantsOf(record, device)) {
      let problem;
      try {
        problem = tw.scope(() => (layout === 'broadcast' ? runBroadcast : runCase)(tw, record, dtype, device, layout));
      } catch (error) {
        problem = String(error);
      }
      const shapes = JSON.stringify([record.args, record.named], (_, value) => value?.shape ?? value);
      if (problem) failures.push(`${record.op} ${shapes} ${dtype} ${layout}: ${problem}`);
    }
  }
  // A GPU holds the outcome of its checks until the next read, and an empty result is never read.
  tw.scope(() => tw.zeros(1, { device }).item());
  if (JSON.stringify(tw.memory()) !== before) failures.push(`leaked: ${before} became ${JSON.stringify(tw.memory())}`);
  return failures;
}
