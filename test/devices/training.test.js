import { near, onEachDevice } from '../support/devices.js';
import { readFixture } from '../support/fixtures.js';
import { followsPyTorch, RUNS, training } from '../support/training-runs.js';

function update(tw, device, { optimizer: name, options }) {
  return tw.scope(() => {
    const [a, b, c] = [[1, -2], [0.5], 3].map((value) => tw.tensor(value, { device, requiresGrad: true }));
    const optimizer = new tw.optim[name]([{ params: [a, b] }, { params: [c], lr: 0.05 }], options);
    const { readBacks } = tw.stats();
    for (let step = 0; step < 8; step++) {
      optimizer.zeroGrad();
      a.mul(c)
        .sin()
        .sum()
        .add(step % 3 === 2 ? b.square().sum() : 0)
        .backward();
      optimizer.step();
    }
    return { readBacks: tw.stats().readBacks - readBacks, values: [...a.tolist(), b.item(), c.item()] };
  });
}

onEachDevice((run, device) => {
  // A software renderer is slow, so it takes only a sample here. test/full has all the runs.
  const some = (indices, onGpu) => indices.slice(0, device === 'cpu' ? undefined : onGpu).map((index) => RUNS[index]);

  followsPyTorch(run, device === 'cpu' ? RUNS : some([1, 5, 10, 15]));

  test.each(readFixture('updates.jsonl').filter(({ options }) => device === 'cpu' || Object.keys(options).length > 0))(
    '$optimizer $options counts steps for each parameter, and reads nothing back',
    async (record) => {
      expect(await run(update, record)).toEqual({ readBacks: 0, values: near(record.values) });
    },
  );

  test.each(some([3, 1, 10, 17], 1))(
    '$network, $optimizer: stopping, saving and resuming changes no bit',
    async (record) => {
      const { expected, resumed } = await run(training, ['resume', record]);
      expect(resumed).toEqual(expected);
    },
  );

  test.each(some([3, 0, 1, 5, 10, 14], 1))(
    '$network, $optimizer: a compiled step equals the eager one',
    async (record) => {
      const eager = await run(training, ['wholeSteps', record]);
      const { values, tracedAt } = await run(training, ['wholeSteps', { ...record, compiled: true }]);
      expect(values).toEqual(near(eager.values));
      // It is traced again only at the start, and after each change that it cannot follow.
      expect(tracedAt.filter((step) => ![0, 1, 6, 12, 15, 18].includes(step))).toEqual([]);
    },
  );

  test('memory is flat', async () => {
    const [early, late] = await run(training, ['memoryOver', { ...RUNS[4], steps: 40 }]);
    expect(late).toEqual(early);
  });

  test('clipping limits the joint norm, or each element', async () => {
    const found = await run((tw, device) => {
      const [a, b, unused] = [[3, 0], -4, 1].map((value) => tw.tensor(value, { device, requiresGrad: true }));
      const clip = (name, ...options) => {
        [a.grad, b.grad] = [a, b].map((each) => each.detach().clone());
        const norm = tw.nn.utils[name]([a, b, unused], ...options);
        return [norm?.item() ?? 0, ...a.grad.tolist(), b.grad.item()];
      };
      return [
        clip('clipGradNorm_', 1),
        clip('clipGradNorm_', 9),
        clip('clipGradNorm_', 2, Infinity),
        clip('clipGradValue_', 3.5),
      ];
    });
    expect(found).toEqual(
      near([
        [5, 0.6, 0, -0.8],
        [5, 3, 0, -4],
        [4, 1.5, 0, -2],
        [0, 3, 0, -3.5],
      ]),
    );
  });

  test("a sparse parameter's stored values are trained", async () => {
    const trained = await run((tw, device) => {
      const weight = new tw.nn.Parameter(
        tw
          .tensor(
            [
              [0, 2],
              [3, 0],
            ],
            { device },
          )
          .toSparse(),
      );
      const optimizer = new tw.optim.Adam([weight], 0.5);
      weight
        .matmul(tw.ones(2, 1, { device }))
        .sum()
        .backward();
      optimizer.step();
      optimizer.loadStateDict(optimizer.stateDict());
      return weight.toDense().tolist();
    });
    expect(trained).toEqual(
      near([
        [0, 1.5],
        [2.5, 0],
      ]),
    );
  });
});
