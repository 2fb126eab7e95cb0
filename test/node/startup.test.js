// Each test needs a process of its own: they are about starting up and exiting.
import { execFileSync } from 'node:child_process';
import { oldestNode, recentNode } from '../../scripts/lib/toolchain.js';

const inFreshNode = (source, { node = process.execPath, flags = [] } = {}) =>
  JSON.parse(
    execFileSync(node, [...flags, '--input-type=module', '--eval', source], {
      encoding: 'utf8',
      timeout: 60_000,
    }),
  );

const PRELUDE = `
  import * as tw from 'tensorweft';
  const print = (...values) => console.log(JSON.stringify(values));
  const failure = async (attempt) => { try { await attempt(); } catch ({ code, message }) { return code + ' ' + message; } };`;

test('use before init is an error, and a failed init can be tried again', () => {
  const results = inFreshNode(`${PRELUDE}
    print(
      await failure(() => tw.zeros(1)),
      await failure(() => tw.init({ wasm: 'missing.wasm' })),
      await failure(() => tw.init({ wasm: new Uint8Array(8) })),
      await failure(() => tw.init({ wasm: Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0) })),
      await failure(() => tw.init({ threads: 0 })),
      await failure(() => tw.init('simd.wasm')),
      await failure(() => tw.init({ wasm: 5 })),
      await failure(() => tw.init({ gl: {} })),
      await failure(() => tw.init({ onWarning: true })),
      await tw.init().then(() => failure(() => tw.init({ thread: 2 }))),
      await failure(() => tw.scope(3)),
      await tw.init({ threads: 7, gl: null }).then(() => tw.ones(3).sum().item()));`);
  const messages = [
    /^NOT_INITIALIZED zeros: .*tw.init/,
    /^LOAD_FAILED .*missing.wasm/,
    /^LOAD_FAILED .*bytes/,
    /^LOAD_FAILED .*not this version/,
    /threads is 0/,
    /^INVALID_ARGUMENT init: expected an object of options, but got 'simd.wasm'/,
    /^INVALID_ARGUMENT init: wasm is 5/,
    /^INVALID_ARGUMENT init: gl is an object, .*'webgl2'/,
    /^INVALID_ARGUMENT init: onWarning is true/,
    /no option 'thread'/,
    /^INVALID_ARGUMENT scope: expected a function, but got 3/,
  ];
  expect(results).toEqual([...messages.map((message) => expect.stringMatching(message)), 3]);
});

test('the thread count changes no result, and the process exits by itself', () => {
  const [one, three] = [1, 3].map((threads) =>
    inFreshNode(`${PRELUDE}
      await tw.init({ threads: ${threads} });
      const [x, w] = [tw.randn(8, 5, 40, 40), tw.randn(16, 5, 3, 3, { requiresGrad: true })];
      const y = tw.nn.functional.conv2d(x, w).tanh().view(304, -1);
      const loss = y.matmul(y.t()).softmax(1).amax(0).sum();
      loss.backward();
      print(tw.info(), loss.item(), w.grad.tolist());`),
  );
  expect(one[0]).toEqual({ binary: expect.stringMatching(/^(simd|relaxed)$/), threads: 1, threadsLimitedBy: null });
  expect(three[0]).toEqual({ binary: expect.stringMatching(/-threads$/), threads: 3, threadsLimitedBy: null });
  expect(three.slice(1)).toEqual(one.slice(1));
});

test.each([
  [20, oldestNode],
  [24, recentNode],
])('the garbage collector takes what nothing else frees, in Node.js %d', async (_version, find) => {
  // Only a full collection finalizes. Newer engines make a minor one if `gc` gets any argument, as from `.then(gc)`.
  const source = `${PRELUDE}
    await tw.init();
    const held = tw.ones(1);
    (() => { for (let i = 0; i < 100; i++) tw.ones(100); })();
    for (let i = 0; i < 50 && tw.memory().cpu.tensors > 1; i++) {
      await new Promise((resolve) => setTimeout(resolve, 10));
      gc();
    }
    print(tw.memory().cpu, held.item());`;
  expect(inFreshNode(source, { node: await find(), flags: ['--expose-gc'] })).toMatchObject([
    { tensors: 1, bytes: 4 },
    1,
  ]);
});
