// Each test has a process of its own, whose memory it may use up.
import { oldestNode, recentNode } from '../../scripts/lib/toolchain.js';
import { useConsumer } from '../support/consumer.js';

const { inNode } = useConsumer();

test('exhausted memory is an error, however little is left, and the library works afterwards', () => {
  const outcome = inNode(async (tw) => {
    await tw.init({ threads: 2, onWarning() {} });
    const [codes, held] = [new Set(), []];
    const exhaust = (make) => {
      try {
        for (;;) held.push(make());
      } catch (error) {
        codes.add(error instanceof tw.TensorweftError ? error.code : String(error));
      }
    };
    const x = tw.ones(300, 300, { requiresGrad: true });
    exhaust(() => tw.empty(2 ** 31 - 1));
    for (let size = 2 ** 28; size >= 1; size /= 4) exhaust(() => tw.empty(size));
    for (const use of [() => x.matmul(x), () => x.sum(), () => x.view(-1), () => tw.tensor([1])]) exhaust(use);
    const fullest = tw.memory({ detailed: true }).cpu.bytes;
    for (const tensor of held) tensor.dispose();
    return { codes: [...codes], fullest, left: tw.memory().cpu, product: x.matmul(x).at(-1, -1).item() };
  });
  expect(outcome).toMatchObject({ codes: ['OUT_OF_MEMORY'], left: { tensors: 1, bytes: 360_000 }, product: 300 });
  expect(outcome.fullest).toBeGreaterThan(3.9 * 2 ** 30);
});

test('100,000 failing calls leave the heap and the stack as they were', () => {
  const [failures, before, after] = inNode(async (tw) => {
    let memory;
    WebAssembly.Memory = new Proxy(WebAssembly.Memory, { construct: (Memory, [size]) => (memory = new Memory(size)) });
    await tw.init({ threads: 1 });
    const x = tw.ones(2, 3, { requiresGrad: true });
    const index = tw.tensor([7n]);
    const attempts = [
      () => x.matmul(x),
      () => x.sum('rows'),
      () => x.indexSelect(0, index),
      () => x.add_(1),
      () => x.backward(),
      () => tw.cat([x, index]),
      () => tw.einsum('ij,jk', x, x),
      () => tw.tensor([[1], [2, 3]]),
      () => tw.tensor(new Float32Array(5), { shape: [2, 2] }),
      () => tw.ones(2, { dtype: 'int32', requiresGrad: true }),
    ];
    let failures = 0;
    const fail = (rounds) => {
      for (let i = 0; i < rounds * attempts.length; i++) {
        try {
          attempts[i % attempts.length]();
        } catch (error) {
          failures += error instanceof tw.TensorweftError;
        }
      }
    };
    // A large new tensor lies at the top of the heap, so its address shows how much is in use below.
    const usage = (marker) => [
      tw.memory().cpu,
      tw.scope(() => tw.full([2 ** 20], marker) && new Float32Array(memory.buffer).indexOf(marker)),
    ];
    fail(10);
    const before = usage(1234.5);
    failures = 0;
    fail(10_000);
    return [failures, before, usage(5432.5)];
  });
  expect(failures).toBe(100_000);
  expect(after[0]).toEqual(before[0]);
  expect(before[1]).toBeGreaterThan(0);
  // The allocator may shuffle a few blocks, but a leak of one block in ten calls would be 40,000 words.
  expect(Math.abs(after[1] - before[1])).toBeLessThan(1000);
});

describe.each([
  [20, oldestNode],
  [24, recentNode],
])('in Node.js %d, a loop that never disposes', (_version, find) => {
  test.each([
    ['yields to the event loop', 'new Promise(setImmediate)'],
    ['awaits only its reads', 'x.at(0).read()'],
  ])('stays bounded if it %s', async (_name, pause) => {
    const loop = `async (tw) => {
      await tw.init({ threads: 1, onWarning(message) { throw new Error(message); } });
      let peak = 0;
      for (let step = 0; step < 5000; step++) {
        const x = tw.empty(2 ** 20);
        peak = Math.max(peak, tw.memory().cpu.bytes);
        await ${pause};
      }
      return peak;
    }`;
    // It makes 20 GB in all, five times what WebAssembly can hold.
    expect(inNode(loop, { node: await find() })).toBeLessThan(2 ** 31);
  });
});

test('a synchronous loop that never disposes gets one warning, and one in a scope none', () => {
  const [scoped, unscoped] = inNode(async (tw) => {
    const warnings = [];
    await tw.init({ threads: 1, onWarning: (message) => warnings.push(message) });
    return [(body) => tw.scope(body), (body) => body()].map((wrap) => {
      for (let step = 0; step < 400; step++) wrap(() => void tw.empty(2 ** 20));
      return warnings.splice(0);
    });
  });
  expect([scoped, unscoped]).toEqual([[], [expect.stringContaining('tw.scope')]]);
});

describe('a loop that awaits only settled promises', () => {
  const warningsOf = (step, count = 200) =>
    inNode(`async (tw) => {
      const warnings = [];
      await tw.init({ threads: 1, onWarning: (message) => warnings.push(message) });
      let held;
      for (let i = 0; i < ${count}; i++) await (async () => { ${step}; })();
      return warnings;
    }`);

  test.each([
    ['large', 'tw.empty(2 ** 20)', 200],
    ['small', 'for (let j = 0; j < 1000; j++) tw.empty(0)', 510],
  ])('gets one warning if it leaves %s tensors behind', (_size, step, count) => {
    expect(warningsOf(step, count)).toEqual([expect.stringMatching(/settled promises .*tw.scope/)]);
  });

  test.each([
    ['uses a scope', 'tw.scope(() => void tw.empty(2 ** 20))', 200],
    ['disposes of each tensor in the next step', 'held?.dispose(); held = tw.empty(2 ** 20)', 200],
    ['keeps its tensors', 'tw.keep(tw.empty(2 ** 20))', 200],
    ['makes one very large tensor', 'tw.empty(i === 5 ? 2 ** 28 : 1)', 20],
  ])('gets none if it %s', (_how, step, count) => {
    expect(warningsOf(step, count)).toEqual([]);
  });
});
