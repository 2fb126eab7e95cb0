// Judges the cases that test/oracle/op_db.py records. It runs in Node and in the browser alike.
import { fitsOnGpu, runCase, toleranceFor } from './op-cases.js';

/**
 * Here the expected values have PyTorch's own rounding errors in them, which the op table's do not. Each element may be
 * off by `relative` times its own size. Unless it is the output of an elementwise op, it is a sum of terms that may
 * cancel, and may be off by `cancellation` too.
 */
const TOLERANCES = {
  float64: { relative: 1e-7, cancellation: 1e-9 },
  float32: { relative: 1e-4, cancellation: 1e-5 },
  float16: { relative: 4e-3, cancellation: 2e-3 },
};

/** These sum hundreds of products, each as large as 81. */
const HAS_LONG_SUMS = /conv|attention/i;

function tolerance(dtype, kind, { op, isElementwise }) {
  const { relative, cancellation } = TOLERANCES[dtype];
  if (isElementwise && kind === 'output') return { ...toleranceFor(dtype, kind), relative };
  return { relative, absolute: cancellation * (HAS_LONG_SUMS.test(op) ? 20 : 1) };
}

/** The ops that take complex tensors in PyTorch, and must refuse them here. */
const REAL_ONLY = new Set([
  ...['corrcoef', 'cov', 'ldexp', 'logaddexp', 'logcumsumexp', 'logSoftmax', 'logsumexp', 'renorm', 'softmax'],
  ...[1, 2, 3].flatMap((rank) => [`F.conv${rank}d`, `F.convTranspose${rank}d`]),
  ...['F.l1Loss', 'F.pairwiseDistance', 'F.rmsNorm', 'F.silu', 'F.softmin', 'F.softsign', 'F.tanhshrink'],
  ...['F.tripletMarginLoss', 'F.unfold'],
]);

/** How our result differs from a sample's, or null. */
function problemWith(tw, record, dtype, device) {
  const mustRefuse = dtype.startsWith('complex') && REAL_ONLY.has(record.op);
  try {
    const problem = tw.scope(() =>
      runCase(tw, { ...record, mayReadBack: true }, dtype, device, 'contiguous', tolerance),
    );
    return mustRefuse ? 'it took complex tensors' : problem;
  } catch (error) {
    return mustRefuse && /complex tensors are not supported/.test(error.message) ? null : error.message;
  }
}

/** For the name of each sample that the device can hold: how our result differs, or null. */
export function judge(tw, records, device) {
  const problems = {};
  for (const record of records) {
    const [dtype] = Object.keys(record.dtypes);
    if (device !== 'cpu' && !fitsOnGpu(record, dtype)) continue;
    const problem = problemWith(tw, record, dtype, device);
    const brief = (_, value) => (value?.shape ? `${value.dtype}[${value.shape}]` : value);
    problems[record.name] = problem && `${problem}, for ${JSON.stringify([record.args, record.named], brief)}`;
  }
  return problems;
}

/** The names of all the ops, as the records give them. */
export function opNames(tw) {
  const prefixed = (prefix, owner) => Object.getOwnPropertyNames(owner).map((name) => prefix + name);
  return [
    ...prefixed('', tw),
    ...prefixed('F.', tw.nn.functional),
    ...['linalg', 'fft', 'special'].flatMap((owner) => prefixed(`${owner}.`, tw[owner] ?? {})),
    ...['view', 'expand', 'expandAs', 'repeat', 'unfold', 'contiguous', 'sumToSize'].map((name) => `.${name}`),
  ];
}
