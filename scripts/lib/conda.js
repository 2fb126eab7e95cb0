import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cache, fail, run, stage, which } from './shell.js';

const MICROMAMBA_RELEASE = 'https://github.com/mamba-org/micromamba-releases/releases/download/2.3.2-0';

/** @type {Record<string, string>} */
const CONDA_PLATFORMS = {
  'linux-x64': 'linux-64',
  'linux-arm64': 'linux-aarch64',
  'darwin-x64': 'osx-64',
  'darwin-arm64': 'osx-arm64',
};

async function findInstaller() {
  const downloaded = join(cache, 'micromamba');
  const found = which('micromamba', 'mamba', 'conda') ?? (existsSync(downloaded) ? downloaded : undefined);
  if (found) return found;

  const platform = CONDA_PLATFORMS[`${process.platform}-${process.arch}`];
  if (!platform) fail('Building needs Linux or macOS; on Windows, use WSL.');
  const response = await fetch(`${MICROMAMBA_RELEASE}/micromamba-${platform}`).catch(() => undefined);
  if (!response?.ok)
    fail('Install micromamba, mamba or conda and run this again: it is needed to fetch the toolchain.');
  writeFileSync(downloaded, new Uint8Array(await response.arrayBuffer()), { mode: 0o755 });
  return downloaded;
}

/**
 * The folder of a cached conda-forge environment, installed on first use.
 * @param {string} name
 * @param {string[]} packages
 * @param {string[]} [wheels] What pip adds to it. Nothing that they depend on is installed unless it is listed too.
 */
export async function condaEnvironment(name, packages, wheels = []) {
  const all = [...packages, ...wheels];
  const pins = createHash('sha256').update(all.join(' ')).digest('hex').slice(0, 8);
  const prefix = join(cache, `${name}-${pins}`);
  // Written last, so that an interrupted install starts afresh.
  const stamp = join(prefix, '.complete');
  if (!existsSync(stamp)) {
    console.log(`Installing ${all.join(', ')} into ${prefix}`);
    mkdirSync(cache, { recursive: true });
    rmSync(prefix, { recursive: true, force: true });
    const source = ['--override-channels', '--channel', 'conda-forge'];
    await stage(`Installing ${name}`, async () => {
      run(await findInstaller(), ['create', '--yes', '--quiet', '--prefix', prefix, ...source, ...packages]);
      const python = join(prefix, 'bin', 'python');
      if (wheels.length > 0) run(python, ['-I', '-m', 'pip', 'install', '--no-deps', ...wheels]);
    });
    writeFileSync(stamp, '');
  }
  return prefix;
}
