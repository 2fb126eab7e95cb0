// Native ONNX Runtime, the ceiling of some benchmarks. It is large, so it is installed on demand, outside the checkout.
import { existsSync, renameSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { cache, run } from './shell.js';

const VERSION = '1.31.1';

/** @returns {typeof import('onnxruntime-web')} */
export function onnxRuntimeNode() {
  const folder = join(cache, `onnxruntime-node-${VERSION}`);
  if (!existsSync(folder)) {
    const options = ['--prefix', `${folder}.partial`, '--ignore-scripts', '--no-audit', '--no-fund'];
    run('npm', ['install', ...options, `onnxruntime-node@${VERSION}`]);
    renameSync(`${folder}.partial`, folder);
  }
  return createRequire(join(folder, 'package.json'))('onnxruntime-node');
}
