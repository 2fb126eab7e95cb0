// The suites for the 'webgpu' device, which suites.js lists with the others.

const MODELS = ['resnet18.onnx', 'mobilenet_v2.onnx', 'minilm.onnx', 'vit_base.onnx'];

/** @type {(file: string) => import('./suites.js').SuiteInfo} */
const firstResult = (file) => ({ file: 'webgpu-models.js', hosts: ['webgpu'], needs: [file], cold: true });

/** @type {Record<string, import('./suites.js').SuiteInfo>} */
export const WEBGPU_SUITES = {
  webgpuMatmul: { file: 'webgpu-ops.js', hosts: ['webgpu'] },
  webgpuBandwidth: { file: 'webgpu-ops.js', hosts: ['webgpu'] },
  webgpuLatency: { file: 'webgpu-ops.js', hosts: ['webgpu', 'dawn'] },
  webgpuModels: { file: 'webgpu-models.js', hosts: ['webgpu'], needs: MODELS },
  dawnModels: { file: 'webgpu-models.js', hosts: ['dawn'], needs: MODELS },
  webgpuFirstResnet: firstResult(MODELS[0]),
  webgpuFirstMobilenet: firstResult(MODELS[1]),
  webgpuFirstMinilm: firstResult(MODELS[2]),
  webgpuFirstVit: firstResult(MODELS[3]),
  webgpuGeneration: { file: 'webgpu-generation.js', hosts: ['webgpu', 'dawn'], needs: ['smollm2_q4.onnx'] },
  webgpuTraining: { file: 'webgpu-training.js', hosts: ['webgpu'] },
};
