// Replays the records of test/oracle/distributions.py. It runs in Node.js and in a page.
import { makeTensor, runCase, toleranceFor } from './op-cases.js';

const SAMPLES = 20_000;

/** The record's distributions, made with these tensors. */
function build(tw, { made }, tensors) {
  const decode = (value) => {
    if (Array.isArray(value)) return value.map(decode);
    if (!value?.class) return tensors[value?.tensor] ?? value;
    const named = Object.entries(value.named).map(([name, each]) => [name, decode(each)]);
    const object = new tw.distributions[value.class](
      ...decode(value.args),
      ...(named.length > 0 ? [Object.fromEntries(named)] : []),
    );
    return value.member ? object[value.member] : object;
  };
  return decode(made);
}

/** The last two tensors are the values, and the probabilities for `icdf`. */
function evaluate(tw, record, member, tensors) {
  const [made, other] = build(tw, record, tensors);
  if (other) return tw.distributions.klDivergence(made, other);
  const found = made[member];
  if (typeof found !== 'function') return found;
  return made[member](...({ logProb: [tensors.at(-2)], cdf: [tensors.at(-2)], icdf: [tensors.at(-1)] }[member] ?? []));
}

/** A density or a divergence is a sum of terms that cancel, each of a size up to about 10. */
function tolerance(dtype, kind) {
  return { ...toleranceFor(dtype, kind), absolute: dtype === 'float64' ? 1e-13 : 4e-6 };
}

/** Runs `body` with `device` as the default, where distributions put parameters that are all numbers. */
function onDevice(tw, device, dtype, body) {
  tw.setDefaultDevice(device);
  tw.setDefaultDtype(dtype);
  try {
    return tw.scope(body);
  } finally {
    tw.setDefaultDevice('cpu');
    tw.setDefaultDtype('float32');
  }
}

/** How each member differs from PyTorch's, in its values, its gradients or what it leaves behind. */
export function memberFailures(tw, record, device, dtype) {
  return Object.entries(record.members).flatMap(([member, expected]) => {
    if (!expected) return [];
    let leftOver;
    const call = (...tensors) => {
      const before = tw.memory()[device].tensors;
      const result = tw.scope(() => evaluate(tw, record, member, tensors));
      leftOver = tw.memory()[device].tensors - before - 1;
      return result;
    };
    const dtypes = { [dtype]: [expected.isInteger ? 'int64' : dtype] };
    const mayReadBack = /MultivariateNormal/.test(JSON.stringify(record.made)) || record.made[0].class === 'Binomial';
    const asOp = { ...expected, op: 'call', args: record.args, named: {}, dtypes, mayReadBack };
    const problem = onDevice(tw, device, dtype, () =>
      runCase({ ...tw, call }, asOp, dtype, device, 'contiguous', tolerance),
    );
    return problem || leftOver ? `${member} in ${dtype}: ${problem ?? `it left ${leftOver} tensors`}` : [];
  });
}

/** What `body` gives for the record's first distribution and its tensors. */
export function withDistribution(tw, record, device, dtype, body) {
  return onDevice(tw, device, dtype, () => {
    const tensors = record.args.map((each) => makeTensor(tw, each, dtype, device).requiresGrad_(each.leaf));
    return body(build(tw, record, tensors)[0], tensors);
  });
}

/** Pearson's statistic for seeded samples. */
export function chiSquared(tw, record, device, dtype) {
  const { edges, probabilities, weights } = record;
  const values = withDistribution(tw, record, device, dtype, (made) => {
    tw.manualSeed(11);
    const samples = made.sample([SAMPLES]);
    if (samples.device !== device) throw new Error(`the samples are on ${samples.device}`);
    return (weights ? samples.mul(tw.tensor(weights)).sum(-1) : samples).tolist();
  });
  if (!values.every(Number.isFinite)) return 'a sample is not finite';
  const counts = probabilities.map(() => 0);
  for (const value of values) counts[edges.findLastIndex((edge) => value > edge) + 1]++;
  return probabilities.reduce((sum, each, bin) => sum + (counts[bin] - SAMPLES * each) ** 2 / (SAMPLES * each), 0);
}
