// The 'webgpu' device in Node.js, where Dawn runs in a worker.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { softwareGpuEnvironment } from '../../scripts/lib/software-gpu.js';
import { useWebGpu } from '../support/browser.js';

/** Runs a module after the library has started with WebGPU. */
async function runModule(source, cwd) {
  const start = "import * as tw from 'tensorweft'; await tw.init({ webgpu: true, onWarning: console.log });";
  const options = { cwd, env: await softwareGpuEnvironment(), encoding: 'utf8', timeout: 60_000 };
  const { status, stdout } = spawnSync(process.execPath, ['--input-type=module', '--eval', start + source], options);
  return [status, stdout.trim()];
}

test.each([
  ['after reading', 'console.log(x.item());', 0],
  ['after a read that nobody awaits', 'x.read().then(([value]) => console.log(value));', 0],
  ['with work still queued', 'tw.ones(256, 256, { device: x.device }).cumsum(0); console.log(2);', 0],
  [
    'while shaders are compiling',
    "console.log(2); for (const op of 'sin cos tan erf asin'.split(' ')) await x[op](); await new Promise((done) => setTimeout(done, 30)); process.exit(4);",
    4,
  ],
  ['when told to', 'console.log(x.item()); x.exp().read(); process.exit(3);', 3],
])('the process ends %s', async (_, source, status) => {
  expect(await runModule(`const x = tw.tensor(1, { device: 'webgpu' }).mul(2); ${source}`)).toEqual([status, '2']);
});

test('the end of the process does not count as a lost device', async () => {
  const source = "tw.events.addEventListener('contextlost', () => console.log('lost')); console.log(2);";
  expect(await runModule(source)).toEqual([0, '2']);
});

test('without the webgpu package, the warning says how to get it', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
  for (const path of ['package.json', 'dist/node', 'dist/wasm']) cpSync(path, join(folder, path), { recursive: true });
  const found = await runModule('console.log(tw.devices().join());', folder);
  rmSync(folder, { recursive: true });
  expect(found).toEqual([0, expect.stringMatching(/^[^\n]*`npm install webgpu`\ncpu$/)]);
});

test('no script for browsers mentions Dawn', () => {
  const scripts = readdirSync('dist/browser').filter((name) => name.endsWith('.js'));
  const mentions = (name) =>
    /worker_threads|install webgpu|(import|require)\(?\s*["']webgpu/.test(readFileSync(`dist/browser/${name}`, 'utf8'));
  expect(scripts.filter(mentions)).toEqual([]);
});

describe.each([
  ['without timestamp queries', true],
  ['with timestamp queries', false],
])('%s', (_, plain) => {
  const there = useWebGpu({ plain });

  test('profile times each command, and is not counted as reading', async () => {
    const found = await there((tw) => {
      const x = tw.ones(192, 192, { device: 'webgpu' });
      const work = () => x.matmul(x).narrow(0, 0, 1).sum();
      work().item();
      const { readBacks } = tw.stats();
      const { commands, result } = tw.profile(work);
      return [commands.map(({ name, ms }) => [name, ms > 0]).sort(), tw.stats().readBacks - readBacks, result.item()];
    });
    expect(found).toEqual([
      [
        ['Gemm', true],
        ['Reduce', true],
      ],
      0,
      192 * 192,
    ]);
  });
});

describe('resources', () => {
  const there = useWebGpu();

  test('a recycled buffer is zeroed, and narrow dtypes take their own size', async () => {
    const found = await there((tw) => {
      const device = 'webgpu';
      tw.ones(1000, { device }).dispose();
      const bytesOf = (dtype) =>
        tw.scope(() => {
          const before = tw.memory().webgpu.bytes;
          tw.zeros(1000, { dtype, device });
          return tw.memory().webgpu.bytes - before;
        });
      return [tw.zeros(1000, { device }).to('cpu').any().item(), ['uint8', 'float16', 'int64'].map(bytesOf)];
    });
    expect(found).toEqual([0, [1000, 2000, 4000]]);
  });

  test('a loop stops taking memory and compiling, whatever its shapes', async () => {
    const growth = await there((tw) => {
      const used = () => [tw.memory({ detailed: true }).webgpu.reservedBytes, tw.stats().shaderCompilations];
      const step = (size) => tw.scope(() => tw.ones(size, { device: 'webgpu' }).exp().neg().flatten().at(0).item());
      for (let size = 4000; size < 4008; size++) step(size);
      const before = used();
      for (let size = 4008; size < 4090; size++) step(size);
      return used().map((value, i) => value - before[i]);
    });
    expect(growth).toEqual([0, 0]);
  });

  test('many uploads and dispatches keep their order across batches', async () => {
    const total = await there((tw) => {
      const sum = tw.zeros(1, { device: 'webgpu' });
      for (let i = 1; i <= 600; i++) {
        tw.scope(
          () =>
            void sum.add_(
              tw
                .full([i % 7 ? 4096 : 5000], i)
                .to('webgpu')
                .narrow(0, 4000, 1),
            ),
        );
      }
      return sum.item();
    });
    expect(total).toBe(300 * 601);
  });

  test('large arrays go in and out whole, in order with queued work, and without growing wasm memory', async () => {
    const found = await there(async (tw) => {
      const [device, count] = ['webgpu', 10_000_000];
      const reserved = () => tw.memory({ detailed: true }).cpu.reservedBytes;
      const before = reserved();
      const values = new Int32Array(count + 1).map((_, i) => i).subarray(1);
      // Its buffer is recycled for the upload, while the sum that reads it is still queued.
      const total = tw.scope(() => tw.ones(count, { dtype: 'int32', device }).sum());
      const read = await tw
        .tensor(values, { shape: [2, count / 2], device })
        .at(1)
        .read();
      const bytes = await tw
        .tensor(new Uint8Array(values.buffer, 3, 80_008), { device })
        .at('1:-3')
        .read();
      return [
        total.item(),
        read instanceof Int32Array &&
          read.length === count / 2 &&
          read.every((value, i) => value === count / 2 + i + 1),
        bytes.join() === new Uint8Array(values.buffer, 4, 80_004).join(),
        reserved() - before,
      ];
    });
    expect(found).toEqual([10_000_000, true, true, 0]);
  });

  test('a large read reports an index that was out of range, once', async () => {
    const found = await there(async (tw) => {
      const table = tw.ones(4, 50_000, { device: 'webgpu' });
      const rows = (index) => table.at(tw.tensor([index], { dtype: 'int32', device: 'webgpu' })).read();
      return [await rows(4).catch(({ code }) => code), (await rows(-4)).length];
    });
    expect(found).toEqual(['INDEX_OUT_OF_RANGE', 50_000]);
  });

  test('warmup compiles all that the first call needs', async () => {
    const found = await there(async (tw) => {
      const f = tw.compile((x) => x.tanh().matmul(x).softmax(1));
      const x = tw.ones(8, 8, { device: 'webgpu' });
      await f.warmup(x);
      const { shaderCompilations } = tw.stats();
      return [f(x).toTypedArray()[0], tw.stats().shaderCompilations - shaderCompilations];
    });
    expect(found).toEqual([expect.closeTo(1 / 8), 0]);
  });
});
