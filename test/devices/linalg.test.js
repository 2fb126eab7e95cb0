// How decompositions sit among other ops. test/node/linalg.test.js tests their arithmetic, which is the CPU's everywhere.
import { near, onEachDevice } from '../support/devices.js';

onEachDevice((run, device) => {
  test('a compiled function decomposes each new matrix, and still reports a bad one', async () => {
    const { compiled, eager, traces, code } = await run((tw, device) =>
      tw.scope(() => {
        const { linalg } = tw;
        const summarise = (a) =>
          tw.cat([
            linalg.cholesky(a).flatten(),
            linalg.solve(a, a.exp()).flatten(),
            linalg.qr(a).Q.flatten(),
            linalg.svdvals(a),
            linalg.eigvalsh(a),
            linalg.pinv(a).flatten(),
            linalg.matrixExp(a).flatten(),
            tw.func
              .grad((x) => x.logdet())(a)
              .flatten(),
          ]);
        let traces = 0;
        const fast = tw.compile((a) => {
          traces++;
          return summarise(a);
        });
        const matrix = (corner) => tw.tensor([corner, 1, 1, 2], { shape: [2, 2], device });
        const [compiled, eager] = [fast, summarise].map((each) => [3, 0.75, 2].map((x) => each(matrix(x)).tolist()));
        try {
          fast(matrix(-1));
          return { compiled, eager, traces };
        } catch ({ code }) {
          return { compiled, eager, traces, code };
        }
      }),
    );
    expect({ compiled, traces, code }).toEqual({ compiled: near(eager), traces: 1, code: 'LINEAR_ALGEBRA' });
  });

  test('solve reads each operand once, and leaves its result on the device', async () => {
    const found = await run((tw, device) =>
      tw.scope(() => {
        const [a, b] = [tw.eye(3, { device }).mul(2), tw.ones([3], { device })];
        const before = tw.stats().readBacks;
        const x = tw.linalg.solve(a, b);
        return [tw.stats().readBacks - before, x.device, x.tolist()];
      }),
    );
    expect(found).toEqual([device === 'cpu' ? 0 : 2, device, [0.5, 0.5, 0.5]]);
  });
});
