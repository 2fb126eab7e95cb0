// npm run build [-- binary...]
import { buildPackage } from './lib/package.js';
import { fail } from './lib/shell.js';
import { BINARIES } from './lib/wasm.js';

const wanted = process.argv.slice(2);
if (!wanted.every((binary) => BINARIES.includes(binary))) fail(`The binaries are ${BINARIES.join(', ')}.`);
await buildPackage(wanted.length > 0 ? wanted : BINARIES);
