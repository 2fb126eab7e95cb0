// Large npm packages that only benchmarks need. They are installed on demand, outside the checkout.
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { cache, run } from './shell.js';

/**
 * The folder in whose node_modules the packages are installed.
 * @param {string} name
 * @param {string} version That of every package.
 * @param {string[]} packages
 */
export function npmFolder(name, version, packages = [name]) {
  const folder = join(cache, `${name}-${version}`);
  if (!existsSync(folder)) {
    const options = ['--prefix', `${folder}.partial`, '--ignore-scripts', '--no-audit', '--no-fund'];
    run('npm', ['install', ...options, ...packages.map((each) => `${each}@${version}`)]);
    renameSync(`${folder}.partial`, folder);
  }
  return folder;
}
