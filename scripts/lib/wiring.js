// How esbuild finds the parts of the package that are generated, or that differ between platforms and entries.
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fail, root } from './shell.js';
import { wasmFolder } from './wasm.js';

export const sources = join(root, 'js');

const { name, version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
/** Where the first copy of the core to run in a realm leaves its modules, for all the entries to use. */
const REALM_SLOT = `globalThis[Symbol.for('${name}@${version}')]`;

/**
 * Emscripten's JavaScript for these binaries, which must be the same for all of them.
 * @param {string[]} binaries
 */
function sharedGlue(binaries) {
  // The loader fetches the binary, so the glue's own search for it must not attract bundlers.
  const texts = binaries.map((binary) =>
    readFileSync(join(wasmFolder, `${binary}.js`), 'utf8')
      .replace(`new URL("${binary}.wasm",import.meta.url).href`, '""')
      .replace(`"${binary}.wasm"`, '""')
      .replace('import.meta.url', '""'),
  );
  if (new Set(texts).size > 1) fail(`The glue code of ${binaries.join(' and ')} differs, so they cannot share it.`);
  return texts[0] ?? 'export default null;';
}

/**
 * The unthreaded SIMD binary as a module, or whichever binary a development build has.
 * @param {string[]} binaries
 */
export function embeddedModule(binaries) {
  const binary = binaries.includes('simd') ? 'simd' : binaries[0];
  return `export default '${readFileSync(join(wasmFolder, `${binary}.wasm`), 'base64')}';\n`;
}

/**
 * Resolves the imports that start with #.
 * @param {string[]} binaries
 * @param {string} platform A file of js/platform.
 * @returns {import('esbuild').Plugin}
 */
export const generatedImports = (binaries, platform) => ({
  name: 'generated imports',
  setup(build) {
    build.onResolve({ filter: /^#platform$/ }, () => ({ path: join(sources, 'platform', `${platform}.ts`) }));
    build.onResolve({ filter: /^#embedded$/ }, ({ path }) =>
      platform === 'inline' ? { path, namespace: 'embedded' } : { path: './embedded.js', external: true },
    );
    build.onResolve({ filter: /^#glue\// }, ({ path }) => ({ path, namespace: 'glue' }));
    // A development build has fewer binaries, and must not send a user's bundler looking for the others.
    build.onLoad({ filter: /platform\/browser\.ts$/ }, ({ path }) => ({
      loader: 'ts',
      contents: readFileSync(path, 'utf8').replace(/[\w-]+(?=\.wasm')/g, (binary) =>
        binaries.includes(binary) ? binary : binaries[0],
      ),
    }));
    build.onLoad({ filter: /./, namespace: 'embedded' }, () => ({ contents: embeddedModule(binaries) }));
    build.onLoad({ filter: /./, namespace: 'glue' }, ({ path }) => ({
      contents: sharedGlue(binaries.filter((binary) => binary.endsWith('threads') === path.endsWith('threads'))),
    }));
  },
});

/**
 * Makes an add-on entry take the core's modules from the realm, and not bundle copies with state of their own.
 * @param {string[]} ownFolders The folders of js/ that are not the core's.
 * @param {Set<string>} borrowed Receives the path within js/ of each module taken.
 * @returns {import('esbuild').Plugin}
 */
export const coreFromRealm = (ownFolders, borrowed) => ({
  name: 'core from realm',
  setup(build) {
    build.onResolve({ filter: /^\.\.\// }, ({ path, resolveDir }) => {
      const module = relative(sources, join(resolveDir, path));
      if (['..', ...ownFolders].includes(module.split('/')[0])) return undefined;
      borrowed.add(module);
      return { path: module, namespace: 'realm' };
    });
    build.onLoad({ filter: /./, namespace: 'realm' }, ({ path }) => ({
      contents: `module.exports = ${REALM_SLOT}['${path}'];`,
    }));
  },
});

/**
 * The source of a core entry. It offers its modules to the realm, and exports those of whichever copy came first.
 * @param {string[]} exported The names that js/index.ts exports.
 * @param {Set<string>} borrowed
 */
export function coreEntry(exported, borrowed) {
  const modules = [...new Set(['index.js', 'runtime/init.js', ...[...borrowed].sort()])];
  const names = exported.filter((name) => name !== 'init');
  return [
    ...modules.map((path, index) => `import * as module${index} from './${path}';`),
    "import * as platform from '#platform';",
    `const core = (${REALM_SLOT} ??= { ${modules.map((path, index) => `'${path}': module${index}`)} });`,
    `const { ${names.map((name) => `${name}: $${name}`)} } = core['index.js'];`,
    `export { ${names.map((name) => `$${name} as ${name}`)} };`,
    "export const init = (options) => core['runtime/init.js'].initOn(platform, options);",
  ].join('\n');
}
