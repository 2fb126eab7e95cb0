// Checks formatting, layers, lints and types, the quickest first. With --format, rewrites the formatting instead.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runClangTidy } from './lib/clang-tidy.js';
import { layerViolations } from './lib/layers.js';
import { configureNative } from './lib/native.js';
import { buildPackage } from './lib/package.js';
import { fail, npmProgram, root, run, stage } from './lib/shell.js';
import { installNpmPackages, pythonLinter } from './lib/toolchain.js';

/** @param {string} folder */
const cppFilesIn = (folder) =>
  readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(cpp|h)$/.test(name))
    .map((name) => join(folder, name));

const library = ['cpp', 'bindings'].flatMap(cppFilesIn);
const sources = [...library, ...cppFilesIn('test/native')];

installNpmPackages();
const env = await configureNative();
const ruffEnv = await pythonLinter();
/** @param {...string} args */
const ruff = (...args) => run('ruff', [...args, 'test/oracle'], { env: ruffEnv });

if (process.argv.includes('--format')) {
  run('clang-format', ['-i', ...sources], { env });
  run(npmProgram('biome'), ['check', '--write']);
  ruff('check', '--fix');
  ruff('format');
} else {
  await stage('Formatting, Biome, Ruff and layers', () => {
    run('clang-format', ['--dry-run', '--Werror', ...sources], { env });
    run(npmProgram('biome'), ['ci', '--error-on-warnings']);
    ruff('check');
    ruff('format', '--check');
    const texts = Object.fromEntries(library.map((file) => [file, readFileSync(join(root, file), 'utf8')]));
    const violations = layerViolations(texts);
    if (violations.length > 0) fail(violations.join('\n'));
  });
  // Building checks the types of js/. The scripts and examples are then checked against what it declares.
  await stage('Building the package', () => buildPackage());
  await stage('Type checking', () => run(npmProgram('tsc'), ['--project', 'tsconfig.scripts.json']));
  await stage('clang-tidy', () => runClangTidy(sources, env));
}
