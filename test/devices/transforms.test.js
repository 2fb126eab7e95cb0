import { near, onEachDevice } from '../support/devices.js';
import { readFixture } from '../support/fixtures.js';

/** The programs of test/oracle/transforms.py. It gives the tensors in one's result. */
function runProgram(tw, device, name) {
  const { func, nn } = tw;
  const wave = (shape, phase = 0) => {
    const values = Array.from({ length: shape.reduce((a, b) => a * b, 1) }, (_, i) => Math.sin(i * 1.7 + phase));
    return tw.tensor(values, { shape, device });
  };
  const filled = (model) => {
    for (const [index, parameter] of model.parameters().entries()) parameter.data = wave(parameter.shape, index).div(2);
    return model;
  };
  const perSampleGradients = (model, inputs) => {
    const loss = (parameters, x, label) =>
      nn.functional.crossEntropy(func.functionalCall(model, parameters, x.unsqueeze(0)), label.unsqueeze(0));
    const labels = tw.arange(inputs.size(0), { device }).remainder(3);
    return tw.vmap(func.grad(loss), [null, 0, 0])(model.stateDict(), inputs, labels);
  };
  const mlp = () => filled(new nn.Sequential(new nn.Linear(4, 5), new nn.Tanh(), new nn.Linear(5, 3)));
  const cnn = () => {
    const features = [new nn.Conv2d(2, 4, 3, { padding: 1 }), new nn.GroupNorm(2, 4), new nn.ReLU()];
    return filled(new nn.Sequential(...features, new nn.MaxPool2d(2), new nn.Flatten(), new nn.Linear(16, 3)));
  };
  const pair = (x, y) => ({ product: x.matmul(y).tanh(), total: x.square().sum().mul(y).exp() });
  const [x, y] = [wave([2, 3]).div(2), wave([3], 1)];

  const programs = {
    'per-sample gradients of an MLP': () => perSampleGradients(mlp(), wave([64, 4])),
    'per-sample gradients of a CNN': () => perSampleGradients(cnn(), wave([3, 2, 4, 4])),
    vjp() {
      const [value, pullBack] = func.vjp(pair, x, y);
      return [value, pullBack({ total: wave([3], 3), product: wave([2], 2) })];
    },
    jvp: () => func.jvp(pair, [x, y], [wave([2, 3], 2), wave([3], 3)]),
    jacrev: () => func.jacrev(pair, [0, 1], { chunkSize: 2 })(x, y),
    jacfwd: () => func.jacfwd(pair, [0, 1])(x, y),
    hessian: () => func.hessian((a, b) => pair(a, b).product.prod(), [0, 1])(x, y),
    'a gradient through a batch of Laplacians'() {
      const model = mlp();
      const hessian = func.hessian((at) => model.forward(at).sum());
      const laplacians = tw.vmap((at) => hessian(at).trace())(wave([6, 4]));
      return [laplacians, tw.autograd.grad(laplacians.square().sum(), model.parameters().slice(0, 3))];
    },
    'a gradient through a step of descent'() {
      const slope = func.grad((at) => wave([3, 2]).matmul(at).sin().square().sum());
      const outer = (w) =>
        wave([4, 2], 1)
          .matmul(w.sub(slope(w), { alpha: 0.1 }))
          .cos()
          .sum();
      return func.gradAndValue(outer)(wave([2]));
    },
    'two derivatives through a checkpoint'() {
      const model = mlp();
      const loss = tw.utils.checkpoint
        .checkpoint((at) => model.forward(at), wave([2, 4]))
        .square()
        .sum();
      const first = tw.autograd.grad(loss, model.parameters(), { createGraph: true });
      return [first, tw.autograd.grad(tw.stack(first.map((each) => each.square().sum())).sum(), model.parameters())];
    },
  };
  const flatten = (tree) => (tw.isTensor(tree) ? [tree] : Object.values(tree).flatMap(flatten));
  return flatten(programs[name]()).map((each) => ({ shape: each.shape, data: each.flatten().tolist() }));
}

onEachDevice((run) => {
  test.each(readFixture('transforms.jsonl'))("$name: PyTorch's results", async ({ name, tensors }) => {
    expect(await run(runProgram, name)).toEqual(tensors.map(({ shape, data }) => ({ shape, data: near(data, 3) })));
  });

  test('vmap runs as many commands for a large batch as for a small one', async () => {
    const counts = await run(async (tw, device) => {
      const weight = tw.randn(3, 4, { device });
      const gradients = tw.vmap(
        tw.func.grad((w, x) => w.matmul(x).softmax(0).max()),
        [null, 0],
      );
      const counts = [];
      for (const size of [2, 50]) {
        const inputs = tw.randn(size, 4, { device });
        const { commands } = await tw.profile(() => gradients(weight, inputs));
        counts.push(commands.reduce((total, { count }) => total + count, 0));
      }
      return counts;
    });
    expect(counts[0]).toBeGreaterThan(5);
    expect(counts[1]).toBe(counts[0]);
  });

  test('vmap composes with itself, and places dimensions as asked', async () => {
    const [table, same, tree] = await run((tw, device) => {
      const [a, b] = [tw.arange(6, { device }).view(2, 3).float(), tw.arange(12, { device }).view(3, 4).float()];
      const product = tw.vmap(tw.vmap(tw.dot, [null, 1]), [0, null], 1)(a, b);
      const { scaled, fixed } = tw.vmap(({ x, k }) => ({ scaled: x.mul(k), fixed: b }), [{ x: 1, k: null }], {
        outDims: { scaled: -1, fixed: null },
        chunkSize: 2,
      })({ x: a, k: 2 });
      return [product.tolist(), a.matmul(b).T.tolist(), [scaled.tolist(), fixed.equal(b)]];
    });
    expect(table).toEqual(same);
    expect(tree).toEqual([
      [
        [0, 2, 4],
        [6, 8, 10],
      ],
      true,
    ]);
  });

  test('vmap composes with compile, either way round', async () => {
    const results = await run((tw, device) => {
      let calls = 0;
      const loss = (w, x) => {
        calls++;
        return w.matmul(x).tanh().sum();
      };
      const eager = tw.vmap(tw.func.grad(loss), [null, 0]);
      const outside = tw.compile(eager);
      const inside = tw.vmap(tw.compile(tw.func.grad(loss)), [null, 0]);
      return [0, 1, 2].map(() => {
        const args = [tw.randn(3, 4, { device }), tw.randn(5, 4, { device })];
        const before = calls;
        const compiled = outside(...args);
        const ranJavaScript = calls > before;
        return [ranJavaScript, ...[compiled, inside(...args)].map((each) => each.allclose(eager(...args), 1e-4, 1e-6))];
      });
    });
    expect(results).toEqual([
      [true, true, true],
      [false, true, true],
      [false, true, true],
    ]);
  });

  test('vmap gives the examples the same random numbers, or different ones', async () => {
    const distinctRows = await run((tw, device) => {
      const noise = (x) => tw.randLike(x);
      const count = (rows) => new Set(rows.flatten(0, -2).tolist().map(String)).size;
      const zeros = tw.zeros(3, 2, 5, { device });
      const nested = (outer, inner) =>
        tw.vmap(tw.vmap(noise, { randomness: inner }), { randomness: outer, chunkSize: 2 });
      const choices = ['same', 'different'];
      return choices.flatMap((outer) => choices.map((inner) => count(nested(outer, inner)(zeros))));
    });
    expect(distinctRows).toEqual([1, 2, 3, 6]);
  });

  test('vmap batches products with sparse and quantised matrices, and attention', async () => {
    const agree = await run((tw, device) => {
      const F = tw.nn.functional;
      const dense = tw.randn(8, 32, { device });
      const [sparse, packed] = [dense.relu().toSparse(), tw.quantize(dense, { bits: 4, groupSize: 32 })];
      const attend = (x) => F.scaledDotProductAttention(x.T.unsqueeze(0), dense.unsqueeze(0), dense.unsqueeze(0));
      const functions = [
        (x) => sparse.matmul(x),
        (x) => sparse.mul(x.sum()).matmul(x),
        (x) => F.linear(x.T, packed, x.at(':8', 0)),
        attend,
        (x) => x.mul(x.sum().cpu()),
      ];
      const batch = tw.randn(3, 32, 2, { device });
      return functions.map((each) =>
        tw
          .vmap(each)(batch)
          .allclose(tw.stack([...batch].map(each)), 1e-3, 1e-3),
      );
    });
    expect(agree).toEqual(Array(5).fill(true));
  });

  test('a checkpoint holds less memory, and repeats its dropout', async () => {
    const [plain, saving] = await run((tw, device) =>
      [(block, x) => block(x), tw.utils.checkpoint.checkpoint].map((call) =>
        tw.scope(() => {
          tw.manualSeed(1);
          const weight = tw.randn(1000, { device, requiresGrad: true });
          const block = (x) => tw.nn.functional.dropout(x.mul(weight).sin().exp(), 0.5).cos().tanh();
          const input = tw.ones(1000, { device });
          const before = tw.memory()[device].bytes;
          const loss = tw.scope(() => call(block, call(block, input)).sum());
          const held = tw.memory()[device].bytes - before;
          loss.backward();
          return { held, gradient: weight.grad.tolist(), next: tw.rand(1).item() };
        }),
      ),
    );
    expect(saving).toEqual({ ...plain, held: expect.any(Number) });
    expect(saving.held).toBeLessThan(plain.held / 5);
  });
});
