// Expected values are PyTorch's for the same programs.
import { near, onEachDevice } from '../support/devices.js';

onEachDevice((run) => {
  test('gradients accumulate, and sum over broadcasting', async () => {
    const grads = await run((tw, device) => {
      const x = tw.tensor(
        [
          [1, 2],
          [3, 4],
        ],
        { device, requiresGrad: true },
      );
      const scale = tw.tensor(2, { requiresGrad: true });
      for (let i = 0; i < 2; i++) x.mul(scale).add(x).sum().backward();
      return [x.grad.tolist(), scale.grad.item(), scale.grad.device];
    });
    expect(grads).toEqual([
      [
        [6, 6],
        [6, 6],
      ],
      20,
      'cpu',
    ]);
  });

  test('two leaves never share one gradient', async () => {
    const grads = await run((tw, device) => {
      const [a, b] = [0, 1].map(() => tw.ones(2, { device, requiresGrad: true }));
      const seed = tw.ones(2, { device });
      a.add(b).backward(seed);
      a.grad.mul_(5);
      return [a.grad.tolist(), b.grad.tolist(), seed.tolist()];
    });
    expect(grads).toEqual([
      [5, 5],
      [1, 1],
      [1, 1],
    ]);
  });

  test('a write through a view reaches the base and its other views', async () => {
    const results = await run((tw, device) => {
      const x = tw.tensor(
        [
          [1, 2],
          [3, 4],
        ],
        { device, requiresGrad: true },
      );
      const w = tw.tensor([10, 20], { device, requiresGrad: true });
      const y = x.mul(1);
      const column = y.at(':', 0);
      y.at(1).mul_(w);
      column.sum().add(y.at(1, 1)).backward();
      return [column.tolist(), x.grad.tolist(), w.grad.tolist()];
    });
    expect(results).toEqual([
      [1, 30],
      [
        [1, 0],
        [10, 20],
      ],
      [3, 4],
    ]);
  });

  test('a plain buffer gains a history from what is written into it', async () => {
    const grad = await run((tw, device) => {
      const x = tw.tensor([1, 2], { device, requiresGrad: true });
      const buffer = tw.zeros(3, 2, { device });
      const repeated = buffer.at(':', null, 1).expand(3, 4);
      buffer.at('1:').copy_(x.square());
      repeated.sum().backward();
      return x.grad.tolist();
    });
    expect(grad).toEqual([0, 32]);
  });

  test('overlapping operands are read before they are written', async () => {
    const values = await run((tw, device) => {
      const x = tw.arange(2000, { device, dtype: 'float32' });
      x.at('1:').add_(x.at(':-1'));
      return x.at('::500').tolist();
    });
    expect(values).toEqual([0, 999, 1999, 2999]);
  });

  test('derivatives of any order', async () => {
    const derivatives = await run((tw, device) => {
      const x = tw.tensor(1, { device, requiresGrad: true });
      let y = x.tanh();
      return [1, 2, 3].map(() => {
        [y] = tw.autograd.grad(y, x, { createGraph: true });
        return y.item();
      });
    });
    expect(derivatives).toEqual(near([0.41997, -0.6397, 0.62163]));
  });

  test('a polynomial written with pow has its derivatives at zero', async () => {
    const derivatives = await run((tw, device) => {
      const x = tw.tensor([0, 0.5, 1], { device, requiresGrad: true });
      const byNumbers = [0, 1, 2, 3].map((power) => x.pow(power)).reduce((sum, term) => sum.add(term));
      const byTensor = x.unsqueeze(1).pow(tw.arange(4, { device, dtype: 'float32' }));
      return [byNumbers, byTensor].map((y) =>
        [1, 2, 3].map(() => {
          [y] = tw.autograd.grad(y.sum(), x, { createGraph: true });
          return y.tolist();
        }),
      );
    });
    const expected = [
      [1, 2.75, 6],
      [2, 5, 8],
      [6, 6, 6],
    ];
    expect(derivatives).toEqual([expected, expected]);
  });

  test('backward reaches empty tensors', async () => {
    const shapes = await run((tw, device) => {
      const [cube, line, square] = [[0, 0, 0], [0], [2, 2]].map((shape) =>
        tw.zeros(shape, { device, requiresGrad: true }),
      );
      cube.roll(2).sum().backward();
      tw.cat([line, square]).sum().backward();
      return [cube, line, square].map(({ grad }) => grad.shape);
    });
    expect(shapes).toEqual([[0, 0, 0], [0], [2, 2]]);
  });

  test('misuse is refused, and changes no gradient', async () => {
    const outcome = await run((tw, device) => {
      const x = tw.ones(2, { device, requiresGrad: true });
      const attempts = [
        () => {
          const y = x.exp();
          y.at(0).add_(1);
          y.add(x).sum().backward();
        },
        () => x.add_(1),
        () => x.at(0).zero_(),
        () => x.mul(2).backward(),
        () => tw.noGrad(() => x.sum()).backward(),
        () => x.detach().sum().backward(),
        () => {
          const loss = x.sin().sum();
          tw.autograd.grad(loss, x);
          loss.backward();
        },
      ];
      const messages = attempts.map((attempt) => {
        try {
          return attempt();
        } catch ({ code, message }) {
          return `${code} ${message}`;
        }
      });
      return [...messages, x.grad];
    });
    const patterns = [
      /exp saved .* changed in place/,
      /noGrad/,
      /noGrad/,
      /needs a gradient/,
      /requiresGrad/,
      /requiresGrad/,
      /retainGraph/,
    ];
    expect(outcome).toEqual([
      ...patterns.map((pattern) => expect.stringMatching(new RegExp(`^AUTOGRAD .*${pattern.source}`))),
      null,
    ]);
  });
});
