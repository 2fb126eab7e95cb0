// npm run bench [-- suite... --in node|chromium|webgl --binary relaxed|simd --threads N]. Options can be repeated.
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { exportedModel } from '../test/support/onnx-models.js';
import { buildPackage } from './lib/package.js';
import { root, run } from './lib/shell.js';
import { recentNode, wasmEnvironment } from './lib/toolchain.js';

const { values, positionals: chosen } = parseArgs({
  allowPositionals: true,
  options: {
    in: { type: 'string', multiple: true, default: ['node', 'chromium', 'webgl'] },
    binary: { type: 'string', multiple: true, default: ['relaxed', 'simd'] },
    threads: {
      type: 'string',
      multiple: true,
      default: ['1', '2', '8'].filter((count) => +count <= availableParallelism()),
    },
  },
});
const folder = join(root, 'build', 'bench');
/** @param {string[]} suites */
const wants = (...suites) => chosen.length === 0 || suites.some((suite) => chosen.includes(suite));

/** @type {(name: Parameters<typeof exportedModel>[0], exporter?: string) => Promise<void>} */
async function provideModel(name, exporter) {
  const link = join(folder, `${name}.onnx`);
  rmSync(link, { force: true });
  symlinkSync(join(await exportedModel(name, exporter), 'model.onnx'), link);
}

/** Compiles bench/peak-flops.cpp once for each instruction set, as a module with no imports. */
async function buildPeakFlops() {
  const env = await wasmEnvironment();
  const flags = ['-std=c++20', '-O3', '-msimd128', '-ffp-contract=off', '--no-entry', '-Wno-version-check'];
  for (const [binary, extra] of Object.entries({ simd: [], relaxed: ['-mrelaxed-simd'] })) {
    run('em++', [...flags, ...extra, 'bench/peak-flops.cpp', '-o', join(folder, `peak-flops-${binary}.wasm`)], { env });
  }
}

/**
 * Calls a function of bench/page.js in a new browser.
 * @type {(name: string, options: object) => Promise<void>}
 */
async function inPage(name, options) {
  const { openPage } = await import('./lib/browser.js');
  const { page, close } = await openPage({ gpu: name === 'runOnGpu' });
  await page.exposeFunction('report', console.log);
  const call = `import('/build/bench/page.js').then((page) => page.${name}(${JSON.stringify(options)}, report))`;
  await page.evaluate(call).finally(close);
}

await buildPackage();
mkdirSync(folder, { recursive: true });
if (wants('models', 'firstResult', 'footprint')) {
  await provideModel('resnet18', 'static');
  await provideModel('mobilenet_v2', 'static');
  await provideModel('minilm');
}
if (wants('decoding')) await provideModel('distilgpt2');
if (wants('ceiling')) await buildPeakFlops();
const { build } = await import('esbuild');
await build({
  absWorkingDir: root,
  entryPoints: ['bench/page.js'],
  outdir: folder,
  external: ['tensorweft', '/node_modules/*'],
  bundle: true,
  format: 'esm',
});

for (const threads of values.threads.map(Number)) {
  for (const binary of values.binary.map((name) => (threads > 1 ? `${name}-threads` : name))) {
    if (values.in.includes('node')) run(await recentNode(), ['bench/node.js', binary, `${threads}`, ...chosen]);
    if (values.in.includes('chromium') && wants('ceiling', 'singleOps', 'matmul', 'models'))
      await inPage('runOnCpu', { binary, threads, chosen });
  }
}
if (values.in.includes('node') && wants('loading')) run(await recentNode(), ['bench/loading.js']);
if (values.in.includes('webgl')) {
  // Drivers keep compiled shaders on disk, which would flatter whichever library had run before.
  Object.assign(process.env, { __GL_SHADER_DISK_CACHE: '0', MESA_SHADER_CACHE_DISABLE: 'true' });
  await inPage('runOnGpu', { chosen });
  for (const firstOf of wants('firstResult') ? ['resnet18', 'mobilenet_v2'] : [])
    await inPage('runOnGpu', { chosen, firstOf });
}
