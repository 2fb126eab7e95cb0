import { onEachDevice } from '../support/devices.js';

onEachDevice((run) => {
  test('an elementwise op writes straight to out, which may overlap its operands', async () => {
    const result = await run((tw, device) =>
      tw.scope(() => {
        const [x, out] = [tw.tensor([1, 2, 3, 4], { dtype: 'float32', device }), tw.zeros(4, { device })];
        const { commands } = tw.profile(() => tw.mul(x, x, { out }));
        tw.add(x.at(':3'), x.at('1:'), { out: x.at('1:') });
        return [commands.map(({ name, count }) => [name, count]), out.tolist(), x.tolist()];
      }),
    );
    expect(result).toEqual([[['Map', 1]], [1, 4, 9, 16], [1, 3, 5, 7]]);
  });

  test('out receives the result, and takes its shape if it was empty', async () => {
    const result = await run((tw, device) =>
      tw.scope(() => {
        const x = tw.tensor(
          [
            [1, 5],
            [4, 2],
          ],
          { device },
        );
        const [grid, grown, indices] = [[2, 2], [0], [2]].map((shape) => tw.zeros(shape, { device }));
        const returned = tw.add(x, 1, { out: grid.t() });
        const best = tw.max(x, 1, { out: [grown, indices.long()] });
        const refusals = [
          () => tw.neg(x, { out: indices }),
          () => tw.neg(x, { out: grid.long() }),
          () => tw.neg(x.clone().requiresGrad_(), { out: grid }),
        ].map((call) => {
          try {
            return call();
          } catch (error) {
            return error.code;
          }
        });
        return [
          grid.tolist(),
          returned.stride(),
          best.values === grown,
          grown.tolist(),
          best.indices.tolist(),
          refusals,
        ];
      }),
    );
    expect(result).toEqual([
      [
        [2, 5],
        [6, 3],
      ],
      [1, 2],
      true,
      [5, 4],
      [1, 0],
      ['SHAPE_MISMATCH', 'INVALID_DTYPE', 'AUTOGRAD'],
    ]);
  });

  test('a tensor changes shape in place, keeping its history and its base', async () => {
    const result = await run((tw, device) =>
      tw.scope(() => {
        const x = tw.tensor([[1, 2, 3]], { device, requiresGrad: true });
        const y = x.square();
        const part = y.at(':', '1:');
        const isSame = part.t_().unsqueeze_(0).squeeze_(2) === part;
        part.mul_(10);
        y.transpose_(0, 1)
          .mul(tw.tensor([[1], [2], [3]], { device }))
          .sum()
          .backward();
        return [isSame, part.tolist(), y.tolist(), x.grad.tolist()];
      }),
    );
    expect(result).toEqual([true, [[40, 90]], [[1], [40], [90]], [[2, 80, 180]]]);
  });

  test('a write into a tensor with no history gives its source a gradient', async () => {
    const gradients = await run((tw, device) =>
      ['amax', 'prod'].map((reduce) => {
        const source = tw.tensor([1, 2, 3], { device, requiresGrad: true });
        tw.full([2], 0.5, { device })
          .scatterReduce_(0, tw.tensor([0n, 0n, 1n], { device }), source, reduce)
          .sum()
          .backward();
        return source.grad.tolist();
      }),
    );
    expect(gradients).toEqual([
      [0, 1, 1],
      [1, 0.5, 0.5],
    ]);
  });

  test('scatter takes a number as value', async () => {
    const scattered = (tw, device) =>
      tw
        .zeros(3, { device })
        .scatter(0, tw.tensor([1n], { device }), { value: 7 })
        .tolist();
    expect(await run(scattered)).toEqual([0, 7, 0]);
  });
});
