import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './shell.js';
import { buildTools, wasmEnvironment } from './toolchain.js';

export const BINARIES = ['simd', 'relaxed', 'simd-threads', 'relaxed-threads'];
export const wasmFolder = join(root, 'build', 'wasm');

/** @param {string[]} binaries */
export async function buildWasm(binaries) {
  const env = await wasmEnvironment();
  if (!existsSync(join(wasmFolder, 'build.ninja'))) {
    const highway = `-DHIGHWAY_INCLUDE_DIR=${join(await buildTools(), 'include')}`;
    run('emcmake', ['cmake', '-S', root, '-B', wasmFolder, '-G', 'Ninja', highway, '--log-level=WARNING'], { env });
  }
  run('ninja', ['-C', wasmFolder, ...binaries], { env });
}
