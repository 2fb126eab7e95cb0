import * as tw from 'tensorweft';

const { nn } = tw;
beforeAll(() => tw.init());

class Tied extends nn.Module {
  scale = new nn.Parameter(tw.ones(1));
  cache = new nn.Buffer(tw.zeros(1), { persistent: false });
  first = new nn.Linear(2, 2);
  again = this.first;
  norm = new nn.BatchNorm2d(2, { affine: false });
}

test("members are a module's own properties, and outlive the scope that made them", () => {
  const before = tw.memory();
  const net = tw.scope(() => new Tied());
  expect(net.namedParameters().map(([name]) => name)).toEqual(['scale', 'first.weight', 'first.bias']);
  expect(tw.scope(() => Object.keys(net.stateDict()))).toEqual([
    ...['scale', 'first.weight', 'first.bias', 'again.weight', 'again.bias'],
    ...['norm.running_mean', 'norm.running_var', 'norm.num_batches_tracked'],
  ]);
  expect(
    net
      .eval()
      .modules()
      .map(({ training }) => training),
  ).toEqual([false, false, false]);
  net.dispose();
  expect(tw.memory()).toEqual(before);
});

test('to() keeps identities and gradients, and leaves integers alone', () => {
  const net = new Tied();
  const { weight } = net.first;
  weight.sum().backward();
  net.to('float64');
  expect(net.first.weight).toBe(weight);
  expect([weight, weight.grad, net.norm.num_batches_tracked].map(({ dtype }) => dtype)).toEqual([
    'float64',
    'float64',
    'int64',
  ]);
});

test('a failed load lists every problem and changes nothing', () => {
  const net = new nn.Sequential(new nn.Linear(2, 1), new nn.Linear(1, 1));
  const weight = net[0].weight.tolist();
  const state = { '0.weight': tw.zeros(1, 2), '0.bias': tw.zeros(3), '1.weight': tw.zeros(1, 1), extra: tw.zeros(1) };
  expect(() => net.loadStateDict(state)).toThrow(
    /0.bias has shape \[3\].*missing keys: 1.bias; unexpected keys: extra/,
  );
  expect(net[0].weight.tolist()).toEqual(weight);
  expect(net.loadStateDict({ ...state, '0.bias': tw.zeros(1) }, { strict: false })).toEqual({
    missingKeys: ['1.bias'],
    unexpectedKeys: ['extra'],
  });
  expect(net[0].weight.tolist()).toEqual([[0, 0]]);
});

test("weights start within PyTorch's bounds", () => {
  const extreme = new nn.Conv2d(4, 64, 5).weight.abs().amax().item();
  expect(extreme).toBeLessThanOrEqual(0.1);
  expect(extreme).toBeGreaterThan(0.099);
});

test('an optimiser follows its groups and refuses bad options', () => {
  const [a, b] = [0, 1].map(() => tw.zeros(1, { requiresGrad: true }));
  const optimizer = new tw.optim.SGD([{ params: [a] }, { params: [b], lr: 2 }], { lr: 1 });
  a.add(b).backward();
  optimizer.step();
  expect([a.item(), b.item()]).toEqual([-1, -2]);
  expect(() => new tw.optim.Adam([a], { lr: -1 })).toThrow(/lr cannot be -1/);
  expect(() => new tw.optim.Adam([a], { learningRate: 1 })).toThrow(/no parameter 'learningRate'/);
  expect(() => new tw.optim.Adam([])).toThrow(/no parameters/);
});
