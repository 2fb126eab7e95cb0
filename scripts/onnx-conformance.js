// npm run conformance:onnx [-- cpu | webgl | webgpu [pattern]]: runs ONNX's conformance cases, and fails unless the failures are
// exactly the known ones. A run of all the cases on every device also rewrites docs/onnx-operators.md.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { matchesKnownFailures } from './lib/known-failures.js';
import { buildPackage } from './lib/package.js';
import { fail, root, stage } from './lib/shell.js';
import { casesFile, runCases } from './onnx/cases.js';

const DEVICES = ['cpu', 'webgl', 'webgpu'];
const KNOWN_FAILURES = join(root, 'test', 'conformance', 'onnx-failures.json');

/** @param {string} path */
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

const [chosenDevice, pattern = ''] = process.argv.slice(2);
if (chosenDevice && !DEVICES.includes(chosenDevice)) fail(`The device must be ${DEVICES.join(' or ')}.`);
await buildPackage();
const cases = await stage("Making ONNX's cases", casesFile);

/** @type {import('./onnx/table.js').Results} */
const results = {};
for (const device of chosenDevice ? [chosenDevice] : DEVICES) {
  results[device] = await stage(`ONNX's cases on ${device}`, () => runCases(cases, device, pattern));
  if (!matchesKnownFailures(KNOWN_FAILURES, device, results[device], { partial: pattern !== '' })) process.exitCode = 1;
}

if (!chosenDevice) {
  const { operatorTable } = await import('./onnx/table.js');
  const page = await operatorTable(readJson(join(root, cases)), results, readJson(KNOWN_FAILURES));
  writeFileSync(join(root, 'docs', 'onnx-operators.md'), page);
}
