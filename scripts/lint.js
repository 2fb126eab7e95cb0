// Checks formatting, lints and types. With --format, rewrites the formatting instead.
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { configureNative, nativeFolder } from './lib/native.js';
import { buildPackage } from './lib/package.js';
import { npmProgram, output, root, run } from './lib/shell.js';
import { installNpmPackages, pythonLinter, wasmEnvironment } from './lib/toolchain.js';

const sources = ['cpp', 'bindings', 'test/native'].flatMap((folder) =>
  readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(cpp|h)$/.test(name))
    .map((name) => join(folder, name)),
);

installNpmPackages();
const env = await configureNative();

if (process.argv.includes('--format')) {
  run('clang-format', ['-i', ...sources], { env });
  run(npmProgram('biome'), ['check', '--write']);
  for (const args of [['check', '--fix'], ['format']])
    run('ruff', [...args, 'test/oracle'], { env: await pythonLinter() });
} else {
  run('clang-format', ['--dry-run', '--Werror', ...sources], { env });
  run(npmProgram('biome'), ['ci', '--error-on-warnings']);
  for (const args of [['check'], ['format', '--check']])
    run('ruff', [...args, 'test/oracle'], { env: await pythonLinter() });

  // Building checks the types of js/. The scripts and examples are then checked against what it declares.
  await buildPackage();
  run(npmProgram('tsc'), ['--project', 'tsconfig.scripts.json']);

  /**
   * @param {string[]} files
   * @param {string[]} args
   */
  const tidy = (files, args) =>
    run('xargs', ['-P', `${availableParallelism()}`, '-I{}', 'clang-tidy', '--quiet', '{}', ...args], {
      env,
      input: files.filter((file) => file.endsWith('.cpp')).join('\n'),
      stdio: ['pipe', 'inherit', 'inherit'],
    });
  run('ninja', ['-C', nativeFolder, 'shaders'], { env });
  tidy(
    sources.filter((file) => !file.startsWith('bindings')),
    ['-p', nativeFolder],
  );
  // The bindings compile only for wasm, so they take Emscripten's own flags.
  const wasmFlags = output('em++', ['--cflags', '-fwasm-exceptions'], await wasmEnvironment())
    .trim()
    .split(/\s+/);
  tidy(
    sources.filter((file) => file.startsWith('bindings')),
    ['--', '--no-default-config', '-std=c++20', '-I.', '-Icpp', ...wasmFlags],
  );
}
