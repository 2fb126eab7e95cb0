import { onEachDevice } from '../support/devices.js';

onEachDevice((run, device) => {
  test('every dtype keeps its extreme values, through both kinds of read', async () => {
    const extremes = {
      bool: [0, 1],
      uint8: [0, 255],
      int8: [-128, 127],
      uint16: [0, 65535],
      int16: [-32768, 32767],
      uint32: [0, 2 ** 32 - 1],
      int32: [-(2 ** 31), 2 ** 31 - 1],
      int64: [-(2 ** 31), 2 ** 31 - 1],
      float16: [-65504, 2 ** -24],
      float32: [2 ** -126, 2 ** 127],
      ...(device === 'cpu' && { float64: [Number.MIN_VALUE, 0.1] }),
    };
    const read = await run(async (tw, device, extremes) => {
      const results = {};
      for (const [dtype, values] of Object.entries(extremes)) {
        const tensor = tw
          .tensor([0, 0, 0, ...values], { dtype, device })
          .clone()
          .at('3:');
        const later = await tensor.read();
        results[dtype] = [tensor.tolist(), Array.from(later, Number), later.constructor.name];
      }
      return results;
    }, extremes);
    const arrays = { bool: 'Uint8Array', int64: 'BigInt64Array', float16: 'Float32Array' };
    for (const [dtype, values] of Object.entries(extremes)) {
      expect(read[dtype]).toEqual([values, values, arrays[dtype] ?? `${dtype[0].toUpperCase()}${dtype.slice(1)}Array`]);
    }
  });

  test('a read is a copy in logical order, of the values at the call', async () => {
    const values = await run(async (tw, device) => {
      const x = tw.arange(6, { device, dtype: 'float32' }).view(2, 3).t();
      const pending = x.read();
      x.toTypedArray().fill(9);
      const unchanged = x.tolist();
      x.zero_().dispose();
      return [unchanged, [...(await pending)]];
    });
    expect(values).toEqual([
      [
        [0, 3],
        [1, 4],
        [2, 5],
      ],
      [0, 3, 1, 4, 2, 5],
    ]);
  });

  test("a scoped loop that awaits only reads from 'cpu' lets timers run, and the page draw", async () => {
    const waiting = await run(async (tw) => {
      const pending = new Set([setTimeout, globalThis.requestAnimationFrame ?? setTimeout]);
      for (const schedule of pending) schedule(() => pending.delete(schedule));
      const x = tw.ones(100, 100);
      for (let step = 0; step < 100_000 && pending.size > 0; step++) {
        const y = tw.scope(() => x.matmul(x).sum());
        await y.read();
        y.dispose();
      }
      return pending.size;
    });
    expect(waiting).toBe(0);
  });

  test('nested typed arrays give their dtype only if they all have it', async () => {
    const results = await run((tw, device) =>
      [Int32Array.of(2), Float32Array.of(1.5), [1.5]]
        .map((row) => tw.tensor([Int32Array.of(1), row], { device }))
        .map((x) => [x.dtype, x.at(1).item()]),
    );
    expect(results).toEqual([
      ['int32', 2],
      ['float32', 1.5],
      ['float32', 1.5],
    ]);
  });

  test("a tensor's own methods take arguments by name", async () => {
    const results = await run((tw, device) => {
      const x = tw.ones(2, 3, { device }).requiresGrad_({ requiresGrad: true });
      return [
        x.size({ dim: -1 }),
        x.stride({ dim: 0 }),
        x.requiresGrad,
        x
          .where({ condition: x.lt(0), other: 2 })
          .sum()
          .item(),
      ];
    });
    expect(results).toEqual([3, 3, true, 12]);
  });

  test('ops keep the channels-last format', async () => {
    const formats = await run((tw, device) => {
      const F = tw.nn.functional;
      const x = tw.ones(2, 3, 6, 6, { device }).contiguous('channels_last');
      const results = [
        x.relu(),
        x.clone(),
        x.to('cpu'),
        F.conv2d(x, tw.ones(4, 3, 3, 3, { device })),
        F.maxPool2d(x, 2),
      ];
      return results.map((result) => result.isContiguous('channels_last'));
    });
    expect(formats).toEqual([true, true, true, true, true]);
  });

  test('random numbers have the right moments, and repeat with the seed', async () => {
    const [uniform, normal, repeats] = await run((tw, device) => {
      const moments = (x) => [x.mean().item(), x.square().mean().item()];
      const draw = () => {
        tw.manualSeed(7);
        return [tw.rand(3, { device }).tolist(), tw.rand(3, { device }).tolist()];
      };
      return [moments(tw.rand(100_000, { device })), moments(tw.randn(100_000, { device })), [draw(), draw()]];
    });
    expect(uniform).toEqual([expect.closeTo(1 / 2, 2), expect.closeTo(1 / 3, 2)]);
    expect(normal).toEqual([expect.closeTo(0, 1.5), expect.closeTo(1, 1.5)]);
    expect(repeats[0]).toEqual(repeats[1]);
    expect(repeats[0][0]).not.toEqual(repeats[0][1]);
  });
});
