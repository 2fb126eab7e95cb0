import * as tw from 'tensorweft';
import { loadOnnx } from 'tensorweft/onnx';
import { buildModel } from './onnx-builder.js';

/** Loads a model, calls `use` in a scope, and checks that no memory is left afterwards. */
export async function withModel(description, use) {
  const before = tw.memory().cpu.bytes;
  const model = await loadOnnx(buildModel(description));
  try {
    return tw.scope(() => use(model));
  } finally {
    model.dispose();
    expect(tw.memory().cpu.bytes).toBe(before);
  }
}
