import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { npmProgram } from '../../scripts/lib/shell.js';
import { oldestNode, recentNode } from '../../scripts/lib/toolchain.js';
import { useConsumer } from '../support/consumer.js';
import { buildModel } from '../support/onnx-builder.js';

const { folder, installed, run, inNode } = useConsumer();

test('installing takes no script and no other package, and publint has no complaint', () => {
  const { packages } = JSON.parse(readFileSync(join(folder, 'package-lock.json'), 'utf8'));
  expect(Object.keys(packages)).toEqual(['', 'node_modules/tensorweft']);
  expect(packages['node_modules/tensorweft'].hasInstallScript).toBeUndefined();
  // npm also counts `prepare` as an install script when the package comes from a file, and warns of it.
  expect(JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8')).scripts.prepare).toBeUndefined();
  expect(run(npmProgram('publint'), [installed, '--strict', '--level=warning', '--pack=false'])).toMatch('All good');
});

test("the links in the installed README and docs lead to the package's own files", () => {
  const pages = ['README.md', ...readdirSync(join(installed, 'docs')).map((name) => `docs/${name}`)];
  const targets = pages
    .filter((page) => page.endsWith('.md'))
    .flatMap((page) =>
      Array.from(readFileSync(join(installed, page), 'utf8').matchAll(/\]\((?!https:|#)([\w./-]+)[#)]/g), ([, path]) =>
        join(dirname(page), path),
      ),
    );
  expect(targets).toContain('docs/getting-started.md');
  expect(targets.filter((path) => !existsSync(join(installed, path)))).toEqual([]);
});

describe.each([
  [20, oldestNode],
  [24, recentNode],
])('Node.js %d', (_version, find) => {
  let node;
  beforeAll(async () => {
    node = await find();
  });
  const threaded = { threads: 2, warnings: [], results: { cpu: [403, 404] } };
  const REQUIRED = `import('./smoke.js').then(({ smoke }) => smoke(require('tensorweft'), require('tensorweft/io')))`;

  test('imports the package, and exits by itself', () => {
    expect(inNode(() => import('./main.js').then(() => outcome), { node })).toMatchObject(threaded);
  });

  test('requires it', () => {
    expect(JSON.parse(run(node, ['--eval', `${REQUIRED}.then(JSON.stringify).then(console.log)`]))).toMatchObject(
      threaded,
    );
  });

  test('runs it in worker threads, which also end', () => {
    const inWorker = `${REQUIRED}.then((result) => require('node:worker_threads').parentPort.postMessage(result))`;
    const source = `for (const _ of [1, 2]) new worker_threads.Worker(${JSON.stringify(inWorker)}, { eval: true })
      .on('message', (result) => console.log(JSON.stringify(result)));`;
    const lines = run(node, ['--eval', source]).trim().split('\n');
    expect(lines.map((line) => JSON.parse(line))).toMatchObject([threaded, threaded]);
  });

  test('runs tensorweft/inline alone in an empty folder', () => {
    copyFileSync(join(installed, 'dist', 'browser', 'inline.js'), join(folder, 'alone.mjs'));
    const alone = async () => {
      const inline = await import('./alone.mjs');
      await inline.init();
      return [inline.info().binary, inline.ones(3).sum().item()];
    };
    const printed = run(node, ['--eval', `(${alone})().then(JSON.stringify).then(console.log)`]);
    expect(JSON.parse(printed)).toEqual(['simd', 3]);
  });
});

test.each([
  ['tensorweft', 'tensorweft/inline', 2],
  ['tensorweft/inline', 'tensorweft', 1],
])('%s and %s share one runtime, whichever is loaded and started first', (first, second, threads) => {
  const source = `(async () => {
    const [late, early] = [await import('${second}'), await import('${first}')];
    await early.init({ threads: 2, onWarning() {} });
    await late.init();
    const required = require('tensorweft');
    const sum = early.ones(1).add(late.ones(1)).add(required.ones(1));
    const { tensors } = required.memory().cpu;
    console.log(JSON.stringify([sum.item(), sum instanceof late.Tensor, late.info().threads, tensors]));
  })()`;
  expect(JSON.parse(run(process.execPath, ['--eval', source]))).toEqual([3, true, threads, 5]);
});

test.each([
  ['CommonJS', ['user.spec.cjs'], []],
  ['CommonJS and jsdom', ['user.spec.cjs', `--env=${join(npmProgram(''), '..', 'jest-environment-jsdom')}`], []],
  ['modules', ['user.spec.mjs'], ['--experimental-vm-modules']],
])("a user's own Jest runs it, with %s", (_name, args, flags) => {
  const model = buildModel({ inputs: { x: ['float32', 2] }, nodes: [['Neg', 'x', 'y']], outputs: ['y'] });
  writeFileSync(join(folder, 'negate.onnx'), model);
  const report = JSON.parse(run(process.execPath, [...flags, npmProgram('jest'), '--json', ...args]));
  expect([report.numPassedTests, report.numFailedTests]).toEqual([1, 0]);
});

test.each([
  ['node16', 'node16', ['typed.mts', 'typed.cts']],
  ['bundler', 'esnext', ['typed.mts']],
])('types resolve under %s', (moduleResolution, module, files) => {
  const source = readFileSync(join(folder, 'typed.ts'), 'utf8');
  writeFileSync(join(folder, 'typed.cts'), source);
  writeFileSync(join(folder, 'typed.mts'), `${source}import { ones } from 'tensorweft/inline';\ntw.relu(ones(1));\n`);
  const compilerOptions = { module, moduleResolution, target: 'es2022', strict: true, noEmit: true, types: [] };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, files }));
  expect(run(npmProgram('tsc'), ['--listFiles'])).toMatch('node_modules/tensorweft/dist/types/index.d.ts');
});
