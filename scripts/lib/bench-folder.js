// Fills build/bench with all that some suites need, so that the folder can also be served on a machine with no Node.js.
import { cpSync, mkdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { SUITES } from '../../bench/suites.js';
import { exportedModel } from '../../test/support/onnx-models.js';
import { root, run } from './shell.js';
import { wasmEnvironment } from './toolchain.js';
import { WEBGPU_PEER_FILES, webgpuMakers } from './webgpu-bench-files.js';

export const benchFolder = join(root, 'build', 'bench');

/** What the peers fetch at run time in a browser, under node_modules. */
const PEER_FILES = [
  ...['ort.wasm.min.mjs', 'ort.webgl.min.mjs', 'ort-wasm-simd-threaded.mjs', 'ort-wasm-simd-threaded.wasm'].map(
    (name) => `onnxruntime-web/dist/${name}`,
  ),
  ...['simd', 'threaded-simd'].map((kind) => `@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm-${kind}.wasm`),
  ...WEBGPU_PEER_FILES,
];

/** @type {(name: Parameters<typeof exportedModel>[0], exporter?: string) => Promise<void>} */
async function copyModel(name, exporter) {
  const model = join(await exportedModel(name, exporter), 'model.onnx');
  cpSync(model, join(benchFolder, `${name}.onnx`), { dereference: true });
}

/** Linked directly, because `em++` would first spend minutes on system libraries that this module does not use. */
async function buildPeakFlops() {
  const env = await wasmEnvironment();
  const object = join(benchFolder, 'peak-flops.o');
  for (const [binary, flag] of Object.entries({ simd: '-msimd128', relaxed: '-mrelaxed-simd' })) {
    run('em++', ['-c', '-O3', '-msimd128', flag, '-ffp-contract=off', 'bench/peak-flops.cpp', '-o', object], { env });
    run('wasm-ld', ['--no-entry', object, '-o', join(benchFolder, `peak-flops-${binary}.wasm`)], { env });
  }
}

/**
 * How to make each thing that a suite `needs`.
 * @type {Record<string, () => Promise<void>>}
 */
const MAKERS = {
  'resnet18.onnx': () => copyModel('resnet18', 'static'),
  'mobilenet_v2.onnx': () => copyModel('mobilenet_v2', 'static'),
  'minilm.onnx': () => copyModel('minilm'),
  'peak-flops': buildPeakFlops,
  ...webgpuMakers(benchFolder),
};

/** @param {string[]} files The suites' modules. They share their chunks with the page, and so its copy of each peer. */
async function buildPage(files) {
  const { build } = await import('esbuild');
  await build({
    absWorkingDir: join(root, 'bench'),
    entryPoints: [...new Set(['page.js', ...files])],
    outdir: benchFolder,
    external: ['tensorweft'],
    bundle: true,
    splitting: true,
    format: 'esm',
  });
  cpSync(join(root, 'bench', 'index.html'), join(benchFolder, 'index.html'));
  for (const folder of ['dist/browser', 'dist/wasm'])
    cpSync(join(root, folder), join(benchFolder, folder), { recursive: true });
  for (const file of PEER_FILES) cpSync(join(root, 'node_modules', file), join(benchFolder, 'peers', basename(file)));
}

/** @param {string[]} names */
export async function prepareBenchFolder(names) {
  rmSync(benchFolder, { recursive: true, force: true });
  mkdirSync(benchFolder, { recursive: true });
  const suites = names.map((name) => SUITES[name]);
  for (const need of new Set(suites.flatMap(({ needs = [] }) => needs))) await MAKERS[need]();
  const inBrowsers = suites.filter(({ hosts }) => hosts.some((host) => host !== 'node'));
  if (inBrowsers.length > 0) await buildPage(inBrowsers.map(({ file }) => file));
}
