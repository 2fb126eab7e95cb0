// The files that scikit-learn, XGBoost and LightGBM really export, against ONNX Runtime's results for them.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as tw from 'tensorweft';
import { loadOnnx } from 'tensorweft/onnx';
import { classicalMlPython } from '../../scripts/lib/onnx-exporters.js';
import { run } from '../../scripts/lib/shell.js';

const folder = mkdtempSync(join(tmpdir(), 'classical-'));
afterAll(() => rmSync(folder, { recursive: true }));
run(await classicalMlPython(), ['-B', '-W', 'ignore', 'test/oracle/onnx_classical_models.py', folder]);
const names = readdirSync(folder).flatMap((file) => (file.endsWith('.onnx') ? [file.slice(0, -5)] : []));

function toFeed({ entries, dtype, shape, data }) {
  if (entries) return new Map(entries);
  if (dtype === 'string') return { data, shape };
  return tw.tensor(
    data.map((each) => each ?? NaN),
    { dtype, shape },
  );
}

/** An output in the form in which the exporting script records it. */
function recorded(output) {
  if (Array.isArray(output)) return output.map((map) => ({ entries: [...map] }));
  if (!(output instanceof tw.Tensor)) return { dtype: 'string', ...output };
  return { dtype: output.dtype, shape: output.shape, data: Array.from(output.toTypedArray(), Number) };
}

const roughly = (expected) =>
  JSON.parse(JSON.stringify(expected), (_, value) => (typeof value === 'number' ? expect.closeTo(value, 4) : value));

beforeAll(() => tw.init());

test.each(names)('%s agrees with ONNX Runtime, eagerly and compiled', async (name) => {
  const { x, outputs } = JSON.parse(readFileSync(join(folder, `${name}.json`), 'utf8'));
  const before = tw.memory().cpu.bytes;
  const model = await loadOnnx(join(folder, `${name}.onnx`));
  for (let repeat = 0; repeat < 3; repeat++) {
    const results = tw.scope(() => Object.entries(model.run({ x: toFeed(x) })).map(([key, y]) => [key, recorded(y)]));
    expect(Object.fromEntries(results)).toEqual(roughly(outputs));
  }
  model.dispose();
  expect(tw.memory().cpu.bytes).toBe(before);
});
