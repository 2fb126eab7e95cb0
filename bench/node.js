// node bench/node.js binary threads [suite...]: the suites that run in Node.js.
import { setThreadsCount } from '@tensorflow/tfjs-backend-wasm';
import * as tf from '@tensorflow/tfjs-core';
import * as tw from 'tensorweft';
import { footprint } from './footprint.js';
import { runSuites } from './harness.js';
import { decoding, models } from './models.js';
import { nodeSetting } from './node-setting.js';
import { overhead } from './overhead.js';
import { ceiling, convolutions, firstMatmul, matmul, matmulVariants } from './products.js';
import { singleOps } from './single-ops.js';
import { sparse } from './sparse.js';
import { training } from './training.js';

const [binary, threads, ...chosen] = process.argv.slice(2);
const setting = nodeSetting(Number(threads));
await tw.init({ threads: setting.threads, wasm: new URL(`../dist/wasm/${binary}.wasm`, import.meta.url) });
console.log(`\n${binary}.wasm, ${threads} thread(s), Node ${process.versions.node}`);

/** @param {Record<string, import('./harness.js').Suite>} suites */
const run = (suites) => runSuites(suites, chosen, setting, console.log);

if (setting.threads === 1) {
  // Before the peers load, since compiling them would compete for the cores.
  await run({ firstMatmul });
  setThreadsCount(1);
  tf.enableProdMode();
  await tf.setBackend('wasm');
  await run({
    ceiling,
    matmul,
    matmulVariants,
    convolutions,
    overhead,
    singleOps,
    training: () => training('cpu'),
    decoding,
    sparse,
    footprint,
  });
}
await run({ models });
process.exit(); // ONNX Runtime's workers would keep the process alive.
