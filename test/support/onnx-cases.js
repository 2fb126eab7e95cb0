// Judges the cases that test/oracle/onnx_cases.py writes. It runs in Node.js and in a page.
import * as tw from 'tensorweft';
import { loadOnnx } from 'tensorweft/onnx';

/**
 * @typedef {{ dtype: tw.DType, shape: number[], bytes: string }} Encoded
 * @typedef {Record<string, Encoded | Encoded[] | null>} Values
 * @typedef {{ name: string, suite: string, operators: string[], model: string, inputs: Values, outputs: Values }} Case
 */

const [RELATIVE, ABSOLUTE] = [1e-3, 1e-4];

/** @param {string} text */
function bytesOf(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

/** @type {(value: Values[string]) => any} */
const decode = (value) =>
  Array.isArray(value)
    ? value.map(decode)
    : value && tw.frombuffer(bytesOf(value.bytes), value.dtype).view(value.shape);

/**
 * Whether a case has a float64 tensor, or an int64 one with a value that 32 bits cannot hold.
 * @param {Case} each
 */
export function needs64Bits({ inputs, outputs }) {
  const isWide = (/** @type {bigint} */ value) => BigInt.asIntN(32, value) !== value;
  return [...Object.values(inputs), ...Object.values(outputs)]
    .flat()
    .some(
      (value) =>
        value?.dtype === 'float64' ||
        (value?.dtype === 'int64' && new BigInt64Array(bytesOf(value.bytes).buffer).some(isWide)),
    );
}

/** @type {(actual: any, expected: any) => string | undefined} */
function difference(actual, expected) {
  if (!expected || !actual) return actual === expected ? undefined : 'only one is empty';
  if (Array.isArray(expected)) {
    if (actual.length !== expected.length) return `a sequence of ${actual.length}, not ${expected.length}`;
    return expected.map((each, index) => difference(actual[index], each)).find(Boolean);
  }
  const [form, wanted] = [actual, expected].map(({ dtype, shape }) => `${dtype} [${shape}]`);
  if (form !== wanted) return `${form}, not ${wanted}`;
  const [got, right] = [actual.toTypedArray(), expected.toTypedArray()];
  const isClose = (/** @type {number} */ a, /** @type {number} */ b) =>
    expected.dtype.startsWith('float') && Number.isFinite(b) && Math.abs(a - b) <= ABSOLUTE + RELATIVE * Math.abs(b);
  const at = [...right.keys()].find((i) => !Object.is(got[i], right[i]) && !isClose(got[i], right[i]));
  return at === undefined ? undefined : `element ${at} is ${got[at]}, not ${right[at]}`;
}

/**
 * What is wrong with a case's results, or null. Later `runs` have repeated shapes, and so are compiled.
 * @param {Case} each
 * @param {tw.Device} device
 */
export async function judge({ model: encoded, inputs, outputs }, device, runs = 3) {
  const held = () => {
    // A GPU holds its deferred checks until something is read, and reading an empty result does not count.
    tw.scope(() => tw.ones([1], 'float32', device).item());
    return JSON.stringify(tw.memory());
  };
  const before = held();
  /** @type {import('tensorweft/onnx').OnnxModel | undefined} */
  let model;
  try {
    const loaded = await loadOnnx(bytesOf(encoded), { device });
    model = loaded;
    for (let run = 1; run <= runs; run++) {
      const problem = tw.scope(() => {
        const results = loaded.run(
          Object.fromEntries(Object.entries(inputs).map(([name, value]) => [name, decode(value)])),
        );
        return Object.entries(outputs)
          .map(([name, value]) => difference(results[name], decode(value)))
          .find(Boolean);
      });
      if (problem) return run > 1 ? `in run ${run}, ${problem}` : problem;
    }
  } catch (error) {
    return String(error);
  } finally {
    model?.dispose();
  }
  return held() === before ? null : `it left memory at ${held()}, from ${before}`;
}

/**
 * What is wrong with each case whose name matches, or null. On a GPU it leaves out those that need 64 bits.
 * @param {Case[]} cases
 * @param {tw.Device} device
 */
export async function judgeAll(cases, device, pattern = '') {
  await tw.init();
  /** @type {Record<string, string | null>} */
  const problems = {};
  for (const each of cases) {
    if (!new RegExp(pattern).test(each.name) || (device !== 'cpu' && needs64Bits(each))) continue;
    problems[each.name] = await judge(each, device);
  }
  return problems;
}
