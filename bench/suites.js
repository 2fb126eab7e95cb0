// Every benchmark suite. docs/performance.md says how to add one.
import { WEBGPU_SUITES } from './webgpu-suites.js';

/**
 * @typedef {'node' | 'chromium' | 'webgl' | 'webgpu' | 'dawn'} Host The CPU in Node.js or in Chromium, WebGL or WebGPU
 * in Chromium, or WebGPU in Node.js.
 *
 * @typedef {object} SuiteInfo
 * @property {string} file The module of this folder that exports the suite, under the suite's name.
 * @property {Host[]} hosts Where it runs.
 * @property {Host[]} [threadedIn] Where it also runs with more than one thread.
 * @property {string[]} [needs] The files that it reads, from those that scripts/lib/bench-folder.js can make.
 * @property {boolean} [cold] Whether it times a cold start, which starting the peers beforehand would disturb.
 */

const [RESNET, MOBILENET] = ['resnet18.onnx', 'mobilenet_v2.onnx'];

/** @type {Record<string, SuiteInfo>} */
export const SUITES = {
  models: {
    file: 'models.js',
    hosts: ['node', 'chromium'],
    threadedIn: ['node', 'chromium'],
    needs: [RESNET, MOBILENET, 'minilm.onnx'],
  },
  liteRtModels: { file: 'litert-models.js', hosts: ['node'], needs: [RESNET, MOBILENET, 'minilm.onnx'] },
  queries: { file: 'changing-shapes.js', hosts: ['node'], threadedIn: ['node'] },
  generation: { file: 'changing-shapes.js', hosts: ['node'], threadedIn: ['node'] },
  longGeneration: { file: 'changing-shapes.js', hosts: ['node'] },
  generationMemory: { file: 'generation-memory.js', hosts: ['node'] },
  quantizedProducts: { file: 'quantized.js', hosts: ['node'] },
  speech: { file: 'speech.js', hosts: ['node'], cold: true },
  pipelines: { file: 'pipelines.js', hosts: ['node'], cold: true },
  nativePipelines: { file: 'pipelines.js', hosts: ['node'], cold: true },
  gpuPipelines: { file: 'pipelines.js', hosts: ['node'], cold: true },
  runtimeSizes: { file: 'pipelines.js', hosts: ['node'], cold: true },
  chat: { file: 'chat.js', hosts: ['node'], threadedIn: ['node'] },
  chatMemory: { file: 'chat-memory.js', hosts: ['node'] },
  perplexity: { file: 'perplexity.js', hosts: ['node'] },
  footprint: { file: 'footprint.js', hosts: ['node'], needs: [RESNET] },
  loading: { file: 'loading.js', hosts: ['node'] },
  matmul: { file: 'products.js', hosts: ['node', 'chromium'], threadedIn: ['chromium'] },
  smallProducts: { file: 'small-products.js', hosts: ['node'], cold: true },
  ceiling: { file: 'products.js', hosts: ['node', 'chromium'], needs: ['peak-flops'] },
  matmulVariants: { file: 'products.js', hosts: ['node'] },
  firstMatmul: { file: 'products.js', hosts: ['node'], cold: true },
  convolutions: { file: 'products.js', hosts: ['node'] },
  singleOps: { file: 'single-ops.js', hosts: ['node', 'chromium'] },
  divisions: { file: 'divisions.js', hosts: ['node'] },
  overhead: { file: 'overhead.js', hosts: ['node'] },
  training: { file: 'training.js', hosts: ['node', 'webgl'] },
  perSampleGradients: { file: 'per-sample.js', hosts: ['node'] },
  linalg: { file: 'linalg.js', hosts: ['node'] },
  sparse: { file: 'sparse.js', hosts: ['node'] },
  fft: { file: 'fft.js', hosts: ['node'] },
  gpuModels: { file: 'models.js', hosts: ['webgl'], needs: [RESNET, MOBILENET] },
  gpuMatmul: { file: 'webgl.js', hosts: ['webgl'] },
  gpuConvolutions: { file: 'webgl.js', hosts: ['webgl'] },
  firstResnet: { file: 'models.js', hosts: ['webgl'], needs: [RESNET], cold: true },
  firstMobilenet: { file: 'models.js', hosts: ['webgl'], needs: [MOBILENET], cold: true },
  earlyRuns: { file: 'models.js', hosts: ['webgl'], needs: [MOBILENET], cold: true },
  ...WEBGPU_SUITES,
};
