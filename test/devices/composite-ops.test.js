// What the op table cannot say about the ops that are composed of others: views, signed zeros, sizes and compiling.
import { onEachDevice } from '../support/devices.js';

onEachDevice((run) => {
  test('signbit and copysign tell -0 from 0', async () => {
    const found = await run((tw, device) => {
      const zeros = tw.tensor([0, -0], { device });
      const results = [zeros.signbit(), tw.ones(2, { device }).copysign(zeros), zeros.copysign(zeros.neg()).signbit()];
      return results.map((each) => each.tolist());
    });
    expect(found).toEqual([
      [0, 1],
      [1, -1],
      [1, 0],
    ]);
  });

  test('asStrided is a view of the storage, and windows that overlap add up their gradients', async () => {
    const found = await run((tw, device) => {
      const x = tw.arange(6, { dtype: 'float32', device, requiresGrad: true });
      const windows = x.at('1:').asStrided([3, 3], [1, 1]);
      windows.sum().backward();
      const own = tw.zeros(4, { device });
      own.at('2:').asStrided([2], [2], 1).fill_(7);
      const repeated = tw.ones(1, { device, requiresGrad: true });
      repeated.expand(4).asStrided([2], [0]).sum().backward();
      return [windows.flatten(), x.grad, own, own.clone().asStrided_([2], [3]), repeated.grad].map((each) =>
        each.tolist(),
      );
    });
    expect(found).toEqual([[1, 2, 3, 2, 3, 4, 3, 4, 5], [0, 1, 2, 3, 2, 1], [0, 7, 0, 7], [0, 7], [2]]);
  });

  test("a compiled asStrided that reaches outside its input follows each argument's storage", async () => {
    const found = await run((tw, device) => {
      const x = tw.arange(6, { device });
      const [fromStart, further] = [(v) => v.asStrided([2], [1], 0).clone(), (v) => v.asStrided([3], [1]).clone()].map(
        (f) => tw.compile(f),
      );
      const values = ['0:2', '0:2', '2:4'].map((part) => [fromStart, further].map((f) => f(x.at(part)).tolist()));
      try {
        return [values.at(-1), further(x.at('4:')).tolist()];
      } catch (error) {
        return [values.at(-1), error.code];
      }
    });
    expect(found).toEqual([
      [
        [0, 1],
        [2, 3, 4],
      ],
      'INDEX_OUT_OF_RANGE',
    ]);
  });

  test('running extremes are right at every length', async () => {
    const wrong = await run((tw, device) =>
      [1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 23, 64, 1025].filter((length) =>
        tw.scope(() => {
          const values = Array.from({ length }, (_, i) => ((i * 37) % 11) + (i >> 2));
          const expected = values.map((_, i) => values.lastIndexOf(Math.max(...values.slice(0, i + 1)), i));
          return String(tw.tensor(values, { device }).cummax(0).indices.tolist()) !== String(expected);
        }),
      ),
    );
    expect(wrong).toEqual([]);
  });

  test('a compiled function of these ops replays on new values', async () => {
    const agreements = await run((tw, device) => {
      const F = tw.nn.functional;
      const labels = tw.tensor([[1, 2]], 'int64', device);
      const eager = (x) => [
        x.logcumsumexp(1),
        x.cummin(0).indices,
        x.round().mode().values,
        x.quantile(0.3, 1),
        x.histc(4),
        x.histogram(3).hist,
        x.cov(),
        tw.isin(x.round(), x.at(0).round()),
        x.maskedScatter(x.gt(0), x.flip(0)),
        x.mul(9).int().gcd(labels.at(0, 1)),
        x.at(':', [0, -1]),
        F.embeddingBag(labels, x, { mode: 'max' }),
        F.ctcLoss(x.logSoftmax(1).unsqueeze(1), labels, [4], [2]),
      ];
      let traces = 0;
      const compiled = tw.compile((x) => {
        traces++;
        return eager(x);
      });
      const agreements = [0, 1, 2].map(() =>
        tw.scope(() => {
          const x = tw.randn(4, 3, { device });
          const expected = eager(x);
          return compiled(x).every((each, i) => each.float().allclose(expected[i].float(), 1e-4, 1e-6));
        }),
      );
      return [agreements, traces];
    });
    expect(agreements).toEqual([[true, true, true], 1]);
  });
});
