import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from '../../scripts/lib/shell.js';

/** A user's project outside the checkout, with the files of test/package/app and the packed tarball installed. */
export function useConsumer(install = installTarball) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'tensorweft-user-')));
  // A user's shell has none of the settings that npm and Jest give this process.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_OPTIONS|NODE_ENV|JEST)/.test(name)),
  );
  const run = (command, args, options) =>
    execFileSync(command, args, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe', timeout: 150_000, ...options });

  const consumer = {
    folder,
    installed: join(folder, 'node_modules', 'tensorweft'),
    run,
    /** Runs `body(tw)` in a Node.js process of its own, and gives what it returns, through JSON. */
    inNode(body, { node = process.execPath, flags = [] } = {}) {
      const source = `import * as tw from 'tensorweft'; console.log(JSON.stringify(await (${body})(tw)));`;
      return JSON.parse(run(node, [...flags, '--input-type=module', '--eval', source]));
    },
  };
  beforeAll(() => {
    cpSync(join(root, 'test', 'package', 'app'), folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');
    install(consumer);
  });
  afterAll(() => rmSync(folder, { recursive: true }));
  return consumer;
}

function installTarball({ folder, run }) {
  const tarball = run('npm', ['pack', '--ignore-scripts', '--pack-destination', folder], { cwd: root }).trim();
  run('npm', ['install', '--offline', '--no-audit', `./${tarball}`]);
}
