// Finds or installs each tool that the project needs. Every pinned version is here.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { condaEnvironment } from './conda.js';
import { cache, npmProgram, root, run, which, withPath } from './shell.js';

// The build uses -Werror, so another compiler release could fail it with a new warning.
const CLANG = '21.1.8';
export const PYTHON = 'python=3.12.15';
const RECENT_NODE = '24.16.0';

export function installNpmPackages() {
  const installed = join(root, 'node_modules', '.package-lock.json');
  const wanted = join(root, 'package-lock.json');
  if (!existsSync(installed) || statSync(installed).mtimeMs < statSync(wanted).mtimeMs) {
    run('npm', ['ci', '--include=dev', '--ignore-scripts']);
  }
}

/** CMake, Ninja, the compiler cache and Highway's headers, which both the wasm and the native builds use. */
export const buildTools = () =>
  condaEnvironment('build-tools', ['cmake=4.4.4', 'ninja=1.13.2', 'ccache=4.14', 'libhwy=1.4.0']);

/** Clones share one compiler cache, so its keys leave out the checkout's path. */
export const compilerCache = {
  CCACHE_DIR: join(cache, 'ccache'),
  CCACHE_BASEDIR: root,
  CCACHE_NOHASHDIR: '1',
  // What ccache needs in order to cache the users of a precompiled header.
  CCACHE_SLOPPINESS: 'pch_defines,time_macros,include_file_mtime,include_file_ctime',
};

/** Environment variables under which `emcmake`, `cmake` and `ninja` run. */
export async function wasmEnvironment() {
  const packages = ['emscripten=4.0.9', `clang=${CLANG}`, `nodejs=${RECENT_NODE}`];
  const emscripten = await condaEnvironment('emscripten', packages);
  return {
    ...withPath(join(await buildTools(), 'bin'), join(emscripten, 'bin')),
    ...compilerCache,
    // conda-forge pairs this Emscripten with a Binaryen too old for an optimised link.
    EM_BINARYEN_ROOT: await condaEnvironment('binaryen', ['binaryen=121']),
    EM_CACHE: join(emscripten, 'system-libraries'),
    EIGEN_INCLUDE_DIR: join(await condaEnvironment('eigen', ['eigen=5.0.1']), 'include', 'eigen3'),
  };
}

/** Clang with its sanitizers and linters, GoogleTest and, on Linux, Mesa's software OpenGL ES. */
export function nativeTools() {
  const clang = ['clangxx', 'compiler-rt', 'clang-tools'].map((name) => `${name}=${CLANG}`);
  const mesa = process.platform === 'linux' ? ['mesalib=26.2.3', 'libegl-devel=1.7.0', 'libgles-devel=1.7.0'] : [];
  return condaEnvironment('native', [...clang, 'gtest=1.18.0', ...mesa]);
}

export const hasRelaxedSimd = Number.parseInt(process.versions.node, 10) >= 22;

/** A Node.js that runs relaxed SIMD. */
export async function recentNode() {
  if (hasRelaxedSimd) return process.execPath;
  return join(await condaEnvironment('node', [`nodejs=${RECENT_NODE}`]), 'bin', 'node');
}

/** The oldest Node.js that the package supports. */
export async function oldestNode() {
  if (process.versions.node.startsWith('20.')) return process.execPath;
  return join(await condaEnvironment('oldest-node', ['nodejs=20.20.2']), 'bin', 'node');
}

const PYTORCH = ['pytorch-cpu=2.10.0', 'torchvision=0.25.0', 'transformers=5.17.0'];
const ARRAYS = ['numpy=2.5.4', 'scipy=1.18.1', 'safetensors=0.8.0'];

/** Python with PyTorch and the other libraries that tests and benchmarks compare against. */
export async function pytorch() {
  const packages = [PYTHON, ...PYTORCH, ...ARRAYS, 'onnx=1.21.0', 'onnxscript=0.5.6'];
  return join(await condaEnvironment('pytorch', packages), 'bin', 'python');
}

/** Python with LiteRT's converter for PyTorch models. */
export async function liteRtPython() {
  const liteRt = ['litert-torch==0.10.0', 'litert-converter==0.5.0', 'ai-edge-litert==2.3.0', 'torchao==0.18.0'];
  // The converter cannot read the GELU that JAX 0.12 writes.
  const jax = ['jax==0.10.0', 'jaxlib==0.10.0', 'ml_dtypes==0.7.0', 'opt_einsum==3.4.0', 'absl-py==2.5.1'];
  const graphs = ['ai-edge-quantizer==0.10.0', 'xdsl==0.28.0', 'flatbuffers==26.12.11', 'protobuf==7.37.1'];
  const helpers = ['immutabledict==4.2.1', 'ordered-set==4.1.0', 'multipledispatch==1.0.0', 'tabulate==0.10.0'];
  const wheels = [...liteRt, ...jax, ...graphs, ...helpers, 'lark==1.3.1', 'backports.strenum==1.2.8'];
  return join(await condaEnvironment('litert', [PYTHON, 'pip', ...PYTORCH, ...ARRAYS], wheels), 'bin', 'python');
}

/**
 * Python with the newest ONNX, for its conformance suite. conda-forge is some releases behind, so it comes from pip.
 */
export async function onnxPython() {
  const wheels = ['onnx==1.24.0', 'numpy==2.4.6', 'ml_dtypes==0.7.0', 'protobuf==7.37.1', 'typing_extensions==4.15.0'];
  return join(await condaEnvironment('onnx', [PYTHON, 'pip'], wheels), 'bin', 'python');
}

/** Python with ONNX Runtime, for its quantisers and its optimiser. */
export async function onnxRuntimePython() {
  const runtime = ['onnxruntime==1.32.0', 'flatbuffers==25.12.19', 'packaging==25.0', 'sympy==1.14.0', 'mpmath==1.3.0'];
  const format = ['onnx==1.24.0', 'onnx-ir==1.2.0', 'numpy==2.4.6', 'ml_dtypes==0.7.0', 'protobuf==7.37.1'];
  const wheels = [...runtime, ...format, 'typing_extensions==4.15.0'];
  return join(await condaEnvironment('onnxruntime', [PYTHON, 'pip'], wheels), 'bin', 'python');
}

/** The test data of an older ONNX, for its models from PyTorch at opset 6. The newest no longer ships them. */
export async function oldOnnxTestData() {
  const environment = await condaEnvironment('old-onnx', [PYTHON, 'pip'], ['onnx==1.21.0']);
  return join(environment, 'lib', 'python3.12', 'site-packages', 'onnx', 'backend', 'test', 'data');
}

/** Python with llama.cpp's `gguf` package, which writes the GGUF fixtures and decodes their blocks. */
export async function ggufPython() {
  const wheels = ['gguf==0.19.0', 'numpy==2.4.6', 'pyyaml==6.0.3'];
  return join(await condaEnvironment('gguf', [PYTHON, 'pip'], wheels), 'bin', 'python');
}

/**
 * The path of one of llama.cpp's programs.
 * @param {string} program
 */
export async function llamaCpp(program) {
  return join(await condaEnvironment('llama-cpp', ['llama.cpp=9222=cpu*']), 'bin', program);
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
  return found ?? join(await condaEnvironment('valkey', ['valkey-server=9.1.0']), 'bin', 'valkey-server');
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
