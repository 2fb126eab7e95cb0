// npm run bench [-- suite...], where a suite is 'webgl' or one of those in bench/cpu.js.
import { buildPackage } from './lib/package.js';
import { root, run } from './lib/shell.js';
import { recentNode } from './lib/toolchain.js';

const chosen = process.argv.slice(2);
await buildPackage();

if (chosen.length === 0 || chosen.some((suite) => suite !== 'webgl')) {
  for (const binary of ['relaxed', 'simd']) run(await recentNode(), ['bench/cpu.js', binary, ...chosen]);
}

if (chosen.length === 0 || chosen.includes('webgl')) {
  const { build } = await import('esbuild');
  const { openPage } = await import('./lib/browser.js');
  const bundling = {
    absWorkingDir: root,
    entryPoints: ['bench/webgl.js'],
    outdir: 'build/bench',
    external: ['tensorweft'],
  };
  await build({ ...bundling, bundle: true, format: 'esm', minify: true });
  const { page, close } = await openPage({ gpu: true });
  await page.exposeFunction('report', console.log);
  await page.evaluate("import('/build/bench/webgl.js').then(({ run }) => run(report))").finally(close);
}
