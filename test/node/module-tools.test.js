// Hooks, copies and the containers of parameters. test/devices/module-tools.test.js compares numbers with PyTorch's.
import * as tw from 'tensorweft';

const { nn } = tw;
const warnings = [];
beforeAll(() => tw.init({ onWarning: (message) => warnings.push(message) }));
beforeEach(() => warnings.splice(0));

const newNet = () => new nn.Sequential(new nn.Sequential(new nn.Linear(2, 2), new nn.Tanh()), new nn.Linear(2, 1));
const keysOf = (module) => tw.scope(() => Object.keys(module.stateDict()));

describe('hooks', () => {
  test("what a hook stores or makes lasts to the end of the caller's scope, and no longer", () => {
    const net = newNet();
    const stored = [];
    net.getSubmodule('0.1').registerForwardHook((_module, [input], output) => stored.push(input, output, output.neg()));
    net.getSubmodule('0.1').registerFullBackwardHook((_module, [input], [output]) => stored.push(input, output));
    const before = tw.memory();
    tw.scope(() => {
      net.forward(tw.ones(2)).backward();
      expect(stored.map(({ shape }) => shape)).toEqual(Array(5).fill([2]));
      net.zeroGrad();
    });
    expect(tw.memory()).toEqual(before);
  });

  test('a hooked module runs eagerly under compile, until the hook is removed', () => {
    const net = newNet();
    let runs = 0;
    const predict = tw.compile((x) => ++runs && tw.noGrad(() => net.forward(x)));
    const callFiveTimes = () => [1, 2, 3, 4, 5].map((value) => predict(tw.full([2], value * 0.5).float()).item());
    const expected = callFiveTimes();
    const stored = [];
    const handle = net[0][0].registerForwardHook((_module, _args, output) => stored.push(output));
    expect(callFiveTimes()).toEqual(expected.map((each) => expect.closeTo(each, 6)));
    expect([runs, new Set(stored.map(String)).size]).toEqual([6, 5]);
    expect(warnings).toEqual([expect.stringMatching(/runs eagerly, because it calls a module that has hooks/)]);
    handle.remove();
    callFiveTimes();
    expect([runs, stored.length, Object.hasOwn(net[0][0], 'forward')]).toEqual([6, 5, false]);
  });

  test('a hook fires once for a subclass that calls super.forward, and may remove itself', () => {
    class Doubled extends nn.ReLU {
      forward = (x) => super.forward(x).mul(2);
    }
    const module = new Doubled();
    const handle = module.registerForwardHook(
      (self, _args, output) => handle.remove() ?? output.add(Number(self === module)),
    );
    expect([1, 2].map(() => module.forward(tw.tensor(1)).item())).toEqual([3, 2]);
    handle.remove();
  });

  test('backward hooks see each result of a module that has several, and second derivatives pass', () => {
    const lstm = new nn.LSTMCell(1, 2);
    const seen = [];
    lstm.registerFullBackwardHook((_module, ...gradients) =>
      seen.push(gradients.map((each) => each.map((one) => one?.shape))),
    );
    const x = tw.ones(1, { requiresGrad: true });
    const curvature = (module) => {
      const [slope] = tw.autograd.grad(module.forward(x, null)[0].sum(), x, { createGraph: true });
      return tw.autograd.grad(slope, x)[0].item();
    };
    const plain = new nn.LSTMCell(1, 2);
    plain.loadStateDict(lstm.stateDict());
    expect(curvature(lstm)).toBeCloseTo(curvature(plain), 6);
    expect(seen[0]).toEqual([
      [[1], undefined],
      [[2], [2]],
    ]);
  });

  test('a hook that is not a function, or that gives too few gradients, is refused', () => {
    const linear = new nn.Linear(1, 1);
    expect(() => linear.registerForwardHook()).toThrow(/^registerForwardHook: hook is undefined/);
    linear.registerFullBackwardPreHook(() => []);
    expect(() => linear.forward(tw.ones(1)).backward()).toThrow(/a hook of Linear gave \[\], but must give a gradient/);
  });
});

test('getSubmodule names what it could not find', () => {
  const net = newNet();
  expect([net.getSubmodule('') === net, net.getSubmodule('0.1') === net[0][1]]).toEqual([true, true]);
  expect(() => net.getSubmodule('0.2')).toThrow(/in '0.2', Sequential has no module '2'; it has 0, 1$/);
  expect(() => net.getSubmodule('1.weight')).toThrow(/Linear has no module 'weight'; it has none/);
});

test('a child may have the name of a newer method', () => {
  const dict = new nn.ModuleDict({ z: new nn.ReLU(), getSubmodule: new nn.PReLU() }).set('1', new nn.ReLU());
  expect([dict.keys(), keysOf(nn.utils.deepCopy(dict))]).toEqual([['z', 'getSubmodule', '1'], ['getSubmodule.weight']]);
});

describe('deepCopy', () => {
  class Net extends nn.Module {
    first = nn.utils.spectralNorm(new nn.Linear(2, 2));
    second = new nn.Linear(2, 2).requiresGrad_(false);
    drop = new nn.Dropout(0.25).eval();
    extras = { order: [this.second], scale: tw.ones(1), byName: new Map([['first', this.first]]) };

    constructor() {
      super();
      this.second.bias.dispose();
      this.second.bias = this.first.bias;
      this.extras.self = this.extras;
    }

    forward(x) {
      return this.second.forward(this.first.forward(x)).mul(this.extras.scale);
    }
  }

  test('keeps ties, modes, options, norms and hooks, and shares no tensor', () => {
    const net = new Net();
    const hooked = [];
    net.second.registerForwardHook((module) => hooked.push(module));
    const copy = tw.scope(() => nn.utils.deepCopy(net));
    const x = tw.ones(2);
    const expected = net.forward(x).tolist();
    net.dispose();
    net.extras.scale.zero_();
    net.drop.p = 0;
    expect(copy.forward(x).tolist()).toEqual(expected);

    const { first, second, extras, drop } = copy;
    const pairs = [
      [second.bias, first.bias],
      [extras.order[0], second],
      [extras.byName.get('first'), first],
      [extras.self, extras],
      [hooked[1], second],
    ];
    expect(pairs.map(([a, b]) => a === b)).toEqual(Array(5).fill(true));
    expect([copy instanceof Net, drop.p, drop.training, first.training, second.weight.requiresGrad]).toEqual([
      true,
      0.25,
      false,
      true,
      false,
    ]);
  });

  test('refuses what a copy would get wrong, before it copies anything', () => {
    class Secret extends nn.Linear {
      #scale = 2;
      extraRepr = () => `${this.#scale}`;
    }
    class Bound extends nn.Linear {
      forward = (x) => super.forward(x);
    }
    const nets = [Secret, Bound].map((Type) => new nn.Sequential(new nn.Linear(1, 1), new Type(1, 1)));
    const before = tw.memory();
    expect(() => nn.utils.deepCopy(nets[0])).toThrow(/^deepCopy: Secret has #private members/);
    expect(() => nn.utils.deepCopy(nets[1])).toThrow(/^deepCopy: Bound's forward is a property/);
    expect(tw.memory()).toEqual(before);
  });
});

test('spectral norm is traced with its power iteration', () => {
  const eager = nn.utils.spectralNorm(new nn.Linear(3, 3));
  const copy = nn.utils.deepCopy(eager);
  let runs = 0;
  const compiled = tw.compile((x) => ++runs && tw.noGrad(() => copy.forward(x)));
  for (let i = 0; i < 4; i++)
    expect(compiled(tw.ones(3)).tolist()).toEqual(
      eager
        .forward(tw.ones(3))
        .tolist()
        .map((each) => expect.closeTo(each, 5)),
    );
  expect([runs, warnings]).toEqual([1, []]);
});

test("the containers of parameters have PyTorch's keys, and make parameters of tensors", () => {
  const shared = new nn.Parameter(tw.ones(1));
  const list = tw.scope(() => new nn.ParameterList([tw.zeros(2)]).append(shared));
  const dict = new nn.ParameterDict({ b: shared, a: tw.zeros(3) }).set('0', tw.zeros(1));
  expect(keysOf(new nn.ModuleDict({ list, dict: new nn.ParameterDict({ b: shared, a: shared }) }))).toEqual([
    'list.0',
    'list.1',
    'dict.a',
    'dict.b',
  ]);
  expect([list.length, list.at(-1) === shared, list[0].requiresGrad, dict.b === shared]).toEqual([2, true, true, true]);
  expect([dict.pop('b') === shared, dict.keys(), dict.has('b')]).toEqual([true, ['a', '0'], false]);
  expect(String(list)).toBe('ParameterList(\n  (0): Parameter of float32, [2]\n  (1): Parameter of float32, [1]\n)');
});

test('parameters go to a vector, with gradients, and back', () => {
  const linear = new nn.Linear(2, 1);
  nn.utils.vectorToParameters(tw.tensor([1, 2, 3]), linear.parameters());
  nn.utils.parametersToVector(linear.parameters()).square().sum().backward();
  expect([linear.weight.tolist(), linear.weight.grad.tolist(), linear.bias.grad.tolist()]).toEqual([
    [[1, 2]],
    [[2, 4]],
    [6],
  ]);
});

test('modules in a plain array get one warning, unless they are members too', () => {
  class Listed extends nn.Module {
    layers = [[new nn.ReLU(), new nn.Linear(1, 1)]];
  }
  class Named extends nn.Module {
    scales = { a: new nn.Parameter(tw.ones(1)) };
  }
  class Fine extends nn.Module {
    linear = new nn.Linear(1, 1);
    order = [this.linear, new nn.ReLU()];
    vocabulary = Array(100_000).fill('word');
  }
  const net = new nn.ModuleList([new Listed(), new Listed(), new Named(), new Fine()]);
  net[3].linear.parent = [net[3]];
  net[3].other = new nn.PReLU();
  expect([net[3].linear, net, net].map((each) => each.parameters().length)).toEqual([2, 3, 3]);
  expect(warnings).toEqual([
    expect.stringMatching(/^parameters: Listed.layers is a plain array, .* use nn.ModuleList/),
    expect.stringMatching(/^parameters: Named.scales is a plain object, .* use nn.ModuleDict/),
  ]);
});

describe('carry', () => {
  test('keeps a loop of scopes flat, and leaves alone what is carried unchanged', () => {
    let state = { u: tw.zeros(3), previous: tw.zeros(3), step: tw.ones(1) };
    const before = tw.memory();
    for (let i = 0; i < 5; i++) state = tw.carry(state, ({ u, step }) => ({ u: u.add(step).abs(), previous: u, step }));
    expect([state.u.tolist(), state.previous.tolist(), tw.memory()]).toEqual([[5, 5, 5], [4, 4, 4], before]);
  });

  test('keeps the old state if the step fails, and otherwise says who disposed of it', () => {
    const u = tw.ones(1);
    expect(() => tw.carry(u, () => u.add(tw.ones(2), tw.ones(3)))).toThrow();
    expect(() => tw.carry(u, () => {})).toThrow(/^carry: the function must return the next state/);
    expect(() => tw.carry(u, async () => u)).toThrow(/^carry: the function returned a promise/);
    expect(tw.carry(u, (old) => old.neg()).item()).toBe(-1);
    expect(() => u.item()).toThrow(/by tw.carry, which replaced it/);
  });
});

const using = (module, use) => {
  try {
    use(module);
  } finally {
    module.dispose();
  }
};
const withLinear = (use) => () => using(new nn.Linear(2, 2), use);

test.each([
  [
    /^weightNorm: Linear.weight already has a spectralNorm/,
    withLinear((m) => nn.utils.weightNorm(nn.utils.spectralNorm(m))),
  ],
  [
    /^weightNorm: Linear.kernel is undefined, but must be a parameter/,
    withLinear((m) => nn.utils.weightNorm(m, 'kernel')),
  ],
  [
    /^spectralNorm: dim is 2, but Linear.weight has 2 dimensions/,
    withLinear((m) => nn.utils.spectralNorm(m, { dim: 2 })),
  ],
  [/^removeWeightNorm: Linear.weight has no weightNorm/, withLinear(nn.utils.removeWeightNorm)],
  [
    /^vectorToParameters: vec has shape \[5\], but must have \[6\]/,
    withLinear((m) => nn.utils.vectorToParameters(tw.ones(5), m.parameters())),
  ],
  [/^parametersToVector: expected tensors/, withLinear(nn.utils.parametersToVector)],
  [
    /^padSequence: each sequence must have the shape \[length, 2\]/,
    () => nn.utils.rnn.padSequence([tw.ones(1, 2), tw.ones(2, 3)]),
  ],
  [/^ParameterList: 3 is not a parameter/, () => new nn.ParameterList([3])],
  [/^ParameterDict: 'train' cannot name a parameter/, () => new nn.ParameterDict({ train: tw.ones(1) })],
  [
    /^GRUCell: input must be \[batch, 2\] or \[2\]/,
    () => using(new nn.GRUCell(2, 3), (m) => m.forward(tw.ones(1, 1, 2))),
  ],
  [
    /^LSTMCell: .* cell state must have shape \[3\]/,
    () => using(new nn.LSTMCell(2, 3), (m) => m.forward(tw.ones(2), [tw.ones(3), tw.ones(1)])),
  ],
  [
    /^updateParameters: the model's parameters/,
    withLinear((m) => using(new tw.optim.swaUtils.AveragedModel(m), (mean) => mean.updateParameters(new nn.ReLU()))),
  ],
])('%s, and nothing is leaked', (message, act) => {
  const before = tw.memory();
  expect(() => tw.scope(act)).toThrow(message);
  expect(tw.memory()).toEqual(before);
});
