// The figures in the chart and first table of docs/performance.md. Those marked `inReadme` are in the README too.

const CPU = { machine: 'EPYC', host: 'node', binary: 'relaxed', threads: 1 };
const GPU = { machine: 'H200', host: 'webgl' };

/** @type {{ label: string, setting: object, suite: string, work: string, inReadme?: boolean }[]} */
export const HEADLINES = [
  { label: 'ResNet-18 on one thread', setting: CPU, suite: 'models', work: 'ResNet-18', inReadme: true },
  { label: 'MobileNetV2 on one thread', setting: CPU, suite: 'models', work: 'MobileNetV2', inReadme: true },
  { label: 'MiniLM on one thread', setting: CPU, suite: 'models', work: 'MiniLM, 128 tokens', inReadme: true },
  { label: 'matmul 1024² on one thread', setting: CPU, suite: 'matmul', work: '1024×1024×1024', inReadme: true },
  {
    label: 'Geometric mean of 28 single ops',
    setting: CPU,
    suite: 'singleOps',
    work: 'Geometric mean of 28 ops',
    inReadme: true,
  },
  { label: 'The slowest of those ops', setting: CPU, suite: 'singleOps', work: 'Lowest ratio' },
  { label: 'ResNet-18 on WebGL', setting: GPU, suite: 'gpuModels', work: 'ResNet-18', inReadme: true },
  { label: 'MobileNetV2 on WebGL', setting: GPU, suite: 'gpuModels', work: 'MobileNetV2', inReadme: true },
  { label: 'matmul 2048² on WebGL', setting: GPU, suite: 'gpuMatmul', work: 'matmul 2048²', inReadme: true },
  {
    label: 'Six convolutions on WebGL',
    setting: GPU,
    suite: 'gpuConvolutions',
    work: 'Geometric mean of 6 convolutions',
  },
];
