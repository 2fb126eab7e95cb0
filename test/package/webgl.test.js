import { join } from 'node:path';
import { usePage } from '../support/browser.js';
import { useConsumer } from '../support/consumer.js';
import { opRecords } from '../support/fixtures.js';

const { installed } = useConsumer();

async function startOnWeakGpu(tw) {
  const { weakGpu, outcome } = await import('/test/support/weak-gpu.js');
  Object.assign(globalThis, { gpu: weakGpu(), outcome });
  await tw.init({ gl: gpu.gl });
}

const inPage = usePage({ files: { '/dist/': join(installed, 'dist') }, init: startOnWeakGpu });

describe('with 4096² textures, 4 draw buffers and 16 samplers', () => {
  test('products and convolutions match PyTorch', async () => {
    const records = opRecords.filter(({ op }) => /^(F\.conv2d|(tw\.)?matmul)$/.test(op));
    const failures = async (tw, records) =>
      (await import('/test/support/op-cases.js')).failuresOf(tw, records, 'webgl');
    expect(records.length).toBeGreaterThan(10);
    expect(await inPage(failures, records)).toEqual([]);
  });

  test('an op takes more tensors than there are samplers', async () => {
    const joined = await inPage((tw) =>
      tw.cat(Array.from({ length: 40 }, (_, i) => tw.tensor([i], { device: 'webgl' }))).tolist(),
    );
    expect(joined).toEqual([...Array(40).keys()]);
  });

  test("GPT-2's embedding table fits, for lookups and as the output layer", async () => {
    const same = await inPage((tw) =>
      tw.scope(() => {
        const table = tw.randint(8, [50257, 768], { dtype: 'float32' });
        const [cpu, webgl] = ['cpu', 'webgl'].map((device) => {
          const weight = table.to(device);
          const rows = tw.nn.functional.embedding(tw.tensor([0n, 31415n, 50256n], { device }), weight);
          return [rows, tw.nn.functional.linear(rows.at(-1), weight)].map((result) => result.to('cpu'));
        });
        return cpu.map((expected, i) => [expected.shape, expected.equal(webgl[i])]);
      }),
    );
    expect(same).toEqual([
      [[3, 768], true],
      [[50257], true],
    ]);
  });

  test('a long draw is split, and every part is right', async () => {
    const [wasSplit, same] = await inPage((tw) =>
      tw.scope(() => {
        // So wide that even two rows of the target are too long for one draw.
        const [a, b] = [tw.randint(3, [4, 1], { dtype: 'float32' }), tw.randint(3, [1, 16384], { dtype: 'float32' })];
        const depth = 17_001; // Odd, so that it cannot be cut into parts instead.
        const [wide, deep] = [a.to('webgl').expand(4, depth), b.to('webgl').expand(depth, 16384)];
        const corners = [];
        const { viewport } = gpu.gl;
        gpu.gl.viewport = (...area) => corners.push(area[0] + area[1]) && viewport.apply(gpu.gl, area);
        const product = wide.matmul(deep).to('cpu');
        gpu.gl.viewport = viewport;
        return [corners.some((corner) => corner > 0), product.equal(a.mul(b).mul(depth))];
      }),
    );
    expect({ wasSplit, same }).toEqual({ wasSplit: true, same: true });
  });
});

test('tensors above the 2 GiB address line work on both devices', async () => {
  const results = await inPage(async (tw) => {
    const filler = [0, 1].map(() => tw.empty(2 ** 28));
    // Whatever gaps were left below the line, these close.
    for (let i = 0; i < 100; i++) filler.push(tw.empty(2 ** 20));
    const x = tw.tensor(Float32Array.from({ length: 2 ** 21 }, (_, i) => i % 7)).view(-1, 8);
    const results = [];
    for (const device of ['cpu', 'webgl']) {
      const moved = x.to(device).add(1);
      results.push([(await moved.read()).at(-1), moved.toTypedArray().at(-2), moved.matmul(moved.at(0)).at(-1).item()]);
    }
    for (const tensor of filler) tensor.dispose();
    return results;
  });
  expect(results).toEqual(Array(2).fill([1, 7, 141]));
});

test('a read asks for errors only after something new was made, or if it got nothing', async () => {
  const outcomes = await inPage(async (tw) => {
    const x = tw.tensor([1, 2, 3, 4], { device: 'webgl' });
    const { getError, readPixels } = gpu.gl;
    const questionsIn = (work) => {
      let count = 0;
      gpu.gl.getError = () => ++count && getError();
      tw.scope(work);
      gpu.gl.getError = getError;
      return count;
    };
    // No other test leaves a texture of this size in the pool.
    const [first, second] = [0, 1].map(() => questionsIn(() => x.expand(3333, 4).neg().toTypedArray()));

    const errors = [gpu.gl.OUT_OF_MEMORY];
    Object.assign(gpu.gl, { readPixels() {}, getError: () => errors.pop() ?? getError() });
    const failed = await outcome(() => x.tolist());
    Object.assign(gpu.gl, { readPixels, getError });
    // These are the bits that mark a buffer as unwritten.
    const lookalike = tw.full([4], 0x7fa5c3e1, { dtype: 'int32', device: 'webgl' });
    return [first, second, failed, x.tolist(), lookalike.tolist()];
  });
  expect(outcomes).toEqual([1, 0, 'OUT_OF_MEMORY', [1, 2, 3, 4], Array(4).fill(0x7fa5c3e1)]);
});

describe('exhausted GPU memory', () => {
  test('refuses a large tensor at once, and spoils nothing else', async () => {
    const outcomes = await inPage(async (tw) => {
      const small = tw.ones(2, { device: 'webgl' });
      const large = () => tw.ones(3001, 3001, { device: 'webgl' }).at(-1, -1).item();
      gpu.isFull = true;
      const refused = await outcome(large);
      gpu.isFull = false;
      return [refused, small.tolist(), large()];
    });
    expect(outcomes).toEqual(['OUT_OF_MEMORY', [1, 1], 1]);
  });

  test('that is noticed late makes the spoilt tensors throw, never give zeros', async () => {
    const outcomes = await inPage(async (tw) => {
      const earlier = tw.ones(777, { device: 'webgl' });
      earlier.tolist();
      gpu.isFull = true;
      const spoilt = earlier.add(1);
      gpu.isFull = false;
      const derived = spoilt.add(1);
      const pending = derived.read();
      const attempts = [() => derived.tolist(), () => pending, () => spoilt.tolist(), () => derived.sum().item()];
      const outcomes = await Promise.all(attempts.map(outcome));
      spoilt.dispose();
      return [...outcomes, earlier.add(2).sum().item(), derived.fill_(4).sum().item()];
    });
    expect(outcomes).toEqual([...Array(4).fill('OUT_OF_MEMORY'), 3 * 777, 4 * 777]);
  });
});

test.each([1, 2])('a lost context fails its tensors, fires events, and works once restored (time %d)', async (time) => {
  const { lost, waiting, restored, expected } = await inPage(async (tw, time) => {
    const event = (name) => new Promise((resolve) => tw.events.addEventListener(name, resolve, { once: true }));
    const device = 'webgl';
    const [net, input] = [new tw.nn.Conv2d(3, 5, 3), tw.randint(5, [1, 3, 4, 4], { dtype: 'float32' })];
    const saved = { weight: tw.randint(5, [5, 3, 3, 3], { dtype: 'float32' }), bias: tw.ones(5) };
    net.to(device).loadStateDict(saved);
    const infer = () => net.forward(input.to(device)).tolist();
    const expected = infer();
    const compiled = tw.compile((image) =>
      tw.noGrad(() => tw.cat([net.forward(image), tw.ones(1, 5, 2, 2, { device })])),
    );
    const replay = () => compiled(input.to(device)).at(':1').tolist();
    for (let i = 0; i < 2; i++) replay();
    const [x, zeros] = [tw.ones(4, { device }), tw.zeros(4, { device })];
    const uses = [
      () => x.tolist(),
      () => x.read(),
      () => zeros.tolist(),
      () => (time === 1 ? x.sin() : x.cos()),
      () => x.at('1:').fill_(2),
      infer,
      replay,
    ];
    const fresh = () => tw.ones(2, { device }).sum().item();

    const pending = x.read();
    gpu.loss.loseContext();
    const lostEvent = event('contextlost');
    const lost = await Promise.all([() => pending, ...uses, fresh].map(outcome));
    await lostEvent;
    const waiting = [...(await Promise.all([...uses, fresh].map(outcome))), tw.devices()];

    await new Promise((resolve) => setTimeout(resolve));
    gpu.loss.restoreContext();
    await event('contextrestored');
    const restored = await Promise.all([...uses, fresh].map(outcome));
    x.dispose();
    net.loadStateDict(saved);
    return { lost, waiting, restored: [...restored, infer(), replay(), replay(), tw.devices()], expected };
  }, time);
  const failures = (count) => Array(count).fill('DEVICE_UNAVAILABLE');
  expect(lost).toEqual(failures(9));
  expect(waiting).toEqual([...failures(8), ['cpu']]);
  expect(restored).toEqual([...failures(7), 2, expected, expected, expected, ['cpu', 'webgl']]);
});

test('a loop that yields and never disposes stays bounded on the GPU', async () => {
  const peak = await inPage(async (tw) => {
    let peak = 0;
    for (let step = 0; step < 2000; step++) {
      tw.zeros(2 ** 22, { device: 'webgl' });
      peak = Math.max(peak, tw.memory().webgl.bytes);
      await scheduler.postTask(() => {}, { priority: 'background' });
    }
    return peak;
  });
  // It makes 32 GB in all.
  expect(peak).toBeLessThan(2 ** 32);
});
