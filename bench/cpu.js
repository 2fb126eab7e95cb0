// node bench/cpu.js binary [suite...]: the CPU suites on one thread.
import { setThreadsCount } from '@tensorflow/tfjs-backend-wasm';
import * as tf from '@tensorflow/tfjs-core';
import * as tw from 'tensorweft';
import { formatRow } from './harness.js';
import { overhead } from './overhead.js';
import { convolutions, firstMatmul, matmul, matmulVariants } from './products.js';
import { singleOps } from './single-ops.js';

const [binary, ...chosen] = process.argv.slice(2);
await tw.init({ threads: 1, wasm: new URL(`../dist/wasm/${binary}.wasm`, import.meta.url) });

console.log(`\n${binary}.wasm, one thread, Node ${process.versions.node}`);

/** @param {() => AsyncGenerator<import('./harness.js').Row>} suite */
async function run(suite) {
  if (chosen.length > 0 && !chosen.includes(suite.name)) return;
  for await (const row of suite()) console.log(formatRow(row));
}

// Before the peers load, since compiling them would compete for the cores.
await run(firstMatmul);
setThreadsCount(1);
tf.enableProdMode();
await tf.setBackend('wasm');
for (const suite of [matmul, matmulVariants, convolutions, overhead, singleOps]) await run(suite);
