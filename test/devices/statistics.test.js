// Exact answers for inputs on which a naive sum or variance fails. test/browser/accuracy.test.js has the broad cases.
import { near, onEachDevice } from '../support/devices.js';

onEachDevice((run) => {
  test('a long running sum keeps its accuracy down columns', async () => {
    const last = await run((tw, device) =>
      tw.scope(() => tw.full([1e6, 2], 0.1, { device }).cumsum(0).at(-1).tolist()),
    );
    expect(last).toEqual(near([1e5, 1e5], 1));
  });

  test('a running product survives factors whose own product overflows or underflows', async () => {
    const [afterZero, ratios] = await run((tw, device) => {
      const exponents = tw.tensor([-100, ...Array(10).fill([100, 100, -100, -100]).flat()], { device });
      const factors = exponents.exp2();
      return [
        tw
          .tensor([0, ...Array(99).fill(1e10)], { device })
          .cumprod(0)
          .tolist(),
        factors.cumprod(0).div(exponents.cumsum(0).exp2()).tolist(),
      ];
    });
    expect([afterZero, ratios]).toEqual([Array(100).fill(0), Array(41).fill(1)]);
  });

  test('equal values have no variance, however large they are', async () => {
    const largest = await run((tw, device) =>
      [1000.1, 3e38].flatMap((value) => {
        const [row, columns] = [[768], [1000, 2]].map((shape) => tw.full(shape, value, { device }));
        const results = [tw.nn.functional.layerNorm(row, [768]), columns.std(0), columns.var(0), columns.t().std(1)];
        return results.map((each) => each.abs().max().item());
      }),
    );
    expect(largest).toEqual(Array(8).fill(0));
  });

  test('a standard deviation or a norm is finite where its square is not', async () => {
    const ratios = await run((tw, device) =>
      [1e20, 1e38, 1e-30].flatMap((size) => {
        const x = tw.tensor([size, -size], { device });
        const unit = tw.nn.functional.normalize(x, 2, 0, 0);
        return [x.std().item() / size, tw.linalg.vectorNorm(x).item() / size, 2 * unit.at(0).item()];
      }),
    );
    expect(ratios).toEqual(near(Array(9).fill(Math.SQRT2), 5));
  });

  test('NaN and infinity reach a variance and a norm', async () => {
    const results = await run((tw, device) =>
      [Number.NaN, Number.POSITIVE_INFINITY].flatMap((value) =>
        [0, 700].flatMap((position) => {
          const x = tw.ones(1000, { device });
          x.at(position).fill_(value);
          const normalised = tw.nn.functional.layerNorm(x, [1000]);
          return [x.var(), tw.linalg.vectorNorm(x), normalised.at(1)].map((each) => String(each.item())).join();
        }),
      ),
    );
    expect(results).toEqual(['NaN,NaN,NaN', 'NaN,NaN,NaN', 'NaN,Infinity,NaN', 'NaN,Infinity,NaN']);
  });

  test("batch norm's running statistics survive a large offset", async () => {
    const statistics = await run((tw, device) => {
      const [mean, variance] = [0, 1].map(() => tw.zeros(1, { device }));
      const x = tw.arange(4000, { device }).remainder(2).add(4_000_000).float().view(40, 1, 100);
      tw.nn.functional.batchNorm(x, mean, variance, { training: true, momentum: 1 });
      return [mean.item(), variance.item()];
    });
    expect(statistics).toEqual([4_000_000.5, near(1000 / 3999, 6)]);
  });
});
