import { near, onEachDevice } from '../support/devices.js';

onEachDevice((run) => {
  test('traces once for each key, and replays with fresh values at any offset', async () => {
    const result = await run((tw, device) =>
      tw.scope(() => {
        let traces = 0;
        const fast = tw.compile(({ x }, power) => {
          traces++;
          return [x.pow(power).add(1), new Map([['top', x.max(0)]]), 'text'];
        });
        const data = tw.arange(8, { dtype: 'float32', device });
        const calls = [0, 2, 5].map((start) => fast({ x: data.narrow(0, start, 3) }, 2));
        const replayed = traces;
        const others = [
          fast({ x: data.narrow(0, 0, 3) }, 3),
          fast({ x: data.at('::3') }, 2),
          fast({ x: data.at(':2') }, 2),
        ];
        const [, extra, text] = calls[2];
        const values = [...calls, ...others].map(([y]) => y.tolist());
        return { values, replayed, traces, text, top: [extra.get('top').values.item(), extra.get('top')[1].item()] };
      }),
    );
    expect(result).toEqual({
      values: [
        [1, 2, 5],
        [5, 10, 17],
        [26, 37, 50],
        [1, 2, 9],
        [1, 10, 37],
        [1, 2],
      ],
      replayed: 1,
      traces: 4,
      text: 'text',
      top: [7, 2],
    });
  });

  test('reads captured tensors live, even when one was also the first argument', async () => {
    const result = await run((tw, device) =>
      tw.scope(() => {
        let w = tw.tensor([1, 2], { device });
        const fast = tw.compile((x) => x.mul(w.square()));
        const x = tw.tensor([10, 10], { device });
        const seen = [fast(w), fast(x), fast(x)];
        w.add_(1);
        seen.push(fast(x));
        w.dispose();
        w = tw.tensor([5, 6], { device });
        return [...seen, fast(x)].map((each) => each.tolist());
      }),
    );
    expect(result).toEqual([
      [1, 8],
      [10, 40],
      [10, 40],
      [40, 90],
      [250, 360],
    ]);
  });

  test('replays writes in place, also between arguments that alias, and never shares an output', async () => {
    const result = await run((tw, device) =>
      tw.scope(() => {
        const total = tw.zeros(2, { device });
        const fast = tw.compile((a, b) => {
          const doubled = b.mul(2);
          a.add_(1);
          total.add_(a);
          return [doubled.add(b), tw.tensor([7, 8], { device }), tw.zeros(2, { device })];
        });
        const [a, b] = [tw.ones(2, { device }), tw.ones(2, { device })];
        const calls = [fast(a, b), fast(a, b), fast(a, a.view(2))];
        for (const output of calls[1].slice(1)) output.add_(100);
        return [fast(a, b), calls.map(([first]) => first), [a, total]].map((each) => each.map((t) => t.at(0).item()));
      }),
    );
    expect(result).toEqual([
      [3, 7, 0],
      [3, 3, 10],
      [5, 14],
    ]);
  });

  test('draws the same random numbers as eager code, used or not', async () => {
    const [eager, compiled] = await run((tw, device) =>
      tw.scope(() => {
        const sample = (x) => [tw.rand(3, { device }), tw.nn.functional.dropout(x.add(tw.randnLike(x)))][1];
        return [sample, tw.compile(sample)].map((fn) => {
          tw.manualSeed(5);
          return [...[0, 1, 2].map(() => fn(tw.ones(6, { device })).tolist()), tw.rand(2).tolist()];
        });
      }),
    );
    expect(compiled).toEqual(near(eager, 5));
    expect(eager[1]).not.toEqual(eager[2]);
  });

  test('sets and accumulates gradients, and returns a backpropagated loss detached', async () => {
    const result = await run((tw, device) =>
      tw.scope(() => {
        let traces = 0;
        const w = tw.tensor([1, 2], { device, requiresGrad: true });
        const step = tw.compile((x) => {
          traces++;
          const loss = x.mul(w).square().sum();
          loss.backward();
          return loss;
        });
        const seen = [1, 2, 3, 1, 2].map((value, i) => {
          if (i === 3) w.grad = null;
          const loss = step(tw.full([2], value, { device }));
          return [loss.item(), loss.requiresGrad, w.grad.at(0).item()];
        });
        return { seen, traces };
      }),
    );
    const seen = [
      [5, false, 2],
      [20, false, 10],
      [45, false, 28],
      [5, false, 2],
      [20, false, 10],
    ];
    expect(result).toEqual({ seen, traces: 2 });
  });

  test('gives eager results where it cannot replay', async () => {
    const result = await run((tw, device) =>
      tw.scope(() => {
        const warnings = [];
        const { warn } = console;
        console.warn = (message) => warnings.push(message);
        const w = tw.tensor([3], { device, requiresGrad: true });
        const functions = [(x) => x.mul(x.sum().item()), (x) => x.maskedSelect(x.gt(1)), (x) => x.mul(w)].map(
          tw.compile,
        );
        const inputs = [
          [1, 2],
          [3, 4],
          [5, 6],
        ].map((values) => tw.tensor(values, { device }));
        const values = functions.map((fast) => inputs.map((x) => fast(x).tolist()));
        functions[2](inputs[0]).sum().backward();
        console.warn = warn;
        return { values, warnings, grad: w.grad.item() };
      }),
    );
    expect(result).toEqual({
      values: [
        [
          [3, 6],
          [21, 28],
          [55, 66],
        ],
        [[2], [3, 4], [5, 6]],
        [
          [3, 6],
          [9, 12],
          [15, 18],
        ],
      ],
      warnings: [/reads a tensor's values/, /reads a tensor's values/, /requires a gradient/].map(
        expect.stringMatching,
      ),
      grad: 3,
    });
  });

  test('checks indices at each replay, and leaks nothing on the way out', async () => {
    const result = await run((tw, device) => {
      const before = tw.memory()[device];
      const codes = tw.scope(() => {
        const table = tw.arange(4, { device });
        const fast = tw.compile((index, fails) => (fails ? table.view(3) : table.mul(2).indexSelect(0, index)));
        const attempt = (position, fails = false) => {
          try {
            return fast(tw.tensor([position], { dtype: 'int64', device }), fails).item();
          } catch (error) {
            return error.code;
          }
        };
        const codes = [attempt(0, true), attempt(1), attempt(4), attempt(3)];
        for (let size = 1; size < 40; size++) fast(tw.zeros(size, { dtype: 'int64', device }), false).tolist();
        fast.dispose();
        return codes;
      });
      return { codes, leaked: tw.memory()[device].bytes - before.bytes };
    });
    expect(result).toEqual({ codes: ['SHAPE_MISMATCH', 2, 'INDEX_OUT_OF_RANGE', 6], leaked: 0 });
  });

  test('checks captured indices before what was folded from them is redone', async () => {
    const result = await run((tw, device) =>
      tw.scope(() => {
        const [index, one] = [tw.tensor([1n], { device }), tw.ones(1, { device })];
        const fast = tw.compile((x) => tw.zeros(2, { device }).indexAdd(0, index, one).add(x));
        return [1, 1, 2 ** 29, 2 ** 29, 0].map((position) => {
          index.fill_(position);
          try {
            return fast(one).tolist();
          } catch (error) {
            return error.code;
          }
        });
      }),
    );
    expect(result).toEqual([[1, 2], [1, 2], 'INDEX_OUT_OF_RANGE', 'INDEX_OUT_OF_RANGE', [2, 1]]);
  });

  test('runs a residual block as two convolutions, and compiles nothing after warmup', async () => {
    const result = await run(async (tw, device) => {
      const F = tw.nn.functional;
      const [x, w, mean, variance] = [[1, 8, 6, 6], [8, 8, 3, 3], [8], [8]].map((shape) => tw.rand(shape, { device }));
      const layer = (input) => F.batchNorm(F.conv2d(input, w, { padding: 1 }), mean, variance);
      const block = (input) =>
        layer(F.silu(layer(input)))
          .add_(input)
          .relu_();
      const fast = tw.compile(block);
      await fast.warmup(x);
      const { shaderCompilations } = tw.stats();
      fast(x).tolist();
      const compiledLater = tw.stats().shaderCompilations - shaderCompilations;
      const profile = tw.profile(() => fast(x));
      return {
        compiledLater,
        agrees: tw.allclose(profile.result, block(x), 1e-4),
        commands: profile.commands.map(({ name, count }) => [name, count]),
        table: profile.table({ byShape: true }),
        events: JSON.parse(profile.chromeTrace()).traceEvents.map(({ name, dur }) => [name, dur >= 0]),
      };
    });
    expect(result).toEqual({
      compiledLater: 0,
      agrees: true,
      commands: [['Convolution', 2]],
      table: expect.stringMatching(/100% +2 {2}Convolution \[1, 8, 6, 6\], \[8, 8, 3, 3\]/),
      events: [
        ['Convolution', true],
        ['Convolution', true],
      ],
    });
  });

  test('later replays follow changes of weights, offsets, aliasing and numbers on the CPU, and keep no memory', async () => {
    const found = await run((tw, device) => {
      const F = tw.nn.functional;
      const bytes = () => tw.memory()[device].bytes;
      const before = bytes();
      const errors = tw.scope(() => {
        const [weight, images, other] = [
          [32, 32, 3, 3],
          [6, 32, 12, 12],
          [1, 32, 12, 12],
        ].map((shape) => tw.randn(shape, { device }));
        const gain = tw.tensor(1);
        const body = (x, y) =>
          F.maxPool2d(F.conv2d(x, weight, { padding: 1 }), 2)
            .mul(gain)
            .sum(1)
            .add(x.dist(y));
        const fast = tw.compile(body);
        const errorAt = (start, isAliased) => {
          const x = images.narrow(0, start, 1);
          const y = isAliased ? images.narrow(0, 0, 1) : other;
          const expected = body(x, y);
          return Math.max(...[0, 1, 2].map(() => fast(x, y).sub(expected).norm().div(expected.norm()).item()));
        };
        const all = [errorAt(0, false), errorAt(3, false), errorAt(3, true), errorAt(3, false)];
        weight.neg_();
        all.push(errorAt(3, false));
        gain.fill_(5);
        all.push(errorAt(3, false));
        fast.dispose();
        return all;
      });
      return { errors, kept: bytes() - before };
    });
    expect(found).toEqual({ errors: near(Array(6).fill(0), 5), kept: 0 });
  });

  test('a warmup with effects counts as one call', async () => {
    const result = await run(async (tw, device) => {
      const total = tw.zeros(2, { device });
      const fast = tw.compile((x) => total.add_(x.mul(3).cumsum(0)));
      await fast.warmup(tw.ones(2, { device }));
      return fast(tw.ones(2, { device })).tolist();
    });
    expect(result).toEqual([6, 12]);
  });
});
