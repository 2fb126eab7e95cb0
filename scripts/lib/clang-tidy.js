// Runs clang-tidy on the units that the builds compile, so that a layer's headers are parsed once.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { nativeFolder } from './native.js';
import { output, root, run } from './shell.js';
import { wasmEnvironment } from './toolchain.js';
import { wasmFolder } from './wasm.js';

/** These checks look only at a unit's main file, so they also run on each source that has something for them. */
const MAIN_FILE_CHECKS = '--checks=-*,misc-unused-using-decls,readability-redundant-preprocessor';
const USING_OR_CONDITIONAL = /^\s*(using [\w:]+;|#if)/m;
const WASM_ONLY = /^(bindings|cpp\/backend\/webgpu)\//;

/**
 * The files that a build compiles.
 * @param {string} folder
 * @returns {string[]}
 */
function unitsOf(folder) {
  /** @type {{ file: string }[]} */
  const commands = JSON.parse(readFileSync(join(folder, 'compile_commands.json'), 'utf8'));
  return [...new Set(commands.map(({ file }) => file))].filter((file) => !file.includes('cmake_pch'));
}

/**
 * Both builds must have been configured.
 * @param {string[]} sources All the C++ files.
 * @param {NodeJS.ProcessEnv} env The environment of the native tools.
 */
export async function runClangTidy(sources, env) {
  // The units include the embedded shaders, and the kernels' precompiled header.
  run('ninja', ['-C', nativeFolder, 'shaders', 'CMakeFiles/native_tests.dir/cmake_pch.hxx.pch'], { env });
  const native = ['-p', `"${nativeFolder}"`];
  // The bindings and the WebGPU back end compile only for wasm, so they take Emscripten's own flags.
  const emscriptenFlags = output('em++', ['--cflags', '-fwasm-exceptions'], await wasmEnvironment());
  const generated = `-I"${join(nativeFolder, 'generated')}"`;
  const wasm = ['--', '--no-default-config', '-std=c++20', '-I.', '-Icpp', generated, emscriptenFlags.trim()];

  const nativeUnits = unitsOf(nativeFolder);
  const wasmUnits = unitsOf(wasmFolder).filter((file) => /cold\.dir.*unity_(bindings|webgpu)/.test(file));
  const ownMainFile = sources.filter(
    (file) =>
      file.endsWith('.cpp') &&
      !nativeUnits.includes(join(root, file)) &&
      USING_OR_CONDITIONAL.test(readFileSync(join(root, file), 'utf8')),
  );
  const jobs = [
    ...wasmUnits.map((file) => [`"${file}"`, ...wasm]),
    ...nativeUnits.map((file) => [`"${file}"`, ...native]),
    ...ownMainFile.map((file) => [MAIN_FILE_CHECKS, file, ...(WASM_ONLY.test(file) ? wasm : native)]),
  ];
  run('xargs', ['-P', `${availableParallelism()}`, '-L', '1', 'clang-tidy', '--quiet'], {
    env,
    input: jobs.map((job) => job.join(' ')).join('\n'),
    stdio: ['pipe', 'inherit', 'inherit'],
  });
}
