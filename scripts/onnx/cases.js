// Makes ONNX's conformance cases, and runs them on a device.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { openGpuPage } from '../lib/gpu-page.js';
import { root, run } from '../lib/shell.js';
import { oldOnnxTestData, onnxPython } from '../lib/toolchain.js';

const GENERATORS = ['test/oracle/onnx_cases.py', 'test/oracle/onnx_empty.py'];

/** The path, from the project's root, of the cases as JSON. They are made again when their generators change. */
export async function casesFile() {
  const [python, oldData] = [await onnxPython(), await oldOnnxTestData()];
  const sources = [python, oldData, ...GENERATORS.map((path) => readFileSync(join(root, path), 'utf8'))];
  const path = `build/onnx-cases-${createHash('sha256').update(sources.join('\n')).digest('hex').slice(0, 8)}.json`;
  if (!existsSync(join(root, path))) {
    mkdirSync(join(root, 'build'), { recursive: true });
    run(python, ['-B', '-W', 'ignore', GENERATORS[0], `${path}.partial`, oldData]);
    renameSync(join(root, `${path}.partial`), join(root, path));
  }
  return path;
}

/**
 * What is wrong with each case whose name matches, or null. The CPU runs in this process.
 * @param {string} path
 * @param {string} device
 * @param {string} pattern
 * @returns {Promise<Record<string, string | null>>}
 */
export async function runCases(path, device, pattern) {
  if (device === 'cpu') {
    const { judgeAll } = await import('../../test/support/onnx-cases.js');
    return judgeAll(JSON.parse(readFileSync(join(root, path), 'utf8')).cases, device, pattern);
  }
  const { page, close } = await openGpuPage(device);
  try {
    return await page.evaluate(`(async () => {
      const { judgeAll } = await import('/test/support/onnx-cases.js');
      const text = globalThis.process
        ? (await import('node:fs')).readFileSync(${JSON.stringify(join(root, path))}, 'utf8')
        : await (await fetch('/${path}')).text();
      return judgeAll(JSON.parse(text).cases, ...${JSON.stringify([device, pattern])});
    })()`);
  } finally {
    await close();
  }
}
