// NumPy's API as peers for scientific work: numpy-ts and jax-js in wasm, and NumPy itself as the native ceiling.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { npmFolder } from '../scripts/lib/npm-folder.js';
import { pytorch } from '../scripts/lib/toolchain.js';

/** The module of numpy-ts, which is installed on first use. */
export function loadNumpyTs() {
  const entry = join(npmFolder('numpy-ts', '1.7.0'), 'node_modules', 'numpy-ts', 'dist', 'esm', 'index.js');
  return import(pathToFileURL(entry).href);
}

/**
 * Adds native NumPy's time on one thread to a row, and notes what share of its speed we reach.
 * @template {import('./harness.js').Row} R
 * @param {R} row From `compare`.
 * @param {string} expression Python, in terms of `np` and the arrays.
 * @param {Record<string, { values: ArrayBufferView, dtype: string, shape: number[] }>} arrays
 * @returns {Promise<R>}
 */
export async function withNumpyCeiling(row, expression, arrays) {
  const python = await pytorch();
  const folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
  try {
    const layouts = Object.entries(arrays).map(([name, { values, dtype, shape }]) => {
      writeFileSync(join(folder, name), new Uint8Array(values.buffer, values.byteOffset, values.byteLength));
      return { name, dtype, shape };
    });
    const script = fileURLToPath(new URL('time_numpy.py', import.meta.url));
    const env = { ...process.env, OMP_NUM_THREADS: '1', OPENBLAS_NUM_THREADS: '1', MKL_NUM_THREADS: '1' };
    const ms = Number(execFileSync(python, [script, expression, JSON.stringify(layouts)], { cwd: folder, env }));
    const [ours] = Object.values(row.ms ?? {});
    return { ...row, ms: { ...row.ms, NumPy: ms }, note: `${(ms / ours).toFixed(2)} of native NumPy's speed` };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
