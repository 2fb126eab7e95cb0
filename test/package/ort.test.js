// The recipes of docs/onnx-runtime.md, on a small package that depends on ONNX Runtime as transformers.js does.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openPage } from '../../scripts/lib/browser.js';
import { npmProgram, root } from '../../scripts/lib/shell.js';
import { useConsumer } from '../support/consumer.js';
import { buildModel } from '../support/onnx-builder.js';

const MODEL = buildModel({ inputs: { x: ['float32', 2] }, nodes: [['Neg', 'x', 'y']], outputs: ['y'] });
const NEGATE = `async function negate({ InferenceSession, Tensor: Own }) {
  const session = await InferenceSession.create(Uint8Array.of(${MODEL}));
  const { y } = await session.run({ x: new Tensor('float32', [1, 2]) });
  return [y instanceof Own, ...y.data];
}`;
const NEGATED = [true, -1, -2];

/** It imports onnxruntime-common without depending on it, and has a CommonJS module that requires a subpath. */
const DEPENDENT = {
  'package.json': JSON.stringify({
    name: 'dependent',
    version: '1.0.0',
    type: 'module',
    dependencies: { 'onnxruntime-node': '1.30.0', 'onnxruntime-web': '1.31.1' },
  }),
  'required.cjs': "module.exports = require('onnxruntime-web/wasm');",
  'index.js': `import { Tensor } from 'onnxruntime-common';
    import whole from 'onnxruntime-web';
    import * as webgpu from 'onnxruntime-web/webgpu';
    import required from './required.cjs';
    export ${NEGATE}
    globalThis.outcome = Promise.all([whole, webgpu, required].map(negate));`,
};

const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

const { folder, run } = useConsumer(({ folder, run }) => {
  const pack = (source) =>
    `file:${join(folder, run('npm', ['pack', '--ignore-scripts', '--pack-destination', folder], { cwd: source }).trim())}`;
  mkdirSync(join(folder, 'dependent'));
  for (const [name, text] of Object.entries(DEPENDENT)) writeFileSync(join(folder, 'dependent', name), text);
  const alias = pack(join(root, 'packages', 'tensorweft-ort'));
  const common = pack(join(root, 'node_modules', 'onnxruntime-common'));
  const manifest = {
    type: 'module',
    dependencies: { dependent: pack(join(folder, 'dependent')), tensorweft: pack(root), 'tensorweft-ort': alias },
    // The third only spares the test a download.
    overrides: { 'onnxruntime-node': alias, 'onnxruntime-web': alias, 'onnxruntime-common': common },
  };
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
  run('npm', ['install', '--offline', '--no-audit']);
});

test("the alias package has this version, ONNX Runtime Web's subpaths, and nothing for publint to complain of", () => {
  const installed = join(folder, 'node_modules', 'tensorweft-ort');
  const [{ version }, alias] = [manifestOf(root), manifestOf(installed)];
  expect([alias.version, alias.dependencies.tensorweft]).toEqual([version, version]);
  const subpaths = Object.keys(manifestOf(join(root, 'node_modules', 'onnxruntime-web')).exports);
  expect(Object.keys(alias.exports)).toEqual(expect.arrayContaining(subpaths.filter((path) => !/ort-wasm/.test(path))));
  expect(run(npmProgram('publint'), [installed, '--strict', '--level=warning', '--pack=false'])).toMatch('All good');
});

test('an npm override works in Node.js', () => {
  const source = `import node from 'onnxruntime-node'; import { negate } from 'dependent';
    console.log(JSON.stringify([await negate(node), ...(await outcome)]));`;
  expect(JSON.parse(run(process.execPath, ['--input-type=module', '--eval', source]))).toEqual(Array(4).fill(NEGATED));
});

test("its types can be used as onnxruntime-common's", () => {
  const source = `import type * as common from 'onnxruntime-common'; import * as ort from 'onnxruntime-web/webgpu';
    export const same: Pick<typeof common, 'env' | 'InferenceSession' | 'Tensor'> = ort;`;
  const files = ['same.mts', 'same.cts'];
  for (const name of files) writeFileSync(join(folder, name), source);
  const compilerOptions = { module: 'node16', target: 'es2022', strict: true, noEmit: true, types: [] };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, files }));
  expect(run(npmProgram('tsc'), ['--listFiles'])).toMatch('node_modules/tensorweft/dist/types/ort/index.d.ts');
});

describe('an alias works', () => {
  const resolve = { alias: { 'onnxruntime-web': 'tensorweft-ort' } };
  let opened;
  beforeAll(async () => {
    // Without the override's copy, a bundle can be made only through the alias.
    rmSync(join(folder, 'node_modules', 'onnxruntime-web'), { recursive: true });
    writeFileSync(join(folder, 'main.js'), "import 'dependent';");
    opened = await openPage({ files: { '/app/': folder } });
  });
  afterAll(() => opened.close());
  async function outcomeAt(path) {
    await opened.page.goto(new URL(`/app/${path}`, opened.page.url()).href);
    return JSON.parse(await opened.page.evaluate('outcome.then(JSON.stringify)'));
  }

  test('in Vite', async () => {
    writeFileSync(join(folder, 'vite.config.js'), `export default ${JSON.stringify({ resolve })};`);
    run(npmProgram('vite'), ['build', '--base', './']);
    expect(await outcomeAt('dist/index.html')).toEqual(Array(3).fill(NEGATED));
  });

  test('in webpack', async () => {
    const config = { mode: 'none', entry: './main.js', output: { path: join(folder, 'packed') }, resolve };
    const source = `require(${JSON.stringify(join(root, 'node_modules', 'webpack'))})(${JSON.stringify(config)},
      (error, stats) => console.log(JSON.stringify(error ?? stats.toJson().errors)))`;
    expect(JSON.parse(run(process.execPath, ['--eval', source]))).toEqual([]);
    writeFileSync(join(folder, 'packed.html'), '<!doctype html><script src="packed/main.js"></script>');
    expect(await outcomeAt('packed.html')).toEqual(Array(3).fill(NEGATED));
  });
});
