// Judges the cases that test/oracle/op_db.py records. It runs in Node and in the browser alike.
import { fitsOnGpu, runCase } from './op-cases.js';

/** Here the expected values have PyTorch's own rounding errors in them, which the op table's do not. */
const TOLERANCES = {
  float64: { relative: 1e-7, absolute: 1e-7 },
  float32: { relative: 1e-4, absolute: 1e-5 },
  float16: { relative: 4e-3, absolute: 2e-3 },
};

/** The number of cases that apply to the device, and those of them that differ. */
export function judge(tw, records, device) {
  const cases = records
    .map((record) => [record, Object.keys(record.dtypes)[0]])
    .filter(([record, dtype]) => device === 'cpu' || fitsOnGpu(record, dtype));
  const differences = cases.flatMap(([record, dtype]) => {
    let problem;
    try {
      problem = tw.scope(() => runCase(tw, { ...record, mayReadBack: true }, dtype, device, 'contiguous', TOLERANCES));
    } catch (error) {
      problem = error.message;
    }
    const call = JSON.stringify([record.args, record.named], (_, value) =>
      value?.shape ? `${value.dtype}[${value.shape}]` : value,
    );
    return problem ? [{ op: record.op, dtype, call, problem }] : [];
  });
  return { count: cases.length, differences };
}

/** The names of all the ops, as the records give them. */
export function opNames(tw) {
  const prefixed = (prefix, owner) => Object.getOwnPropertyNames(owner).map((name) => prefix + name);
  return [
    ...prefixed('', tw),
    ...prefixed('F.', tw.nn.functional),
    ...prefixed('linalg.', tw.linalg),
    ...['view', 'expand', 'expandAs', 'repeat', 'unfold', 'contiguous'].map((name) => `.${name}`),
  ];
}
