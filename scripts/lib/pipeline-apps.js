// Installs the project in test/pipelines twice, outside the checkout: as it is, and with Tensorweft as an npm override.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cache, npmProgram, root } from './shell.js';

/** @typedef {'Tensorweft' | 'ONNX Runtime'} Runtime */

const DEPENDENCIES = { '@huggingface/transformers': '4.3.2', '@ricky0123/vad-web': '0.0.31', 'kokoro-js': '1.2.1' };
/** vad-web takes any ONNX Runtime, so this pins its copy. */
const VAD_RUNTIME = { 'onnxruntime-web': '1.31.1' };

/** @param {string | Uint8Array} content */
const digest = (content) => createHash('sha256').update(content).digest('hex').slice(0, 8);

/** @type {(folder: string, command: string, args: string[]) => string} */
function runIn(folder, command, args) {
  // A user's shell has none of the settings that npm and Jest give this process.
  const kept = Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_OPTIONS|NODE_ENV|JEST)/.test(name));
  return execFileSync(command, args, { cwd: folder, env: Object.fromEntries(kept), encoding: 'utf8', stdio: 'pipe' });
}

/**
 * Packs a package into an app, under a name that changes with its contents, so that npm installs it afresh.
 * @type {(source: string, app: string) => string}
 */
function pack(source, app) {
  const packed = runIn(source, 'npm', ['pack', '--ignore-scripts', '--pack-destination', app]).trim();
  const name = `${digest(readFileSync(join(app, packed)))}-${packed}`;
  renameSync(join(app, packed), join(app, name));
  return `file:${join(app, name)}`;
}

/** @param {string} app */
function withTensorweft(app) {
  for (const name of readdirSync(app)) if (name.endsWith('.tgz')) rmSync(join(app, name));
  const alias = pack(join(root, 'packages', 'tensorweft-ort'), app);
  return {
    dependencies: { ...DEPENDENCIES, tensorweft: pack(root, app) },
    overrides: { 'onnxruntime-node': alias, 'onnxruntime-web': alias },
  };
}

/**
 * The folder of the app on one runtime, installed and up to date.
 * @param {Runtime} runtime
 */
export function installApp(runtime) {
  const isOurs = runtime === 'Tensorweft';
  const app = join(cache, 'pipelines', isOurs ? `tensorweft-${digest(root)}` : 'onnxruntime');
  mkdirSync(app, { recursive: true });
  const packages = isOurs ? withTensorweft(app) : { dependencies: { ...DEPENDENCIES, ...VAD_RUNTIME } };
  const manifest = JSON.stringify({ private: true, type: 'module', ...packages }, null, 2);
  // Written last, so that an interrupted install is done again.
  const stamp = join(app, 'installed.json');
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== manifest) {
    writeFileSync(join(app, 'package.json'), manifest);
    runIn(app, 'npm', ['install', '--ignore-scripts', '--no-audit', '--prefer-offline']);
    writeFileSync(stamp, manifest);
  }
  cpSync(join(root, 'test', 'pipelines'), app, { recursive: true });
  return app;
}

/**
 * Bundles an app's page into its dist/, with Vite and no configuration.
 * @param {string} app
 */
export function bundleApp(app) {
  runIn(app, npmProgram('vite'), ['build', '--base', './']);
}
