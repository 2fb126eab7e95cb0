// Turns js/ and the wasm binaries into dist/.
import { copyFileSync, cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { npmProgram, root, run } from './shell.js';
import { wasmFolder } from './wasm.js';
import { coreEntry, coreFromRealm, embeddedModule, generatedImports, sources } from './wiring.js';
import { workerSources } from './worker-sources.js';

/** Entries that build on the core, each from a folder of js/. */
export const ADD_ONS = ['io', 'onnx', 'ort'];

/** Jest's jsdom environment hides the global text codecs, which the bundled libraries need. */
const NODE_ADD_ON_BANNER = `'use strict';
require('./index.cjs');
for (const name of ['TextDecoder', 'TextEncoder']) globalThis[name] ??= require('node:util')[name];`;

const dist = join(root, 'dist');

/** @type {(path: string, text: string) => void} */
const write = (path, text) => writeFileSync(join(dist, path), text);

/** @type {Record<string, import('esbuild').BuildOptions>} */
const PLATFORMS = {
  // Names stay, because errors and printed modules show those of classes.
  browser: { platform: 'browser', format: 'esm', minifySyntax: true, minifyWhitespace: true },
  node: { platform: 'node', format: 'cjs' },
};

/** @param {string[]} binaries */
async function writeScripts(binaries) {
  const esbuild = await import('esbuild');
  const workers = await workerSources();
  const constants = Object.entries({ BUILT_BINARIES: binaries, ...workers });
  const define = Object.fromEntries(constants.map(([name, value]) => [name, JSON.stringify(value)]));

  /** @type {(platform: string, file: string, options: import('esbuild').BuildOptions) => Promise<any>} */
  const build = (platform, file, options) =>
    esbuild.build({
      ...(PLATFORMS[platform] ?? PLATFORMS.browser),
      ...options,
      bundle: true,
      target: 'es2022',
      outfile: join(dist, file),
      define: { ...define, ...options.define },
      plugins: [generatedImports(binaries, platform), ...(options.plugins ?? [])],
    });

  const borrowed = new Set();
  for (const name of ADD_ONS) {
    const addOn = {
      entryPoints: [join(sources, name, 'index.ts')],
      plugins: [coreFromRealm([...ADD_ONS, 'platform'], borrowed)],
    };
    await build('browser', `browser/${name}.js`, { ...addOn, banner: { js: "import './index.js';" } });
    await build('node', `node/${name}.cjs`, { ...addOn, banner: { js: NODE_ADD_ON_BANNER } });
  }

  const survey = { entryPoints: [join(sources, 'index.ts')], write: false, metafile: true };
  const [{ exports }] = Object.values((await build('browser', 'survey.js', survey)).metafile.outputs);
  const stdin = { contents: coreEntry(exports, borrowed), resolveDir: sources };
  await Promise.all([
    build('node', 'node/index.cjs', { stdin, banner: { js: "'use strict';" } }),
    build('browser', 'browser/index.js', { stdin }),
    build('inline', 'browser/inline.js', { stdin }),
    build('browser', 'browser/global.js', {
      stdin,
      format: 'iife',
      globalName: 'tw',
      define: { 'import.meta.url': 'scriptUrl' },
      banner: { js: "'use strict'; { const scriptUrl = globalThis.document?.currentScript?.src;" },
      footer: { js: '}' },
    }),
  ]);
  write('browser/embedded.js', embeddedModule(binaries));
  write('browser/worker.js', workers.WORKER_SOURCE);
  // Jest and older Node.js cannot `require` a module, so CommonJS is the build, and `import` goes through to it.
  for (const entry of ['index', ...ADD_ONS]) write(`node/${entry}.js`, `export * from './${entry}.cjs';\n`);
}

/** The types of `tensorweft/ort` are onnxruntime-common's. Like that package's code, they come with this one. */
function writeOrtTypes() {
  const filter = (/** @type {string} */ path) => path.endsWith('cjs') || path.endsWith('.d.ts');
  const common = join(root, 'node_modules', 'onnxruntime-common', 'dist', 'cjs');
  cpSync(common, join(dist, 'types', 'ort', 'common'), { recursive: true, filter });
  const exported = ['type *', '{ env, InferenceSession, Tensor }'];
  write('types/ort/index.d.ts', exported.map((names) => `export ${names} from './common/index.js';\n`).join(''));
}

/** One set of declarations, marked as CommonJS so that both kinds of module can use it, and a stub for each entry. */
function writeTypes() {
  run(npmProgram('tsc'), ['--project', root]);
  writeOrtTypes();
  write('types/package.json', '{ "type": "commonjs" }\n');
  for (const entry of ['index', 'inline', ...ADD_ONS]) {
    const folder = ADD_ONS.includes(entry) ? `${entry}/` : '';
    const stub = `/// <reference lib="esnext.disposable" />\nexport * from '../types/${folder}index.js';\n`;
    write(`browser/${entry}.d.ts`, stub);
    if (entry !== 'inline') for (const extension of ['ts', 'cts']) write(`node/${entry}.d.${extension}`, stub);
  }
}

/** @param {string[]} binaries */
export async function bundle(binaries) {
  rmSync(dist, { recursive: true, force: true });
  mkdirSync(join(dist, 'wasm'), { recursive: true });
  for (const binary of binaries) copyFileSync(join(wasmFolder, `${binary}.wasm`), join(dist, 'wasm', `${binary}.wasm`));
  await writeScripts(binaries);
  writeTypes();
}
