// npm test [-- native [GoogleTest flags] | Jest arguments]. With --full, also the tests that need the network.
import { runNativeTests } from './lib/native.js';
import { buildPackage } from './lib/package.js';
import { npmProgram, run, stage } from './lib/shell.js';
import { chromium, firefox, oldestNode, recentNode, valkey } from './lib/toolchain.js';

const full = process.argv.includes('--full');
const args = process.argv.slice(2).filter((arg) => arg !== '--full');

if (args.length === 0 || args[0] === 'native') await stage('Native tests', () => runNativeTests(args.slice(1)));
if (args[0] !== 'native') {
  await stage('Building the package', () => buildPackage());
  // Installed beforehand, so that no test spends its time limit on it, and no two do it at once.
  for (const install of [firefox, oldestNode, recentNode, valkey]) await install();
  const env = { ...process.env, CHROMIUM: await chromium() };
  const skipped = full ? [] : ['--testPathIgnorePatterns=/test/full/'];
  const node = ['--experimental-vm-modules', '--no-warnings'];
  await stage('Jest', () => run(process.execPath, [...node, npmProgram('jest'), ...args, ...skipped], { env }));
}
if (full && args.length === 0) {
  for (const script of ['conformance', 'onnx-conformance']) run(process.execPath, [`scripts/${script}.js`]);
}
