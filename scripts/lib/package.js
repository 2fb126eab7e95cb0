import { bundle } from './bundle.js';
import { installNpmPackages } from './toolchain.js';
import { BINARIES, buildWasm } from './wasm.js';

/**
 * Sets up what is missing and builds dist/, with all the binaries or only some.
 * @param {string[]} [binaries]
 */
export async function buildPackage(binaries = BINARIES) {
  installNpmPackages();
  await buildWasm(binaries);
  await bundle(binaries);
}
