// Ops that do less work than their plain definitions, against those definitions.
import { onEachDevice } from '../support/devices.js';

onEachDevice((run, device) => {
  test('topk and median choose what a stable sort would, among ties and NaNs', async () => {
    const failures = await run((tw, device) =>
      tw.scope(() => {
        tw.manualSeed(4);
        const ties = tw.randn([3, 701], { device }).mul(20).round();
        const rows = {
          ties,
          ascending: ties.sort(1).values,
          nans: ties.maskedFill(ties.eq(3), NaN),
          integers: ties.int(),
        };
        return Object.keys(rows).filter((name) => {
          const x = rows[name];
          const topkDiffers = [true, false].some((largest) => {
            const order = x.argsort(1, largest);
            return [0, 1, 5, 350, 701].some((k) => !tw.equal(x.topk(k, 1, largest).indices, order.narrow(1, 0, k)));
          });
          return topkDiffers || (name !== 'nans' && !tw.equal(x.median(1).indices, x.argsort(1).select(1, 350)));
        });
      }),
    );
    expect(failures).toEqual([]);
  });

  test('an indexed write in place gives what the functional form does, in any layout and dtype', async () => {
    const failures = await run((tw, device) =>
      tw.scope(() => {
        const index = tw.tensor([3, 0, 3], { dtype: 'int64', device });
        const spread = index.view(1, 3, 1).expand(4, 3, 6);
        const calls = (x, source) => ({
          indexCopy: [1, index.narrow(0, 0, 2), source.narrow(1, 0, 2)],
          indexAdd: [1, index, source],
          indexFill: [1, index.neg(), 7],
          scatter: [1, spread, x.narrow(1, 1, 3)], // The source overlaps the target.
          scatterAdd: [1, spread, source],
          scatterReduce: [1, spread, source, 'amax', false],
          indexPut: [[index, null, index], source.at(':3', 0, ':5'), true],
        });
        return ['float32', 'float16', 'int64'].flatMap((dtype) => {
          const integers = (...shape) => tw.randn(shape, { device }).mul(4).round().to(dtype);
          const source = integers(4, 3, 6);
          return Object.keys(calls(integers(4, 5, 6), source))
            .filter((name) => {
              const whole = integers(6, 10, 4);
              const x = whole.permute(2, 1, 0).at(':', '::2');
              const args = calls(x, source)[name];
              const expected = whole.clone();
              expected
                .permute(2, 1, 0)
                .at(':', '::2')
                .copy_(x[name](...args));
              return x[`${name}_`](...args) !== x || !tw.equal(whole, expected);
            })
            .map((name) => `${name} ${dtype}`);
        });
      }),
    );
    expect(failures).toEqual([]);
  });

  test('cdist of many rows has the distances and gradients of the definition, and saves no differences', async () => {
    const { close, held } = await run((tw, device) =>
      tw.scope(() => {
        const [x, y] = [
          [130, 90],
          [100, 90],
        ].map((shape) => tw.randn(shape, { device, requiresGrad: true }));
        const before = tw.memory()[device].bytes;
        const distances = tw.cdist(x, y, 3);
        const held = tw.memory()[device].bytes - before;
        const plain = tw.linalg.vectorNorm(x.unsqueeze(1).sub(y), 3, -1);
        const [got, wanted] = [distances, plain].map((out) => [out, ...tw.autograd.grad(out.square().sum(), [x, y])]);
        return { held, close: got.map((each, i) => tw.allclose(each, wanted[i], 1e-4, 1e-3)) };
      }),
    );
    expect([close, held]).toEqual([[true, true, true], 130 * 100 * 4]);
  });

  if (device !== 'cpu') return;
  test('indexing a row of a cache runs no command on the whole cache', async () => {
    const tables = await run((tw) =>
      tw.scope(() => {
        const cache = tw.zeros([3, 977, 8], { dtype: 'bfloat16' });
        const [position, row] = [tw.tensor([5n]), tw.ones([3, 1, 8], { dtype: 'bfloat16' })];
        const calls = [
          () => cache.indexCopy_(1, position, row),
          () => cache.indexFill_(1, position, 2),
          () => cache.scatter_(1, position.expand(3, 1, 8), row),
          () => cache.setAt([':', position], row),
          () => cache.setAt([position.sub(4), ':', position], 3),
          () => cache.at(position.sub(4), ':', position),
        ];
        return calls.map((call) => tw.profile(call).table({ byShape: true }));
      }),
    );
    for (const table of tables) expect(table).not.toMatch(/Map.*\[(3, 977, 8|3, 8, 977|24, 977)\]/);
    expect(tables.map((table) => /Scatter|Gather/.test(table))).toEqual(Array(6).fill(true));
  });
});
