// What the suites for 'webgpu' add to the benchmarks' folder.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { modelsFolder, prepareModel } from './pipeline-models.js';

/** What ONNX Runtime Web fetches for its WebGPU back end, under node_modules. */
export const WEBGPU_PEER_FILES = [
  'ort.webgpu.min.mjs',
  'ort-wasm-simd-threaded.asyncify.mjs',
  'ort-wasm-simd-threaded.asyncify.wasm',
].map((name) => `onnxruntime-web/dist/${name}`);

const MODELS = {
  'vit_base.onnx': ['exported/vit-base-patch16-224', 'model.onnx'],
  'smollm2_q4.onnx': ['exported/SmolLM2-135M-Instruct', 'model_q4.onnx'],
};

/**
 * How to make each model in `folder`.
 * @param {string} folder
 */
export const webgpuMakers = (folder) =>
  Object.fromEntries(
    Object.entries(MODELS).map(([name, [model, file]]) => [
      name,
      async () => {
        await prepareModel(model);
        cpSync(join(modelsFolder, model, 'onnx', file), join(folder, name));
      },
    ]),
  );
