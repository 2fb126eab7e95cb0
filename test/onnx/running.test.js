import { near, onEachDevice } from '../support/devices.js';
import { floats, ints, values } from '../support/onnx-builder.js';
import { noise } from '../support/onnx-peer.js';
import { modelRunner } from '../support/onnx-running.js';

/** Flattens all but the batch, as exporters spell that out, and then applies two layers. */
const network = {
  inputs: { x: ['float32', 'batch', 2, 'width'] },
  weights: { zero: ints([0]), rest: ints([-1]), w1: noise(4, 40), b1: noise(40), w2: noise(40, 1) },
  nodes: [
    ['Shape', 'x', 'shape'],
    ['Gather', 'shape zero', 'batch'],
    ['Concat', 'batch rest', 'wanted', { axis: 0 }],
    ['Reshape', 'x wanted', 'rows'],
    ['Gemm', 'rows w1 b1', 'sums'],
    ['Relu', 'sums', 'hidden'],
    ['MatMul', 'hidden w2', 'y'],
  ],
  outputs: { y: ['float32', 'batch', 1] },
};

onEachDevice((run, device) => {
  const withModel = modelRunner(run);

  test('a repeated shape is compiled, to fewer commands and the same result', async () => {
    const [eager, , compiled] = await withModel(network, (tw, model) => {
      const x = tw.randn(3, 2, 2);
      return [1, 2, 3].map(() => {
        const { result, commands } = tw.profile(() => model.run({ x }).y);
        return { y: result.tolist(), commands: commands.reduce((total, { count }) => total + count, 0) };
      });
    });
    expect(compiled.y).toEqual(near(eager.y));
    expect(compiled.commands).toBeLessThan(eager.commands);
  });

  test('a branch on a shape is compiled with the nodes around it, for each shape', async () => {
    const branch = (node) => ({ nodes: [node], outputs: { result: 'float32' } });
    const squeezing = {
      inputs: { x: ['float32', 'rows', 2] },
      weights: { zero: ints([0]), one: ints([1]) },
      nodes: [
        ['Neg', 'x', 'negated'],
        ['Shape', 'x', 'rows', { end: 1 }],
        ['Equal', 'rows one', 'single'],
        [
          'If',
          'single',
          'chosen',
          { then_branch: branch(['Squeeze', 'negated zero', 'result']), else_branch: branch(['Abs', 'x', 'result']) },
        ],
        ['Add', 'chosen chosen', 'y'],
      ],
      outputs: ['y'],
      opset: 15,
    };
    const { results, commands } = await withModel(squeezing, async (tw, model, device) => {
      const results = [];
      for (let value = 1; value <= 3; value++) {
        for (const rows of [1, 2]) {
          const x = tw.full([rows, 2], value, { device });
          const { y } = await model.runAsync({ x });
          results.push(y.tolist());
          for (const tensor of [x, y]) tensor.dispose();
        }
      }
      return tw.scope(() => {
        const x = tw.zeros([2, 2], { device });
        return { results, commands: tw.profile(() => model.run({ x })).commands.map(({ count }) => count) };
      });
    });
    const pair = (value) => [value, value];
    expect(results).toEqual([2, 4, 6].flatMap((value) => [pair(-value), pair(pair(value))]));
    expect(commands).toEqual([1]);
  });

  test('after warmup, a run compiles no shader', async () => {
    const compilations = await withModel(network, async (tw, model) => {
      const x = tw.ones(5, 2, 2);
      await model.warmup({ x });
      const before = tw.stats().shaderCompilations;
      tw.scope(() => void model.run({ x }));
      x.dispose();
      return [before, tw.stats().shaderCompilations];
    });
    expect(compilations).toEqual([expect.any(Number), compilations[0]]);
  });

  test('what warmup compiles also serves runs inside noGrad', async () => {
    const [plain, inside] = await withModel(network, async (tw, model) => {
      const x = tw.ones(5, 2, 2);
      await model.warmup({ x });
      const commands = () =>
        tw
          .profile(() => tw.scope(() => void model.run({ x })))
          .commands.map(({ name, count }) => `${count} ${name}`)
          .sort();
      const lists = [commands(), tw.noGrad(commands)];
      x.dispose();
      return lists;
    });
    expect(inside).toEqual(plain);
  });

  test('a decoder, whose shapes change at every step, compiles nothing new', async () => {
    const decoder = {
      inputs: { token: ['float32', 1, 1, 4], past: ['float32', 1, 'length', 4] },
      nodes: [
        ['Concat', 'past token', 'present', { axis: 1 }],
        ['Attention', 'token present present', 'y', { q_num_heads: 2, kv_num_heads: 2 }],
      ],
      outputs: ['y', 'present'],
      opset: 23,
    };
    const counts = await withModel(decoder, (tw, model, device) => {
      let past = tw.zeros([1, 0, 4], { device });
      return Array.from({ length: 20 }, () => {
        past = model.run({ token: tw.ones(1, 1, 4), past }).present;
        return tw.stats().shaderCompilations;
      });
    });
    expect(counts.slice(9)).toEqual(Array(11).fill(counts[8]));
  });

  test('a feed that decides a shape is compiled for by value, and read from no GPU', async () => {
    const model = {
      inputs: { x: ['float32', 6], size: ['int32', 2] },
      nodes: [
        ['Cast', 'size', 'shape', { to: 7 }],
        ['Reshape', 'x shape', 'rows'],
        ['Softmax', 'rows', 'y'],
      ],
      outputs: ['y'],
    };
    const { shapes, reads } = await withModel(model, (tw, model) => {
      const before = tw.stats().readBacks;
      const shapes = [2, 2, 2, 3, 3, 3, 2].map((rows) =>
        model.run({ x: tw.ones(6), size: tw.tensor([rows, -1], 'int32') }).y.shape.join(),
      );
      return { shapes, reads: tw.stats().readBacks - before };
    });
    expect({ shapes, reads }).toEqual({ shapes: ['2,3', '2,3', '2,3', '3,2', '3,2', '3,2', '2,3'], reads: 0 });
  });

  test('a trainable model learns, and compiled runs see its new weights', async () => {
    const { names, losses } = await withModel(
      network,
      (tw, model, device) => {
        const [x, target] = [tw.arange(8, { device }).float().div(8).view(2, 2, 2), tw.tensor([[1], [-1]], { device })];
        const loss = () => tw.nn.functional.mseLoss(model.run({ x }).y, target);
        const measure = () => [1, 2, 3].map(() => tw.noGrad(loss).item());
        const optimizer = new tw.optim.SGD(model.parameters(), { lr: 0.01 });
        const before = measure();
        for (let step = 0; step < 40; step++) {
          optimizer.zeroGrad();
          loss().backward();
          optimizer.step();
        }
        optimizer.dispose();
        return { names: model.namedParameters().map(([name]) => name), losses: [before, measure(), loss().item()] };
      },
      { trainable: true },
    );
    const [before, after, eager] = losses;
    expect(names).toEqual(['w1', 'b1', 'w2']);
    expect(eager).toBeLessThan(before[0] / 2);
    expect(after).toEqual(near([eager, eager, eager]));
  });

  test('a whole training step compiles, and takes the same steps', async () => {
    const train = (wrap) => `(tw, model, device) => {
      const [x, optimizer] = [tw.ones([3, 2, 2], { device }), new tw.optim.SGD(model.parameters(), { lr: 0.01 })];
      const step = ${wrap}((x) => {
        optimizer.zeroGrad();
        const loss = model.run({ x }).y.square().mean();
        loss.backward();
        optimizer.step();
        traces++;
        return loss;
      });
      let traces = 0;
      const losses = Array.from({ length: 8 }, () => step(x).item());
      step.dispose?.();
      optimizer.dispose();
      return { losses, traces };
    }`;
    const eager = await withModel(network, train(''), { trainable: true });
    const compiled = await withModel(network, train('tw.compile'), { trainable: true });
    expect(compiled.losses).toEqual(near(eager.losses));
    expect(compiled.traces).toBeLessThan(4);
  });

  test('gradients reach the feeds of a model that is not trainable', async () => {
    const model = {
      inputs: { x: ['float32', 2] },
      weights: { w: floats([3, 4]) },
      nodes: [['Mul', 'x w', 'y']],
      outputs: ['y'],
    };
    const result = await withModel(model, (tw, model) => {
      const x = tw.ones([2], { requiresGrad: true });
      for (let run = 0; run < 3; run++) model.run({ x }).y.sum().backward();
      return [model.parameters().length, x.grad.tolist()];
    });
    expect(result).toEqual([0, [9, 12]]);
  });

  test('sequences are arrays, optionals may be null, and an initializer is its input’s default', async () => {
    const model = {
      inputs: { list: { sequence: 'float32' }, maybe: { optional: 'float32' }, extra: ['float32', 1] },
      weights: { extra: floats([7]) },
      nodes: [
        ['SequenceInsert', 'list extra', 'longer'],
        ['OptionalHasElement', 'maybe', 'given'],
      ],
      outputs: ['longer', 'given', 'maybe'],
    };
    const results = await withModel(model, (tw, model) =>
      [{}, {}, {}, { maybe: tw.ones(1), extra: tw.zeros(1) }].map((feeds) => {
        const { longer, given, maybe } = model.run({ list: [tw.ones(2)], ...feeds });
        return [longer.map((each) => each.tolist()), given.item(), maybe?.tolist() ?? null];
      }),
    );
    expect(results).toEqual([...Array(3).fill([[[1, 1], [7]], 0, null]), [[[1, 1], [0]], 1, [1]]]);
  });

  test('writing to an output changes no weight', async () => {
    const model = {
      inputs: { shape: ['int64', 2] },
      weights: { large: floats(Array(100).fill(1)), small: floats([1]) },
      nodes: [
        ['Reshape', 'large shape', 'viewed'],
        ['Identity', 'small', 'same'],
      ],
      outputs: ['large', 'viewed', 'same'],
    };
    const sums = await withModel(model, (tw, model) =>
      [1, 2, 3, 4].map(() =>
        Object.values(model.run({ shape: tw.tensor([10n, 10n]) })).map((y) => y.add_(1).sum().item()),
      ),
    );
    expect(sums).toEqual(Array(4).fill([200, 200, 2]));
  });

  /** Every weight is 1. */
  const packedOnes = (attributes) => ({
    inputs: { x: ['float32', 'rows', 256] },
    weights: {
      packed: values('uint8', Array(64 * 128).fill(0x99), [64, 8, 16]),
      scales: floats(Array(64 * 8).fill(1)),
    },
    nodes: [
      ['com.microsoft.MatMulNBits', 'x packed scales', 'y', { K: 256, N: 64, bits: 4, block_size: 32, ...attributes }],
    ],
    outputs: ['y'],
  });

  test('MatMulNBits keeps its weights packed, through eager and compiled runs of several shapes', async () => {
    const { sums, bytes } = await withModel(packedOnes(), (tw, model, device) => {
      const sumOf = (rows) =>
        tw.scope(() =>
          model
            .run({ x: tw.ones(rows, 256) })
            .y.mean()
            .item(),
        );
      const sums = [1, 1, 1, 2, 2, 2].map(sumOf);
      const held = tw.memory({ detailed: true })[device];
      return { sums, bytes: held.bytes + (held.packedBytes ?? 0) };
    });
    expect(sums).toEqual(Array(6).fill(256));
    expect(bytes).toBeLessThan(64 * 256);
  });

  test('MatMulNBits rounds its activations only at accuracy_level 4, and only on the CPU', async () => {
    const sum = (tw, model) => {
      const x = tw.tensor(Array.from({ length: 256 }, (_, i) => (i % 32 ? 0.25 : 127)));
      return model
        .run({ x: x.view(1, 256) })
        .y.at(0, 0)
        .item();
    };
    const [exact, rounded] = [8 * (127 + 31 * 0.25), 8 * 127];
    expect(await withModel(packedOnes(), sum)).toBe(exact);
    expect(await withModel(packedOnes({ accuracy_level: 1 }), sum)).toBe(exact);
    expect(await withModel(packedOnes({ accuracy_level: 4 }), sum)).toBe(device === 'cpu' ? rounded : exact);
  });

  if (device !== 'webgl') return;

  test('float16 precision halves the weights, and keeps the declared dtypes', async () => {
    const measure = (tw, model) => {
      const bytes = tw.memory().webgl.bytes;
      const { y } = model.run({ x: tw.linspace(0, 1, 8).view(2, 2, 2) });
      return { bytes, dtype: y.dtype, y: y.tolist() };
    };
    const [full, half] = [
      await withModel(network, measure),
      await withModel(network, measure, { precision: 'float16' }),
    ];
    expect(half).toEqual({ bytes: full.bytes / 2, dtype: 'float32', y: near(full.y, 1) });
  });

  test('float16 precision keeps a mask of the lowest float finite', async () => {
    const model = {
      inputs: { hidden: ['float32', 2] },
      weights: { lowest: floats([-3.4e38, -3.4e38]), scalar: floats(-3.4e38) },
      nodes: [
        ['Mul', 'hidden lowest', 'mask'],
        ['Mul', 'hidden scalar', 'other'],
        ['Sub', 'mask other', 'y'],
      ],
      outputs: { y: 'float32' },
    };
    const run = (tw, model) => model.run({ hidden: tw.tensor([0, 1]) }).y.tolist();
    expect(await withModel(model, run, { precision: 'float16' })).toEqual([expect.closeTo(0), 0]);
  });
});
