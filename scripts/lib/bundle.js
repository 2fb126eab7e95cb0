// Turns js/ and the wasm binaries into dist/.
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail, npmProgram, root, run } from './shell.js';
import { wasmFolder } from './wasm.js';

const dist = join(root, 'dist');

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
 * @param {string[]} binaries
 * @param {string} core What the other entries import the core from, so that all share one runtime.
 * @returns {import('esbuild').Plugin}
 */
const wiring = (binaries, core) => ({
  name: 'wiring',
  setup(build) {
    build.onResolve({ filter: /^(\.\.\/)+index\.js$/ }, () => ({ path: core, external: true }));
    build.onResolve({ filter: /^#glue\// }, ({ path }) => ({ path, namespace: 'glue' }));
    build.onResolve({ filter: /^#platform$/ }, () => ({
      path: join(root, 'js', 'platform', `${build.initialOptions.platform}.ts`),
    }));
    build.onLoad({ filter: /./, namespace: 'glue' }, ({ path }) => ({
      contents: sharedGlue(binaries.filter((binary) => binary.endsWith('threads') === path.endsWith('threads'))),
    }));
  },
});

/** @param {string[]} binaries */
export async function bundle(binaries) {
  const { build } = await import('esbuild');
  rmSync(dist, { recursive: true, force: true });
  mkdirSync(join(dist, 'wasm'), { recursive: true });
  for (const binary of binaries) copyFileSync(join(wasmFolder, `${binary}.wasm`), join(dist, 'wasm', `${binary}.wasm`));

  const entryPoints = {
    index: join(root, 'js', 'index.ts'),
    io: join(root, 'js', 'io', 'index.ts'),
    onnx: join(root, 'js', 'onnx', 'index.ts'),
  };
  const common = { entryPoints, bundle: true, target: 'es2022', define: { BUILT_BINARIES: JSON.stringify(binaries) } };
  await build({
    ...common,
    platform: 'browser',
    format: 'esm',
    minifySyntax: true,
    minifyWhitespace: true,
    outdir: join(dist, 'browser'),
    plugins: [wiring(binaries, './index.js')],
  });
  await build({
    ...common,
    platform: 'node',
    format: 'cjs',
    outdir: join(dist, 'node'),
    outExtension: { '.js': '.cjs' },
    plugins: [wiring(binaries, './index.cjs')],
  });
  // `import` goes through to the CommonJS build, so that it shares one runtime with `require`.
  for (const entry of Object.keys(entryPoints))
    writeFileSync(join(dist, 'node', `${entry}.js`), `export * from './${entry}.cjs';\n`);
  run(npmProgram('tsc'), ['--project', root]);
}
