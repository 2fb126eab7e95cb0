import { inspect } from 'node:util';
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

test('a prefix lets several states share one dictionary', () => {
  const [first, second] = [new nn.Linear(1, 1), new nn.Linear(1, 1)];
  const both = new Map(Object.entries({ ...first.stateDict('a.'), ...second.stateDict({ prefix: 'b.' }) }));
  first.loadStateDict(both, { prefix: 'b.' });
  expect(first.weight.item()).toBe(second.weight.item());
  expect(() => first.loadStateDict(both, { prefix: 'c.' })).toThrow(/missing keys: c.weight, c.bias$/);
});

test('modules can be listed, visited and frozen', () => {
  const net = new Tied();
  const visited = [];
  net.apply((module) => visited.push(module.constructor.name)).first.requiresGrad_(false);
  expect(visited).toEqual(['Linear', 'BatchNorm2d', 'Tied']);
  expect(net.namedModules().map(([name]) => name)).toEqual(['', 'first', 'norm']);
  expect(net.namedBuffers('net', false).map(([name]) => name)).toEqual(['net.cache']);
  expect(net.parameters().map(({ requiresGrad }) => requiresGrad)).toEqual([true, false, false]);
});

test("a member's name cannot hide the library's own methods", () => {
  class Net extends nn.Module {
    submodules = new nn.ModuleDict({ put: new nn.PReLU() });
  }
  expect(new Net().namedModules({ prefix: 'net' }).map(([name]) => name)).toEqual([
    'net',
    'net.submodules',
    'net.submodules.put',
  ]);
});

test('zeroGrad can keep the gradients', () => {
  const net = new nn.Linear(1, 1);
  net.forward(tw.ones(1)).backward();
  net.zeroGrad({ setToNone: false });
  expect(net.bias.grad.tolist()).toEqual([0]);
});

test.each([
  ['Conv2d', [1, 1, 3, [2]], { kernelSize: [3, 3], stride: [2, 2], padding: [0, 0], dilation: [1, 1] }],
  ['Conv1d', [1, 1, 3, { padding: 'same' }], { padding: 'same' }],
  ['ConvTranspose1d', [1, 1, 3], { kernelSize: [3], outputPadding: [0] }],
  ['MaxPool2d', [2], { kernelSize: 2, stride: 2 }],
  ['AvgPool3d', [2], { stride: 2 }],
  ['LayerNorm', [3], { normalizedShape: [3] }],
  ['RMSNorm', [3], { normalizedShape: [3] }],
  ['Embedding', [3, 2, -1], { paddingIdx: 2 }],
  ['MultiheadAttention', [4, 2, { vdim: 3 }], { kdim: 4, vdim: 3 }],
  ['MSELoss', [false], { reduction: 'sum' }],
  ['BCEWithLogitsLoss', [], { weight: null, pos_weight: null }],
])("%s's properties have PyTorch's values", (name, args, expected) => {
  const module = new nn[name](...args);
  expect(Object.fromEntries(Object.keys(expected).map((key) => [key, module[key]]))).toEqual(expected);
  module.dispose();
});

test("a loss's weights are members that can be set later", () => {
  const loss = new nn.BCEWithLogitsLoss();
  loss.pos_weight = new nn.Buffer(tw.tensor([2]));
  expect(Object.keys(loss.stateDict())).toEqual(['pos_weight']);
  expect(loss.forward(tw.zeros(1), { target: tw.ones(1) }).item()).toBeCloseTo(2 * Math.LN2, 6);
});

test('Identity passes on what is not a tensor', () => {
  const pair = [tw.ones(1), null];
  expect(new nn.Identity().forward(pair)).toBe(pair);
});

test('a module prints as a tree', () => {
  const block = () => new nn.Sequential({ fc: new nn.Linear(4, 2, false), act: new nn.GELU() });
  const net = new nn.ModuleDict({ blocks: new nn.ModuleList([block(), block(), new nn.Dropout()]), tied: new Tied() });
  expect(inspect(net)).toBe(`ModuleDict(
  (blocks): ModuleList(
    (0-1): 2 x Sequential(
      (fc): Linear(inFeatures=4, outFeatures=2, bias=false)
      (act): GELU(approximate='none')
    )
    (2): Dropout(p=0.5, inplace=false)
  )
  (tied): Tied(
    (first): Linear(inFeatures=2, outFeatures=2, bias=true)
    (again): Linear(inFeatures=2, outFeatures=2, bias=true)
    (norm): BatchNorm2d(numFeatures=2, eps=0.00001, momentum=0.1, affine=false, trackRunningStats=true)
  )
)`);
});

test('containers keep the order in which modules were added, whatever their names', () => {
  const double = new nn.Linear(1, 1, false);
  nn.init.constant_(double.weight, 2);
  const net = new nn.Sequential({ double, again: double }).append(new nn.Hardtanh(0, 3));
  expect([net.forward(tw.ones(1)).item(), net.length, net.at(-1) === net[2]]).toEqual([3, 3, true]);

  const dict = new nn.ModuleDict(new Map([['9', double]])).set('1', net).set('x', new nn.ReLU());
  expect([dict.pop('9') === double, dict.set('9', double).keys(), dict.has('keys')]).toEqual([
    true,
    ['1', 'x', '9'],
    false,
  ]);
});

test("a module's options are properties that take effect", () => {
  const relu = new nn.LeakyReLU(0.5);
  relu.negativeSlope = 2;
  expect(relu.forward(tw.tensor(-1)).item()).toBe(-2);
  const loss = tw.scope(() => new nn.BCEWithLogitsLoss({ posWeight: tw.tensor([3]) })).to('float64');
  expect(loss.forward(tw.zeros(1).double(), tw.ones(1).double()).item()).toBeCloseTo(3 * Math.LN2, 12);
});

test("a stack's layers are separate copies, and everything is freed", () => {
  const before = tw.memory();
  const net = new nn.Transformer(4, 2, 2, 1, 4, { activation: 'gelu' });
  const [first, second] = net.encoder.layers;
  nn.init.zeros_(first.linear1.weight);
  tw.scope(() => {
    expect(second.linear1.weight.any().item()).toBe(1);
    const [source, target] = [tw.randn(3, 4), tw.randn(2, 4)];
    const masked = net.eval().forward(source, target, { tgtMask: nn.Transformer.generateSquareSubsequentMask(2) });
    expect(net.forward(source, target, { tgtIsCausal: true }).tolist()).toEqual(masked.tolist());
    masked.sum().backward();
  });
  net.dispose();
  expect(tw.memory()).toEqual(before);
});

const x = (...shape) => tw.zeros(shape);
const briefly = (module, use) => {
  try {
    use(module);
  } finally {
    module.dispose();
  }
};

test.each([
  ['INVALID_ARGUMENT', /^Linear: inFeatures is 2.5, but must be an integer/, () => new nn.Linear(2.5, 1)],
  ['INVALID_ARGUMENT', /^Linear: there is no parameter 'out_features'/, () => new nn.Linear(2, { out_features: 1 })],
  ['INVALID_ARGUMENT', /^Linear: dtype is 'int32'/, () => new nn.Linear(1, 1, { dtype: 'int32' })],
  ['INVALID_ARGUMENT', /^Conv2d: kernelSize must be a positive integer or 2/, () => new nn.Conv2d(1, 1, [1, 2, 3])],
  ['INVALID_ARGUMENT', /^Conv1d: 3 and 4 channels do not split/, () => new nn.Conv1d(3, 4, 1, { groups: 2 })],
  ['INVALID_ARGUMENT', /^Conv1d: padding 'same' needs a stride of 1/, () => new nn.Conv1d(1, 1, 3, 2, 'same')],
  ['INVALID_ARGUMENT', /^Embedding: paddingIdx 3 is not one of 3 rows/, () => new nn.Embedding(3, 2, 3)],
  [
    'INVALID_ARGUMENT',
    /^Embedding: device can be given only by name/,
    () => new nn.Embedding(3, 2, 0, null, 2, false, 'cpu'),
  ],
  ['INVALID_ARGUMENT', /^Conv2d: padding must be a size, 2 sizes/, () => new nn.Conv2d(1, 1, 3, 1, [1, 2, 3])],
  ['INVALID_ARGUMENT', /^ConvTranspose1d: outputPadding must be/, () => new nn.ConvTranspose1d(1, 1, 3, 2, 0, -1)],
  ['INVALID_ARGUMENT', /^ConvTranspose1d: padding must be .* pairs$/, () => new nn.ConvTranspose1d(1, 1, 3, 1, 'same')],
  ['INVALID_ARGUMENT', /^MSELoss: sizeAverage is 'sum'/, () => new nn.MSELoss('sum')],
  ['INVALID_ARGUMENT', /^NLLLoss: weight is \[1, 2\], but must be a tensor/, () => new nn.NLLLoss([1, 2])],
  [
    'INVALID_ARGUMENT',
    /^GRU: each direction of each layer needs/,
    () => briefly(new nn.GRU(2, 3), (m) => Object.assign(m, { numLayers: 2 }).forward(x(1, 2))),
  ],
  ['INVALID_ARGUMENT', /^Dropout: p is 2, but must be from 0 to 1/, () => new nn.Dropout(2)],
  ['INVALID_ARGUMENT', /^MultiheadAttention: 5 features do not split/, () => new nn.TransformerEncoderLayer(5, 2)],
  ['INVALID_ARGUMENT', /^Sequential: a function is not a module/, () => new nn.Sequential(nn.ReLU)],
  [
    'INVALID_ARGUMENT',
    /^ModuleDict: '__proto__' cannot name/,
    () => new nn.ModuleDict({ ['__proto__']: new nn.ReLU() }),
  ],
  ['INVALID_ARGUMENT', /^ModuleDict: 'train' cannot name/, () => new nn.ModuleDict({ train: new nn.ReLU() })],
  ['INVALID_ARGUMENT', /^ModuleList: there is no forward/, () => new nn.ModuleList().forward(x(1))],
  [
    'INVALID_ARGUMENT',
    /^loadStateDict: .* Promise; await it first/,
    () => new nn.ReLU().loadStateDict(Promise.resolve()),
  ],
  ['INVALID_ARGUMENT', /^ReLU: forward takes 1 argument/, () => new nn.ReLU().forward(x(1), x(1))],
  [
    'INVALID_ARGUMENT',
    /^LSTM: hx must be a pair/,
    () => briefly(new nn.LSTM(2, 3), (m) => m.forward(x(1, 2), x(1, 3))),
  ],
  [
    'SHAPE_MISMATCH',
    /^GRU: input must be \[length, batch, 2\]/,
    () => briefly(new nn.GRU(2, 3), (m) => m.forward(x(1, 1, 3))),
  ],
  [
    'SHAPE_MISMATCH',
    /^GRU: .*hidden state must have shape \[1, 4, 3\]/,
    () => briefly(new nn.GRU(2, 3), (m) => m.forward(x(1, 4, 2), x(4, 3))),
  ],
  ['SHAPE_MISMATCH', /^LSTM: the sequence is empty/, () => briefly(new nn.LSTM(2, 3), (m) => m.forward(x(0, 2)))],
  [
    'SHAPE_MISMATCH',
    /^BatchNorm1d: input must be 2-d or 3-d/,
    () => briefly(new nn.BatchNorm1d(2), (m) => m.forward(x(2))),
  ],
  [
    'SHAPE_MISMATCH',
    /^ConvTranspose1d: .* from 5 to 6/,
    () => briefly(new nn.ConvTranspose1d(1, 1, 3, 2), (m) => m.forward(x(1, 2), [7])),
  ],
  ['SHAPE_MISMATCH', /^xavierUniform_: expected at least 2 dimensions/, () => nn.init.xavierUniform_(x(3))],
  ...[
    ['SHAPE_MISMATCH', /embedDim of 2, but have shapes \[3, 2\], \[3, 2\] and \[1, 2\]/, () => [x(1, 2)]],
    ['SHAPE_MISMATCH', /attnMask must have shape \[3, 3\] or \[2, 3, 3\]/, () => [x(3, 2), { attnMask: x(3) }]],
    ['INVALID_DTYPE', /keyPaddingMask must be bool or floating/, () => [x(3, 2), x(3).long()]],
  ].map(([code, message, rest]) => [
    code,
    message,
    () => briefly(new nn.MultiheadAttention(2, 2), (m) => m.forward(x(3, 2), x(3, 2), ...rest())),
  ]),
])('%s %s, and nothing is leaked', (code, message, act) => {
  const before = tw.memory();
  expect(() => tw.scope(act)).toThrow(expect.objectContaining({ code, message: expect.stringMatching(message) }));
  expect(tw.memory()).toEqual(before);
});

test('a module that lies inside itself is refused by name', () => {
  const net = new Tied();
  net.first.parent = net;
  expect(() => net.parameters()).toThrow(/'first\.parent' is a module that it lies inside/);
});
