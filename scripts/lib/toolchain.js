// Finds or installs each tool that the project needs. Every pinned version is here.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { condaEnvironment } from './conda.js';
import { cache, npmProgram, output, root, run, which, withPath } from './shell.js';

const EMSCRIPTEN = '4.0.9';

export function installNpmPackages() {
  const installed = join(root, 'node_modules', '.package-lock.json');
  const wanted = join(root, 'package-lock.json');
  if (!existsSync(installed) || statSync(installed).mtimeMs < statSync(wanted).mtimeMs) {
    run('npm', ['ci', '--include=dev', '--ignore-scripts']);
  }
}

/** CMake, Ninja and Highway's headers, which both the wasm and the native builds use. */
export const buildTools = () => condaEnvironment('build-tools', ['cmake=4', 'ninja=1', 'libhwy=1.4.0']);

/** Whether the Emscripten on the PATH is the pinned release or a later one of its major version. */
function hasSuitableEmscripten() {
  const version = /\d+\.\d+\.\d+/.exec(output('emcc', ['--version']))?.[0];
  return version?.startsWith('4.') && version.localeCompare(EMSCRIPTEN, 'en', { numeric: true }) >= 0;
}

/** Environment variables under which `emcmake`, `cmake` and `ninja` run. */
export async function wasmEnvironment() {
  const tools = join(await buildTools(), 'bin');
  if (hasSuitableEmscripten()) return withPath(tools);
  const emscripten = await condaEnvironment('emscripten', [`emscripten=${EMSCRIPTEN}`, 'nodejs=24']);
  return {
    ...withPath(tools, join(emscripten, 'bin')),
    // conda-forge pairs this Emscripten with a Binaryen too old for an optimised link.
    EM_BINARYEN_ROOT: await condaEnvironment('binaryen', ['binaryen=121']),
    EM_CACHE: join(cache, `emscripten-libraries-${EMSCRIPTEN}`),
  };
}

/** Clang with its sanitizers and linters, GoogleTest and, on Linux, Mesa's software OpenGL ES. */
export function nativeTools() {
  const mesa = process.platform === 'linux' ? ['mesalib=26', 'libegl-devel', 'libgles-devel'] : [];
  return condaEnvironment('native', ['clangxx=21', 'compiler-rt=21', 'clang-tools=21', 'gtest=1', ...mesa]);
}

export const hasRelaxedSimd = Number.parseInt(process.versions.node, 10) >= 22;

/** A Node.js that runs relaxed SIMD. */
export async function recentNode() {
  if (hasRelaxedSimd) return process.execPath;
  return join(await condaEnvironment('node', ['nodejs=24']), 'bin', 'node');
}

/** The oldest Node.js that the package supports. */
export async function oldestNode() {
  if (process.versions.node.startsWith('20.')) return process.execPath;
  return join(await condaEnvironment('oldest-node', ['nodejs=20']), 'bin', 'node');
}

/** Python with PyTorch and the other libraries that tests and benchmarks compare against. */
export async function pytorch() {
  const models = ['pytorch-cpu=2.10', 'torchvision', 'transformers'];
  const formats = ['numpy', 'scipy', 'safetensors', 'onnx=1.21', 'onnxscript'];
  return join(await condaEnvironment('pytorch', ['python=3.12', ...models, ...formats]), 'bin', 'python');
}

/** Environment variables under which `ruff` runs. */
export const pythonLinter = async () => withPath(join(await condaEnvironment('ruff', ['ruff=0.16.9']), 'bin'));

/**
 * The path that `find` gives, after installing a Debian package if it gives none and this is root on Debian.
 * @param {() => string | undefined} find
 * @param {string} name
 */
function findOrInstall(find, name) {
  if (!find() && process.getuid?.() === 0 && existsSync('/etc/debian_version')) {
    run('apt-get', ['update', '-qq']);
    run('apt-get', ['install', '-qq', '--yes', name]);
  }
  return find();
}

/** The path of a Firefox: `$FIREFOX`, one on the PATH, the distribution's package, or conda-forge's. */
export async function firefox() {
  const found = findOrInstall(() => process.env.FIREFOX ?? which('firefox', 'firefox-esr'), 'firefox-esr');
  return found ?? join(await condaEnvironment('firefox', ['firefox']), 'bin', 'firefox');
}

/** The path of a Valkey or Redis server: one on the PATH, or conda-forge's. */
export async function valkey() {
  const found = which('valkey-server', 'redis-server');
  return found ?? join(await condaEnvironment('valkey', ['valkey-server=9']), 'bin', 'valkey-server');
}

/** The path of a Chromium: `$CHROMIUM`, one on the PATH, the distribution's package, or Playwright's build. */
export async function chromium() {
  const find = () => process.env.CHROMIUM ?? which('chromium', 'google-chrome', 'chromium-browser');
  const found = findOrInstall(find, 'chromium');
  if (found) return found;
  const bundled = (await import('playwright-core')).chromium.executablePath();
  if (!existsSync(bundled)) run(npmProgram('playwright-core'), ['install', 'chromium']);
  return bundled;
}
