// What the op table cannot express: callbacks, randomness, text and images.
import { near, onEachDevice } from '../support/devices.js';

onEachDevice((run, device) => {
  test('a custom function differentiates, twice, and frees what it saved', async () => {
    const [derivatives, message, leaked] = await run((tw, device) => {
      class Cube extends tw.autograd.Function {
        static forward(context, x, scale) {
          context.saveForBackward(x);
          context.scale = scale;
          return [x.pow(3).mul(scale), x.clone()];
        }
        static backward(context, gradient, unused) {
          if (context.scale < 0) throw new Error('mine');
          return [
            gradient
              .mul(context.savedTensors[0].square())
              .mul(3 * context.scale)
              .add(unused),
            null,
          ];
        }
      }
      const before = tw.memory()[device].bytes;
      const results = tw.scope(() => {
        const x = tw.tensor(2, { device, requiresGrad: true });
        const [first] = tw.autograd.grad(Cube.apply(x, 10)[0], x, { createGraph: true });
        first.backward();
        try {
          Cube.apply(x, -1)[0].backward();
        } catch ({ message }) {
          return [[first.item(), x.grad.item()], message];
        }
      });
      return [...results, tw.memory()[device].bytes - before];
    });
    expect([derivatives, message, leaked]).toEqual([[120, 120], 'mine', 0]);
  });

  test('a custom function that returns its input gives a tensor of its own', async () => {
    const results = await run((tw, device) => {
      class Reverse extends tw.autograd.Function {
        static forward = (_context, x, _optional) => x;
        static backward = (_context, gradient) => [gradient.neg(), null];
      }
      const x = tw.ones(1, { device, requiresGrad: true });
      const hidden = x.mul(2);
      const reversed = Reverse.apply(hidden).mul_(5);
      reversed.add(hidden).backward();
      return [hidden.item(), x.grad.item(), tw.noGrad(() => Reverse.apply(x)) === x];
    });
    expect(results).toEqual([2, -8, false]);
  });

  test('random ops have the right distributions', async () => {
    const results = await run((tw, device) => {
      const count = 4000;
      const shares = (draws) => draws.flatten().bincount().div(count).tolist();
      const weights = tw.tensor([1, 0, 3], { device });
      const kept = tw.nn.functional.dropout(tw.ones(count, { device }), 0.25);
      return [
        shares(tw.randint(1, 3, [count], { device })),
        shares(tw.randint(2, { size: [count], device })),
        shares(tw.zeros(count, { device }).bernoulli_().long()),
        shares(tw.zeros(count, { device, dtype: 'int32' }).bernoulli_(tw.tensor([0.25], { device }))),
        shares(weights.multinomial(count, true)),
        shares(weights.expand(count, 3).multinomial(1)),
        shares(tw.full([count], 0.25, { device }).bernoulli().long()),
        [kept.mean().item(), kept.amax().item()],
        [tw.randperm(50, { device }).sort().values.eq(tw.arange(50, { device })).all().item()],
      ];
    });
    expect(results).toEqual(
      near(
        [
          [0, 0.5, 0.5],
          [0.5, 0.5],
          [0.5, 0.5],
          [0.75, 0.25],
          [0.25, 0, 0.75],
          [0.25, 0, 0.75],
          [0.75, 0.25],
          [1, 4 / 3],
          [1],
        ],
        1,
      ),
    );
  });

  test('random integers are the same on every device', async () => {
    const [here, cpu] = await run((tw, device) =>
      [device, 'cpu'].map((each) => {
        tw.manualSeed(3);
        return [tw.randint(1e9, [5], { device: each }).tolist(), tw.randperm(9, { device: each }).tolist()];
      }),
    );
    expect(here).toEqual(cpu);
  });

  test('batchNormInference writes another float type into a strided output', async () => {
    const values = await run((tw, device) => {
      const whole = tw.zeros(2, 4, { device, dtype: 'float16' });
      const [mean, variance] = [
        [1, 2],
        [4, 1],
      ].map((data) => tw.tensor(data, { device }));
      tw.batchNormInference(
        tw.tensor(
          [
            [5, 0],
            [3, 7],
          ],
          { device },
        ),
        { mean, variance, eps: 0, activation: 'relu', out: whole.at(':', '::2') },
      );
      return whole.tolist();
    });
    expect(values).toEqual([
      [2, 0, 0, 0],
      [1, 0, 5, 0],
    ]);
  });

  test("tensors print in PyTorch's layout", async () => {
    const texts = await run((tw, device) =>
      [
        tw.tensor(
          [
            [1, -2.5],
            [Number.NaN, 4],
          ],
          { device },
        ),
        tw.tensor([1e-5, 1], { device }),
        tw.tensor(3, { device }),
        tw.tensor(Float32Array.of(-0), { device }),
        tw.arange(2000, { device }),
        tw.tensor([true, false], { device }),
      ].map(String),
    );
    const expected = [
      '[[ 1.0000, -2.5000],\n        [    nan,  4.0000]]',
      '[1.0000e-05, 1.0000e+00]',
      '3.',
      '[-0.]',
      '[   0,    1,    2,  ..., 1997, 1998, 1999]',
      '[ true, false]',
    ];
    expect(texts).toEqual(expected.map((text) => `tensor(${text}${device === 'cpu' ? '' : `, device='${device}'`})`));
  });

  test('pixels survive a round trip', async () => {
    const [channels, pixels] = await run(async (tw, device) => {
      const image = tw.fromPixels(
        { data: Uint8ClampedArray.of(1, 2, 3, 4, 5, 6, 7, 8), width: 2, height: 1 },
        { device },
      );
      return [image.view(-1).view(3, 1, 2).tolist(), [...(await tw.toPixels(image.div(255))).data]];
    });
    expect([channels, pixels]).toEqual([
      [[[1, 5]], [[2, 6]], [[3, 7]]],
      [1, 2, 3, 255, 5, 6, 7, 255],
    ]);
  });
});
