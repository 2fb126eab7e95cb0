import * as tw from 'tensorweft';

const warnings = [];
beforeAll(() => tw.init({ onWarning: (message) => warnings.push(message) }));
beforeEach(() => void warnings.splice(0));

const leaf = (values) => tw.tensor(values, { requiresGrad: true });

test('adding to a tensor with +, and setting requires_grad, each warn once and do what they did', () => {
  const x = tw.ones(1);
  expect([`${x}`, String(x), warnings.length]).toEqual(['tensor([1.])', 'tensor([1.])', 0]);
  expect([x + 1, x + 2]).toEqual(['tensor([1.])1', 'tensor([1.])2']);
  for (const each of [x, tw.ones(1)]) each.requires_grad = true;
  expect([x.requires_grad, x.requiresGrad]).toEqual([true, false]);
  expect(warnings).toEqual([expect.stringMatching(/into a string/), expect.stringMatching(/set requiresGrad/)]);
});

test('a compiled function runs a hook in every call, from when it is registered', () => {
  const weight = leaf([1]);
  const slope = tw.compile(() => tw.autograd.grad(weight.mul(3).sum(), weight)[0]);
  const twice = () => [slope().item(), slope().item()];
  const before = twice();
  let calls = 0;
  const hook = weight.registerHook((gradient) => gradient.mul(++calls));
  const during = [...twice(), ...twice()];
  hook.remove();
  expect([before, during, twice()]).toEqual([
    [3, 3],
    [3, 6, 9, 12],
    [3, 3],
  ]);
  expect(warnings).toEqual([expect.stringMatching(/runs a tensor's hook/)]);
});

test("a hook's error comes out of backward, and hooks leak nothing", () => {
  const before = tw.memory();
  tw.scope(() => {
    const x = leaf([1]);
    const y = x.exp();
    y.retainGrad();
    y.registerHook(() => {
      throw new RangeError(`at ${y.item()}`);
    });
    expect(() => y.backward()).toThrow(RangeError);
    expect(x.grad).toBe(null);
  });
  expect(tw.memory()).toEqual(before);
});

test('backward gives a leaf its gradient without copying it', () => {
  const x = leaf([1, 2]);
  const [y, seed] = [x.sin(), tw.ones(2)];
  expect(tw.profile(() => y.backward(seed)).commands).toEqual([expect.objectContaining({ count: 1 })]);
});

test('setting the data of a parameter that has no memory yet lasts', () => {
  const layer = tw.nn.utils.skipInit(tw.nn.Linear, 1, 1, false);
  layer.weight.data = tw.tensor([[4]]);
  expect(layer.to('float64').weight.tolist()).toEqual([[4]]);
});

test('a view as a dtype of another size shares memory, and outlives its source', () => {
  const before = tw.memory();
  tw.scope(() => {
    const source = tw.tensor([1, 2], { dtype: 'float64' });
    const bytes = source.view({ dtype: 'uint8' });
    bytes.at(7).bitwiseOr_(0x80);
    expect([source.tolist(), bytes.shape]).toEqual([[-1, 2], [16]]);
    source.dispose();
    expect(bytes.view('int64').toTypedArray()[1]).toBe(2n ** 62n);

    const counts = tw.arange(4096, { dtype: 'int32' });
    counts.at('1:').add_(counts.view('uint32').at(':-1'));
    expect(counts.at(-1).item()).toBe(4095 + 4094);
  });
  expect(tw.memory()).toEqual(before);
});

test('the default dtype and device reach factories, modules and promotion', () => {
  const made = () =>
    [
      tw.zeros(1),
      tw.tensor([1]),
      tw.full([1], 1),
      tw.arange(0.5),
      tw.arange(1).sin(),
      tw.arange(1).add(0.5),
      tw.rand(1),
      new tw.nn.Linear(1, 1).weight,
    ].map((each) => each.dtype);
  tw.setDefaultDtype('float64');
  try {
    expect([...made(), tw.getDefaultDtype(), tw.finfo().dtype]).toEqual(Array(10).fill('float64'));
    expect([String(tw.ones(1)), tw.arange(1).dtype]).toEqual(['tensor([1.])', 'int64']);
  } finally {
    tw.setDefaultDtype('float32');
  }
  expect(made()).toEqual(Array(8).fill('float32'));
  expect(() => tw.setDefaultDevice('webgl')).toThrow(expect.objectContaining({ code: 'DEVICE_UNAVAILABLE' }));
  expect(tw.getDefaultDevice()).toBe('cpu');
});

test("finfo, iinfo and promotion give PyTorch's answers", () => {
  const facts = ['float16', 'bfloat16', 'float32', 'float64']
    .map(tw.finfo)
    .map((each) => [each.bits, each.eps, each.max, each.tiny, each.resolution]);
  expect(facts).toEqual([
    [16, 0.0009765625, 65504, 6.103515625e-5, 0.001],
    [16, 0.0078125, 3.3895313892515355e38, 1.1754943508222875e-38, 0.01],
    [32, 1.1920928955078125e-7, 3.4028234663852886e38, 1.1754943508222875e-38, 1e-6],
    [64, Number.EPSILON, Number.MAX_VALUE, 2.2250738585072014e-308, 1e-15],
  ]);
  expect(['uint8', 'int16', 'int64'].map((each) => String([tw.iinfo(each).min, tw.iinfo(each).max]))).toEqual([
    '0,255',
    '-32768,32767',
    '-9223372036854775808,9223372036854775807',
  ]);
  const bytes = tw.ones(1, { dtype: 'uint8' });
  expect([tw.promoteTypes('uint8', 'int8'), tw.resultType(bytes, 1), tw.resultType(bytes, 0.5)]).toEqual([
    'int16',
    'uint8',
    'float32',
  ]);
});

test('asTensor shares a tensor and its history, and copies anything else', () => {
  const x = leaf([1]);
  tw.asTensor(x, 'float64').backward();
  tw.asTensor(x.grad).add_(1);
  expect([x.grad.item(), tw.asTensor([1n]).dtype, tw.isTensor([1]), tw.isFloatingPoint(x)]).toEqual([
    2,
    'int64',
    false,
    true,
  ]);
});

test('setPrintoptions prints as PyTorch does', () => {
  const x = tw.arange(8).div(3);
  try {
    tw.setPrintoptions({ profile: 'short', threshold: 5 });
    expect(String(x)).toBe('tensor([0.00, 0.33,  ..., 2.00, 2.33])');
    tw.setPrintoptions(1, { sciMode: true, linewidth: 30 });
    expect(String(x.at(':3'))).toBe('tensor([0.0e+00, 3.3e-01,\n        6.7e-01])');
  } finally {
    tw.setPrintoptions({ profile: 'default' });
  }
  expect(String(x.at(1))).toBe('tensor(0.3333)');
});

test.each([
  [() => tw.ones(1).registerHook(() => {}), /does not require a gradient/],
  [() => tw.ones(1).retainGrad(), /none to retain/],
  [() => Object.assign(leaf([1]), { data: tw.arange(1) }), /cannot take data of int64/],
  [() => Object.assign(leaf([1]).exp(), { data: tw.ones(2) }), /only a leaf/],
  [() => leaf([1, 2]).at(0).detach_(), /a view cannot be detached/],
  [() => [...tw.tensor(1)], /is not iterable/],
  [() => tw.ones(2).mT, /1-d/],
  [() => tw.tensor(1).view('uint8'), /0-d float32 tensor cannot be viewed/],
  [() => tw.ones(2, 2).T.view('uint8'), /last stride must be 1/],
  [() => tw.ones(3).view('float64'), /multiples of 2/],
  [() => tw.ones(3).at('1:').view('float64'), /the offset is 1/],
  [() => tw.ones(3).view('float'), /dtype is 'float', but must be one of/],
  [() => tw.finfo('int8'), /not a floating dtype/],
  [() => tw.iinfo('bool'), /not an integer dtype/],
  [() => tw.setDefaultDtype('int32'), /not a floating dtype/],
  [() => tw.rand(2, { generator: 1 }), /must be a tw.Generator/],
  [() => tw.normal(0, 1), /give a size/],
  [() => tw.normal(0, tw.tensor([-1])), /must not be negative/],
  [() => tw.poisson(tw.tensor([-1])), /not negative/],
  [() => tw.ones(1).geometric_(1), /between 0 and 1/],
  [() => tw.ones(1).exponential_(0), /must be positive/],
  [() => tw.ones(1, { dtype: 'uint8' }).random_(257), /does not fit/],
])('misuse %# is refused', (misuse, message) => {
  expect(misuse).toThrow(message);
});

test('a hook must keep the form of its gradient', () => {
  const x = leaf([1]);
  x.registerHook((gradient) => gradient.double());
  expect(() => x.sum().backward()).toThrow(/returned a float64 one/);
});

test('in a test runner, a tensor equals itself and no other, though it is iterable', () => {
  const disposed = tw.ones(2);
  disposed.dispose();
  const dense = [tw.ones(2, 3), tw.ones(2, 3), tw.ones(1), tw.ones(0), tw.tensor(1), ...tw.ones(2)];
  const tensors = [...dense, disposed, tw.eye(2).toSparse(), tw.eye(2).toSparseCsr()];
  for (const x of tensors) {
    expect([x]).toEqual([x]);
    for (const other of tensors.filter((each) => each !== x)) expect(x).not.toEqual(other);
  }
});
