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
