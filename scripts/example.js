// Runs one of examples/, after building the one binary that this Node.js would choose.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { buildPackage } from './lib/package.js';
import { root, run } from './lib/shell.js';
import { hasRelaxedSimd } from './lib/toolchain.js';
import { BINARIES } from './lib/wasm.js';

const [example = '', ...args] = process.argv.slice(2);
const best = hasRelaxedSimd ? 'relaxed-threads' : 'simd-threads';
// A fuller build that is already there stays whole.
await buildPackage(
  BINARIES.filter((binary) => binary === best || existsSync(join(root, 'dist', 'wasm', `${binary}.wasm`))),
);
run(process.execPath, [join(root, 'examples', example, 'main.js'), ...args], { cwd: process.env.INIT_CWD });
