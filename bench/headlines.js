// The figures in the chart and first table of docs/performance.md. Those marked `inReadme` are in the README too.

/**
 * A headline is the range of a suite's ratios over every recorded machine, runtime, binary and thread count.
 * @typedef {object} Headline
 * @property {string} label
 * @property {string} suite
 * @property {RegExp} [works] Which of the suite's rows it covers. By default, all.
 * @property {boolean} [inReadme]
 */

/** @type {Headline[]} */
export const HEADLINES = [
  { label: 'Embeddings with MiniLM, 8 bits', suite: 'queries', works: /8 bits, queries/, inReadme: true },
  { label: 'Embeddings with MiniLM, `float32`', suite: 'queries', works: /`float32`, queries/ },
  { label: 'Generation with SmolLM2, 4 bits', suite: 'generation', works: /4 bits/, inReadme: true },
  { label: 'Generation with SmolLM2, 8 bits', suite: 'generation', works: /8 bits/, inReadme: true },
  { label: 'Generation with SmolLM2, `float32`', suite: 'generation', works: /`float32`/, inReadme: true },
  { label: 'Reading a prompt with SmolLM2, 4 and 8 bits', suite: 'longGeneration', works: /^Prefill.* bits/ },
  { label: 'One layer, 4 and 8 bits', suite: 'quantizedProducts', works: /a scale for each row/ },
  { label: 'ResNet-18, MobileNetV2 and MiniLM, `float32`', suite: 'models', inReadme: true },
  { label: 'ResNet-18, MobileNetV2 and MiniLM, `float32`', suite: 'liteRtModels', inReadme: true },
  { label: 'Ten speech, text and image pipelines', suite: 'pipelines' },
  { label: 'Ten speech, text and image pipelines', suite: 'nativePipelines', inReadme: true },
  { label: 'WebGPU: SmolLM2 in 4 bits, prompt and generation', suite: 'webgpuGeneration', inReadme: true },
  {
    label: 'WebGPU: ResNet-18, MobileNetV2, MiniLM and ViT-B',
    suite: 'webgpuModels',
    works: /capture/,
    inReadme: true,
  },
  { label: 'WebGPU: five transformers.js pipelines', suite: 'gpuPipelines' },
  { label: "WebGPU: ResNet-18's first result", suite: 'webgpuFirstResnet', inReadme: true },
  { label: 'WebGPU: training a small GPT and a CNN', suite: 'webgpuTraining', inReadme: true },
  { label: 'WebGL: convolutions', suite: 'gpuConvolutions', works: /channels/ },
];
