// LiteRT.js, a peer whose kernels are XNNPACK's, and the models that it runs.
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import { npmFolder } from './npm-folder.js';
import { cache, run } from './shell.js';
import { liteRtPython } from './toolchain.js';

/**
 * LiteRT.js expects a page or a worker, so this gives it a worker's way to load its script.
 * @param {string} path
 */
function importScripts(path) {
  const script = compileFunction(`${readFileSync(path, 'utf8')}\nreturn ModuleFactory;`, ['require', '__dirname']);
  Object.assign(globalThis, { ModuleFactory: script(createRequire(path), dirname(path)) });
}

/**
 * Starts LiteRT.js on one thread, and gives its module.
 * @param {boolean} isRelaxed Whether it may use relaxed SIMD.
 */
export async function liteRt(isRelaxed) {
  const folder = npmFolder('litert', '2.5.3', ['@litertjs/core', '@litertjs/wasm-utils']);
  const core = join(folder, 'node_modules', '@litertjs', 'core');
  Object.assign(globalThis, { self: globalThis, importScripts });
  const module = await import(pathToFileURL(join(core, 'dist', 'index.js')).href);
  await module.loadLiteRt(join(core, 'wasm', `litert_wasm_${isRelaxed ? '' : 'compat_'}internal.js`));
  return module;
}

/**
 * The bytes of one of the benchmarks' models, converted from PyTorch on first use.
 * @param {string} name
 */
export async function liteRtModel(name) {
  const path = join(cache, 'tflite', `${name}.tflite`);
  if (!existsSync(path)) {
    mkdirSync(dirname(path), { recursive: true });
    run(await liteRtPython(), ['-B', '-W', 'ignore', 'test/oracle/litert_models.py', name, `${path}.partial`]);
    renameSync(`${path}.partial`, path);
  }
  return readFileSync(path);
}
