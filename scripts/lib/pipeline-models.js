// The models of the pipelines in test/pipelines, as transformers.js lays them out. They are made on first use, and cached.
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { hubFile } from '../../examples/lib/hub.js';
import { condaEnvironment } from './conda.js';
import { cache, run } from './shell.js';
import { PYTHON } from './toolchain.js';

/** Holds each model under its name, such as `Xenova/whisper-tiny`. */
export const modelsFolder = join(cache, 'models');

const TEXT_FILES = ['config.json', 'tokenizer.json', 'tokenizer_config.json'];

/** @type {Record<string, string[]>} */
const PUBLISHED = {
  'Xenova/all-MiniLM-L6-v2': [...TEXT_FILES, 'onnx/model.onnx', 'onnx/model_quantized.onnx'],
  'Xenova/whisper-tiny': [
    ...TEXT_FILES,
    'generation_config.json',
    'preprocessor_config.json',
    ...['encoder_model', 'decoder_model_merged'].flatMap((part) => [
      `onnx/${part}.onnx`,
      `onnx/${part}_quantized.onnx`,
    ]),
  ],
  'onnx-community/Kokoro-82M-v1.0-ONNX': [...TEXT_FILES, 'onnx/model_quantized.onnx'],
};

/**
 * The function of test/oracle/transformers_js_models.py that exports each, and the repository of its weights.
 * @type {Record<string, string[]>}
 */
const EXPORTED = {
  'exported/SmolLM2-135M-Instruct': ['decoder', 'HuggingFaceTB/SmolLM2-135M-Instruct'],
  'exported/vit-base-patch16-224': ['classifier', 'google/vit-base-patch16-224'],
};

/** Python with PyTorch, and with ONNX Runtime's model builder and quantisers. */
async function exporterPython() {
  const packages = [PYTHON, 'pip', 'pytorch-cpu=2.10.0', 'transformers=5.17.0', 'numpy=2.5.4', 'onnx=1.21.0'];
  const wheels = ['onnxruntime==1.32.0', 'onnxruntime-genai==0.18.0', 'onnx-ir==1.2.0', 'flatbuffers==25.12.19'];
  return join(await condaEnvironment('onnx-exporter', packages, wheels), 'bin', 'python');
}

/** @param {string} name */
export async function prepareModel(name) {
  const folder = join(modelsFolder, name);
  for (const file of PUBLISHED[name] ?? []) await hubFile(name, file);
  if (existsSync(folder)) return;
  const script = 'test/oracle/transformers_js_models.py';
  run(await exporterPython(), ['-B', '-W', 'ignore', script, ...EXPORTED[name], `${folder}.partial`]);
  renameSync(`${folder}.partial`, folder);
}
