// npm run demo: builds the demo page into build/demo, and serves it. With --no-serve, only builds it.
import { join } from 'node:path';
import { buildPackage } from './lib/package.js';
import { ISOLATION } from './lib/server.js';
import { root } from './lib/shell.js';

const outDir = join(root, 'build', 'demo');

await buildPackage();
await (await import('./lib/demo.js')).buildDemo(outDir);
console.log(`The demo is in ${outDir}, ready for any static host.`);

if (!process.argv.includes('--no-serve')) {
  const { preview } = await import('vite');
  (await preview({ root, appType: 'mpa', build: { outDir }, preview: { headers: ISOLATION } })).printUrls();
}
