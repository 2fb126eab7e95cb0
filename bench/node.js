// node bench/node.js job output: runs one suite in Node.js, and writes its entry to the file `output`. `job` is JSON.
import { writeFileSync } from 'node:fs';
import { setThreadsCount } from '@tensorflow/tfjs-backend-wasm';
import * as tf from '@tensorflow/tfjs-core';
import * as tw from 'tensorweft';
import { binaryOptions } from './binary.js';
import { runSuite } from './harness.js';
import { nodeSetting } from './node-setting.js';
import { SUITES } from './suites.js';

/** @type {import('../scripts/bench.js').Job} */
const { suite, host, binary, threads, check } = JSON.parse(process.argv[2]);
await tw.init({ ...binaryOptions(binary, threads), webgpu: host === 'dawn' });
const { adapter, isSoftware } = tw.info().webgpu ?? {};
if (host === 'dawn' && (!adapter || (isSoftware && !check))) {
  console.log('Skipped: there is no GPU here.');
  writeFileSync(process.argv[3], '');
  process.exit();
}
if (host === 'node' && threads === 1 && !SUITES[suite].cold) {
  setThreadsCount(1);
  tf.enableProdMode();
  if (!(await tf.setBackend('wasm'))) throw new Error('TensorFlow.js could not start its wasm back end');
}
const rows = await runSuite(suite, { ...nodeSetting(threads), isSoftware }, check);
const runtime = `Node.js ${Number.parseInt(process.versions.node, 10)}`;
const setting = adapter ? { hardware: adapter } : { binary, threads };
writeFileSync(process.argv[3], JSON.stringify({ suite, host, runtime, ...setting, rows }));
process.exit(); // ONNX Runtime's workers would keep the process alive.
