// npm run conformance:onnx [-- cpu | webgl [pattern]]: runs the cases that the onnx package ships, and lists failures.
// A run of all of them on both devices also rewrites the table of operators.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildPackage } from './lib/package.js';
import { root, run } from './lib/shell.js';
import { pytorch } from './lib/toolchain.js';

/** What ONNX Runtime Web 1.31 passes on wasm, of the node cases on tensors. */
const TO_BEAT = 1359;
const REQUIRED_WEBGL_SHARE = 0.97;

const [chosenDevice, pattern = ''] = process.argv.slice(2);
await buildPackage();
const { runCases } = await import('./onnx/cases.js');
const { operatorTable, summarise } = await import('./onnx/table.js');

const file = join(root, 'build', 'onnx-cases.json');
run(await pytorch(), ['-B', 'test/oracle/onnx_cases.py', file]);
/** @type {import('./onnx/table.js').Suite} */
const suite = JSON.parse(readFileSync(file, 'utf8'));

/** @type {import('./onnx/table.js').Results} */
const results = {};
for (const device of chosenDevice ? [chosenDevice] : ['cpu', 'webgl']) {
  const problems = await runCases(device, pattern);
  const failures = Object.entries(problems).filter(([, problem]) => problem);
  for (const [name, problem] of failures) console.log(`${device} ${name}: ${problem}`);
  console.log(
    `${device}: ${Object.keys(problems).length - failures.length} of ${Object.keys(problems).length} cases pass`,
  );
  results[device] = problems;
}

if (!chosenDevice) {
  writeFileSync(join(root, 'docs', 'onnx-operators.md'), await operatorTable(suite, results));
  const { cpu, webgl, portable } = summarise(
    suite.cases.filter((each) => each.suite === 'tensors'),
    results,
  );
  if (cpu <= TO_BEAT || webgl < REQUIRED_WEBGL_SHARE * portable) process.exitCode = 1;
}
