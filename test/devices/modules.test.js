import * as tw from 'tensorweft';
import { near, onEachDevice } from '../support/devices.js';
import { readFixture } from '../support/fixtures.js';

const RECORDS = readFixture('modules.jsonl');
const replay = async (tw, device, [name, record]) =>
  (await import('../../test/support/modules.js'))[name](tw, device, record);

/** Matches each element to within 10⁻⁴ of its own size, plus 10⁻⁵ for the terms that cancel in it. */
function close({ shape, data }) {
  return { shape, data: data.map((value) => near(value, -Math.log10(2 * (1e-4 * Math.abs(value) + 1e-5)))) };
}

test('every module has a record', () => {
  const untested = Object.keys(tw.nn).filter(
    (name) => tw.nn[name].prototype instanceof tw.nn.Module && !RECORDS.some(({ module }) => module === name),
  );
  expect(untested.sort()).toEqual(['ModuleDict', 'ModuleList', 'ParameterDict', 'ParameterList']);
});

onEachDevice((run, device) => {
  test.each(RECORDS)("$module $named has PyTorch's keys, outputs, gradients and statistics", async (record) => {
    expect(await run(replay, ['runModule', record])).toEqual({
      keys: Object.keys(record.state),
      outputs: record.outputs.map(close),
      gradients: record.gradients.map(close),
      buffers: record.buffers.map(close),
      evaluated: close(record.evaluated),
    });
  });

  // Modules fill their members with the same ops on either device.
  const starts = readFixture('starting-values.jsonl').filter(({ init }) => init || device === 'cpu');
  test.each(starts.map((record) => [record.init ?? record.module, record]))(
    "%s starts with PyTorch's distribution",
    async (_, record) => {
      const expected = Object.entries(record.spreads).map(([key, { count, quantiles }]) => {
        // About five standard errors of the difference between two samples' outer quantiles, were they normal.
        const tolerance = (4.5 * (quantiles[4] - quantiles[0])) / Math.sqrt(count) + 1e-6;
        return [key, near(quantiles, -Math.log10(2 * tolerance))];
      });
      expect(await run(replay, ['startingValues', record])).toEqual(expected);
    },
  );

  test('the structured initialisers', async () => {
    const found = await run((tw, device) => {
      const { init } = tw.nn;
      const blank = (...shape) => new tw.nn.Parameter(tw.full(shape, 7, { device }));
      const [wide, tall] = [init.orthogonal_(blank(5, 4, 3), 2).flatten(1), init.orthogonal_(blank(9, 3))];
      const far = init.truncNormal_(blank(4000), { a: 7, b: 9 });
      return {
        gram: [wide.matmul(wide.t()).div(4), tall.t().matmul(tall)].map((each) =>
          each
            .sub(tw.eye(each.size(0), { device }))
            .abs()
            .amax()
            .item(),
        ),
        eye: init.eye_(blank(2, 3)).tolist(),
        dirac: init
          .dirac_(blank(4, 1, 3), 2)
          .flatten(1)
          .tolist(),
        zerosInColumns: init.sparse_(blank(10, 3), 0.25).eq(0).sum(0).tolist(),
        constants: [init.ones_(blank(1)).item(), init.zeros_(blank(1)).item()],
        farMean: far.mean().item(),
      };
    });
    expect(found).toEqual({
      gram: near([0, 0], 5),
      eye: [
        [1, 0, 0],
        [0, 1, 0],
      ],
      dirac: [
        [0, 1, 0],
        [0, 0, 0],
        [0, 1, 0],
        [0, 0, 0],
      ],
      zerosInColumns: [3, 3, 3],
      constants: [1, 0],
      farMean: near(7.1375, 1.7), // φ(7) / (1 - Φ(7))
    });
  });

  test('dropout acts in training only, inside attention and between recurrent layers too', async () => {
    const differs = await run((tw, device) => {
      const x = tw.ones(6, 4, { device });
      const cases = [
        [new tw.nn.Dropout(), x],
        [new tw.nn.GRU(4, 4, 2, { dropout: 0.5 }), x],
        [new tw.nn.MultiheadAttention(4, 2, 0.5), x, x, x],
      ];
      return [true, false].map((mode) =>
        cases.map(([module, ...inputs]) => {
          const output = () =>
            String(
              [
                module
                  .to(device)
                  .train(mode)
                  .forward(...inputs),
              ]
                .flat()[0]
                .tolist(),
            );
          return new Set([output(), output()]).size === 2;
        }),
      );
    });
    expect(differs).toEqual([
      [true, true, true],
      [false, false, false],
    ]);
  });
});
