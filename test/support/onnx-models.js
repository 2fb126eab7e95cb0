// Real models as ONNX files, each with PyTorch's results for a few samples. They are made on first use, and cached.
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { cache, run } from '../../scripts/lib/shell.js';
import { onnxRuntimePython, pytorch } from '../../scripts/lib/toolchain.js';

/** Each model's sources: PyTorch's two exporters, a file that Hugging Face publishes, or a fixed batch of one. */
export const EXPORTS = {
  resnet18: ['torchscript', 'dynamo', 'static'],
  mobilenet_v2: ['torchscript', 'dynamo', 'static'],
  vit: ['torchscript', 'dynamo'],
  gpt2: ['torchscript', 'dynamo'],
  smollm2: ['torchscript'],
  minilm: ['hub', 'hub-quantised'],
};

/**
 * The folder that holds `model.onnx`, any external data, and `inputs-N.safetensors` with `outputs-N.safetensors`.
 * @param {keyof typeof EXPORTS} name
 * @param {string} [exporter]
 */
export async function exportedModel(name, exporter = EXPORTS[name][0]) {
  const folder = join(cache, 'onnx', `${name}-${exporter}`);
  if (!existsSync(folder)) {
    run(await pytorch(), ['-B', '-W', 'ignore', 'test/oracle/onnx_models.py', name, exporter, `${folder}.partial`]);
    renameSync(`${folder}.partial`, folder);
  }
  return folder;
}

/** @typedef {'int8' | 'q4' | 'q4-level4'} Scheme Dynamic 8 bits, or 4 bits without and with `accuracy_level` 4. */

/**
 * The folder that holds a `model.onnx` made by one of ONNX Runtime's quantisers.
 * @param {keyof typeof EXPORTS} name
 * @param {Scheme} scheme
 */
export async function quantisedModel(name, scheme) {
  const folder = join(cache, 'onnx', `${name}-${scheme}`);
  if (!existsSync(folder)) {
    const source = join(await exportedModel(name), 'model.onnx');
    run(await onnxRuntimePython(), ['-B', 'test/oracle/onnx_quantise.py', source, scheme, `${folder}.partial`]);
    renameSync(`${folder}.partial`, folder);
  }
  return folder;
}
