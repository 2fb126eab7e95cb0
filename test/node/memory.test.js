import * as tw from 'tensorweft';

beforeAll(() => tw.init());

/** What `body` adds to the CPU's count of tensors and bytes. */
function growth(body) {
  const before = tw.memory().cpu;
  body();
  const after = tw.memory().cpu;
  return [after.tensors - before.tensors, after.bytes - before.bytes];
}

test('a scope frees all but what it returns, found through arrays, objects and Maps', () => {
  let result;
  const made = growth(() => {
    result = tw.scope(() => {
      const value = { list: [tw.ones(1).add(1)], map: new Map([['key', { deep: tw.ones(2).mul(3) }]]) };
      value.self = value;
      return value;
    });
  });
  expect(made).toEqual([2, 12]);
  expect(result.map.get('key').deep.tolist()).toEqual([3, 3]);
});

test('what an inner scope returns belongs to the outer one, unless it is kept', () => {
  expect(growth(() => tw.scope(() => void tw.scope(() => tw.ones(1))))).toEqual([0, 0]);
  expect(growth(() => tw.scope(() => void tw.scope(() => tw.keep(tw.ones(1)))))).toEqual([1, 4]);
});

test('a scope leaves alone a tensor from outside that it returns', () => {
  const outside = tw.ones(1);
  tw.scope(() => void tw.scope(() => outside));
  expect(outside.item()).toBe(1);
});

test('a scope frees its tensors on a throw, and refuses a promise', () => {
  const fails = () => {
    tw.ones(4);
    throw new Error('mine');
  };
  expect(growth(() => expect(() => tw.scope(fails)).toThrow('mine'))).toEqual([0, 0]);
  expect(growth(() => expect(() => tw.scope(async () => tw.ones(1))).toThrow(/returned a promise/))).toEqual([0, 0]);
  expect(() => tw.noGrad(async () => {})).toThrow(/returned a promise/);
  expect(tw.isGradEnabled()).toBe(true);
});

test('every op but an in-place one gives a new handle, and views keep storage alive', () => {
  const x = tw.tensor([1, 2]);
  const aliases = [x.contiguous(), x.to('cpu'), x.view(2)];
  expect(x.add_(1)).toBe(x);
  x.dispose();
  x[Symbol.dispose]();
  expect(aliases.map((alias) => alias.tolist())).toEqual([
    [2, 3],
    [2, 3],
    [2, 3],
  ]);
  expect(growth(() => aliases.map((alias) => alias.dispose()))).toEqual([-3, -8]);
});

test('the graph outlives a scope, and a gradient belongs to its tensor', () => {
  const made = growth(() => {
    const x = tw.tensor([1, 2], { requiresGrad: true });
    const loss = tw.scope(() => x.mul(x).mul(x).sum());
    let gradient;
    tw.scope(() => {
      loss.backward();
      gradient = x.grad;
    });
    expect(gradient.tolist()).toEqual([3, 12]);
    expect(x.grad).toBe(gradient);
    loss.dispose();
    x.dispose();
  });
  expect(made).toEqual([0, 0]);
});

describe('a gradient', () => {
  const backward = (w, factor) => w.mul(factor).sum().backward();
  const leaf = () => tw.ones(1, { requiresGrad: true });

  test.each([
    ['kept', (get) => tw.keep(get())],
    ['returned from a scope', (get) => tw.scope(get)],
    ['returned through two scopes', (get) => tw.scope(() => tw.scope(() => ({ inside: [get()] }))).inside[0]],
  ])('that is %s outlives its replacement and its tensor', (_how, claim) => {
    const endings = [(w) => tw.scope(() => new tw.optim.SGD([w]).zeroGrad()), (w) => w.dispose()];
    for (const end of endings) {
      const w = leaf();
      tw.scope(() => backward(w, 3));
      const gradient = claim(() => w.grad);
      expect(w.grad).toBe(gradient);
      end(w);
      expect(gradient.item()).toBe(3);
      expect(growth(() => gradient.dispose())).toEqual([-1, -4]);
    }
  });

  test('can be returned from the scope that made its tensor', () => {
    const gradient = tw.scope(() => {
      const w = leaf();
      return backward(w, 3) ?? w.grad;
    });
    expect(gradient.item()).toBe(3);
  });

  test('that was returned to a scope lasts as long as that scope or its tensor needs it, and no longer', () => {
    const w = leaf();
    const step = () =>
      tw.scope(() => {
        w.grad = null;
        return backward(w, 3) ?? w.grad;
      });
    let last;
    const loop = () => {
      const [first, second] = [step(), step()];
      expect(first.item()).toBe(3);
      last = second;
    };
    expect(growth(() => tw.scope(loop))).toEqual([1, 4]);
    expect(last.item()).toBe(3);
    expect(growth(() => tw.scope(() => void Object.assign(w, { grad: null })))).toEqual([-1, -4]);
  });

  test('that is only read, or changed in place, is freed when it is replaced', () => {
    const w = leaf();
    const made = growth(() => {
      for (let step = 0; step < 3; step++) {
        tw.scope(() => backward(w, 3));
        w.grad.cumsum_(0);
        tw.scope(() => void Object.assign(w, { grad: null }));
      }
    });
    expect(made).toEqual([0, 0]);
  });
});

describe('using a disposed tensor says who disposed of it:', () => {
  const { nn, autograd, utils } = tw;
  class Spy extends nn.Module {
    forward(x) {
      this.seen = x.neg();
      return x.neg();
    }
  }
  const madeIn = (run) => () => {
    const spy = new Spy();
    run(spy, tw.ones(1, 2, { requiresGrad: true }));
    return spy.seen;
  };
  const inFunction = (spy) =>
    class extends autograd.Function {
      static forward = (_context, x) => spy.forward(x);
      static backward = (_context, gradient) => spy.forward(gradient);
    };

  test.each([
    [/by the scope that made it; .*tw.keep/, madeIn((spy, x) => tw.scope(() => spy.forward(x)))],
    [/by its dispose\(\)$/, madeIn((spy, x) => tw.scope(() => spy.forward(x) && spy.seen.dispose()))],
    [/by the Sequential/, madeIn((spy, x) => new nn.Sequential(spy).forward(x))],
    [/by the transformer/, madeIn((spy, x) => new nn.TransformerEncoderLayer(2, 1, 2, 0, spy).forward(x))],
    [/by the compiled function/, madeIn((spy, x) => tw.compile((y) => spy.forward(y))(x.detach()))],
    [/Function whose forward .*saveForBackward/, madeIn((spy, x) => inFunction(spy).apply(x))],
    [/Function whose backward/, madeIn((spy, x) => inFunction(spy).apply(x).sum().backward())],
    [/by its DataLoader/, () => [...new utils.data.DataLoader(new utils.data.TensorDataset(tw.ones(2)))][0][0]],
    [
      /by its module's dispose/,
      () => {
        const layer = new nn.Linear(1, 1);
        return layer.dispose() ?? layer.weight;
      },
    ],
    [
      /by the tensor whose gradient it was/,
      madeIn((spy, x) => {
        x.sum().backward();
        spy.seen = x.grad;
        x.dispose();
      }),
    ],
  ])('%s', (message, make) => {
    const tensor = make();
    expect(() => tensor.neg()).toThrow(
      expect.objectContaining({ code: 'DISPOSED', message: expect.stringMatching(message) }),
    );
  });
});

test('a graph a million ops deep runs backward and is freed', () => {
  const made = growth(() =>
    tw.scope(() => {
      const x = tw.tensor(0, { requiresGrad: true });
      let y = x.clone();
      for (let i = 0; i < 1_000_000; i++) {
        const next = y.add(x);
        y.dispose();
        y = next;
      }
      y.backward();
      expect(x.grad.item()).toBe(1_000_001);
    }),
  );
  expect(made).toEqual([0, 0]);
});

test("a matmul's gradient needs no buffer of all the products, which would be 8 GB", () => {
  const corners = tw.scope(() => {
    const [a, b] = [tw.ones(2048, 256, { requiresGrad: true }), tw.ones(256, 4096, { requiresGrad: true })];
    a.matmul(b).sum().backward();
    return [a.grad.at(-1, -1).item(), b.grad.at(-1, -1).item()];
  });
  expect(corners).toEqual([4096, 2048]);
});

test('a named tuple is an array with names, and a scope keeps its members', () => {
  const result = tw.scope(() => tw.tensor([1, 3, 2]).max(0));
  const [values, indices] = result;
  expect([result.values, result.indices]).toEqual([values, indices]);
  expect([values.item(), indices.item()]).toEqual([3, 1]);
});

test('JavaScript values choose the dtype', () => {
  const tensors = [
    tw.tensor([1, 2]),
    tw.tensor([true]),
    tw.tensor(1n),
    tw.tensor([]),
    tw.tensor([new Int16Array(2)]),
    tw.tensor(Buffer.from('abc').subarray(1)),
  ];
  expect(tensors.map(({ dtype }) => dtype)).toEqual(['float32', 'bool', 'int64', 'float32', 'int16', 'uint8']);
  expect(tensors.at(-1).tolist()).toEqual([98, 99]);
  expect([tw.full([1], 2), tw.full([1], 2n), tw.arange(2), tw.arange(2.5)].map(({ dtype }) => dtype)).toEqual([
    'float32',
    'int64',
    'int64',
    'float32',
  ]);
});
