// Runs the op table's cases under vmap, and holds them to a loop over the examples. It runs in Node and in the browser.
import { callOp, decodeArguments, difference, fitsOnGpu } from './op-cases.js';

const TOLERANCE = { relative: 1e-4, absolute: 1e-5 };

/** The ops that read values to decide a shape or to give a boolean, which one example cannot do for the rest. */
const READS_VALUES = /cannot be read, nor decide a shape/;

const valuesOf = (x) =>
  Array.from(x.toTypedArray(), (value) => (typeof value === 'bigint' ? { number: `${value}` } : value));

/** `value`, with `replacements` in place of `tensors`. */
function replaced(value, tensors, replacements) {
  if (Array.isArray(value)) return value.map((each) => replaced(each, tensors, replacements));
  return tensors.includes(value) ? replacements[tensors.indexOf(value)] : value;
}

/** A number that depends on every element of the outputs, and not linearly. */
const lossOf = (tw, outputs) => tw.stack(outputs.map((each) => each.float().sin().sum())).sum();

/** How the op differs from a loop when the tensors at `mapped` have three examples, or null. */
function runMapped(tw, record, dtype, device, mapped) {
  const tensors = [];
  const leaves = [];
  const { args, named } = decodeArguments(tw, record, dtype, device, (_, tensor, { leaf }) => {
    if (leaf) leaves.push(tensors.length);
    return tensors[tensors.push(tensor.detach()) - 1];
  });
  // Reordering keeps the values inside the op's domain, and scaling keeps a matrix's structure. Tensors that are not
  // leaves may need to stay as they are.
  const variationsOf = (x) =>
    record.hasStructure
      ? [x.mul(0.75), x.mul(1.25)]
      : [x.flatten().flip(0).view(x.shape), x.flatten().roll(1).view(x.shape)];
  const examplesOf = (x, i) => [x, ...(leaves.includes(i) ? variationsOf(x) : [x, x])];
  const inputs = tensors.map((x, i) =>
    (mapped(i) ? tw.stack(examplesOf(x, i), -1) : x).requiresGrad_(leaves.includes(i)),
  );
  const variables = leaves.map((i) => inputs[i]);

  const apply = (...values) => {
    const copies = values.map((each) => each.clone());
    const options = Object.entries(named).map(([name, value]) => [name, replaced(value, tensors, copies)]);
    return [callOp(tw, record.op, replaced(args, tensors, copies), Object.fromEntries(options))].flat();
  };
  const withGradients = (...values) =>
    record.gradients && leaves.length > 0
      ? [...apply(...values), ...tw.func.grad((...each) => lossOf(tw, apply(...each)), leaves)(...values)]
      : apply(...values);
  const inLoop = (func) => () => {
    const rows = [0, 1, 2].map((n) => func(...inputs.map((x, i) => (mapped(i) ? x.select(-1, n) : x))));
    return rows[0].map((_, i) => tw.stack(rows.map((row) => row[i])));
  };
  const inVmap = (func) => () =>
    tw.vmap(
      func,
      inputs.map((_, i) => (mapped(i) ? -1 : null)),
    )(...inputs);

  const [actual, expected] = [inVmap, inLoop].map((over) => {
    const results = tw.noGrad(over(withGradients));
    if (!record.gradients) return results;
    const loss = lossOf(tw, over(apply)());
    const outer = loss.requiresGrad ? tw.autograd.grad(loss, variables, { allowUnused: true }) : [];
    return [...results, ...variables.map((x, i) => outer[i] ?? tw.zerosLike(x))];
  });
  return expected
    .map((wanted, i) => {
      const problem =
        actual[i].dtype !== wanted.dtype
          ? `dtype ${actual[i].dtype}`
          : difference(actual[i], { shape: wanted.shape, data: valuesOf(wanted) }, TOLERANCE);
      return problem && `result ${i}: ${problem}`;
    })
    .find(Boolean);
}

/** The failures of these records, with all their tensors mapped and with each alone, and how many runs were compared. */
export function vmapFailuresOf(tw, records, device) {
  const failures = [];
  let compared = 0;
  const before = JSON.stringify(tw.memory());
  for (const record of records) {
    const dtype = ['float32', 'int64', 'bool'].find((each) => each in record.dtypes);
    if (!dtype || (device !== 'cpu' && !fitsOnGpu(record, dtype))) continue;
    const count = [...record.args, ...Object.values(record.named)].flat(2).filter((value) => value?.shape).length;
    const choices = count === 0 ? [] : ['all', ...(count > 1 ? Array(count).keys() : [])];
    for (const choice of choices) {
      let problem;
      try {
        problem = tw.scope(() => runMapped(tw, record, dtype, device, (i) => choice === 'all' || choice === i));
        compared++;
      } catch (error) {
        problem = READS_VALUES.test(error.message) ? null : String(error);
      }
      const shapes = JSON.stringify([record.args, record.named], (_, value) => value?.shape ?? value);
      if (problem) failures.push(`${record.op} ${shapes}, mapping ${choice}: ${problem}`);
    }
  }
  if (JSON.stringify(tw.memory()) !== before) failures.push(`leaked: ${before} became ${JSON.stringify(tw.memory())}`);
  return { failures, compared };
}
