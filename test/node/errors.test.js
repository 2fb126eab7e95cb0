import * as tw from 'tensorweft';

beforeAll(() => tw.init());

const F = tw.nn.functional;
const cyclic = [];
cyclic.push(cyclic);

function disposed() {
  const tensor = tw.ones(1);
  tensor.dispose();
  return tensor;
}

function applied(forward, backward) {
  class Custom extends tw.autograd.Function {}
  return Object.assign(Custom, { forward, backward }).apply(tw.ones(1, { requiresGrad: true }));
}

test.each([
  ['SHAPE_MISMATCH', /^tensor: the arrays are ragged: data\[1\] is \[3\]/, () => tw.tensor([[1, 2], [3]])],
  ['SHAPE_MISMATCH', /ragged: data\[1\] is \[2\]/, () => tw.tensor([1, [2]])],
  [
    'SHAPE_MISMATCH',
    /^tensor: shape \[2, 2\] does not hold 3 elements/,
    () => tw.tensor(new Float32Array(3), { shape: [2, 2] }),
  ],
  ['INVALID_ARGUMENT', /data\[1\] is '2', not a number/, () => tw.tensor([1, '2'])],
  ['INVALID_ARGUMENT', /data\[0\] is undefined/, () => tw.tensor(new Array(2))],
  ['INVALID_ARGUMENT', /300 does not fit in uint8/, () => tw.tensor([300], { dtype: 'uint8' })],
  ['INVALID_ARGUMENT', /does not fit in int64/, () => tw.tensor([2n ** 63n])],
  ['INVALID_ARGUMENT', /NaN does not fit in int32/, () => tw.tensor([Number.NaN], { dtype: 'int32' })],
  ['LIMIT_EXCEEDED', /at most 12 dimensions/, () => tw.tensor(cyclic)],
  ['INVALID_ARGUMENT', /^zeros: shape \[2, -1\] has a negative size/, () => tw.zeros(2, -1)],
  ['INVALID_ARGUMENT', /^zeros: size is \[1.5\], but must be an integer/, () => tw.zeros(1.5)],
  ['INVALID_ARGUMENT', /^zeros: size is \[NaN\]/, () => tw.zeros([Number.NaN])],
  ['INVALID_ARGUMENT', /^ones: size is /, () => tw.ones(cyclic)],
  ['LIMIT_EXCEEDED', /is too large/, () => tw.zeros(65536, 65536)],
  ['LIMIT_EXCEEDED', /is too large/, () => tw.zeros(2 ** 32 + 1)],
  ['LIMIT_EXCEEDED', /is too large/, () => tw.ones(1, 1).expand(2 ** 20, 2 ** 20)],
  ['LIMIT_EXCEEDED', /is too large/, () => tw.arange(1e15)],
  ['OUT_OF_MEMORY', /^empty: out of memory/, () => tw.empty(2 ** 30)],
  ['OUT_OF_MEMORY', /^empty: out of memory/, () => tw.empty(2 ** 29 - 1, { dtype: 'float64' })],
  ['INVALID_ARGUMENT', /dtype is 'float', but must be one of 'bool'/, () => tw.ones(1, { dtype: 'float' })],
  [
    'INVALID_ARGUMENT',
    /^sum: there is no parameter 'keepDims'; there are input, dim, keepdim/,
    () => tw.ones(1).sum({ keepDims: true }),
  ],
  ['INVALID_ARGUMENT', /dim was given both by position and by name/, () => tw.ones(1).sum(0, { dim: 0 })],
  ['INVALID_ARGUMENT', /^matmul: other is missing/, () => tw.ones(1).matmul()],
  ['INVALID_ARGUMENT', /^exp: takes at most 1 arguments/, () => tw.exp(tw.ones(1), 2)],
  ['INVALID_ARGUMENT', /^add: other is \[1\], but must be a tensor or a number/, () => tw.ones(1).add([1])],
  ['INVALID_ARGUMENT', /^to: 'cuda' is not 'cpu', 'webgl'/, () => tw.ones(1).to('cuda')],
  ['INVALID_ARGUMENT', /'1;2' is not a slice/, () => tw.ones(3).at('1;2')],
  ['INVALID_ARGUMENT', /use tw.tensor\(\)/, () => new tw.Tensor([1])],
  ['INVALID_ARGUMENT', /as after expand\(\)/, () => tw.ones(1).expand(2).add_(1)],
  ['SHAPE_MISMATCH', /^add: shapes \[2, 3\] and \[2\] do not broadcast/, () => tw.ones(2, 3).add(tw.ones(2))],
  [
    'SHAPE_MISMATCH',
    /^matmul: shapes \[2, 3\] and \[2, 3\] cannot be multiplied/,
    () => tw.ones(2, 3).matmul(tw.ones(2, 3)),
  ],
  ['SHAPE_MISMATCH', /^view: .* use reshape\(\)/, () => tw.ones(2, 3).t().view(6)],
  ['SHAPE_MISMATCH', /^conv2d: .* takes 2 channels/, () => F.conv2d(tw.ones(1, 3, 4, 4), tw.ones(1, 2, 1, 1))],
  ['SHAPE_MISMATCH', /^avgPool2d: .* larger than the padded input/, () => F.avgPool2d(tw.ones(1, 1, 3, 1), 2, 1)],
  ['SHAPE_MISMATCH', /^item: shape \[2\]/, () => tw.ones(2).item()],
  ['INDEX_OUT_OF_RANGE', /^sum: dimension 2 is out of range/, () => tw.ones(2).sum(2)],
  ['INDEX_OUT_OF_RANGE', /^at: index 3 is out of range/, () => tw.ones(3).at(3)],
  [
    'INDEX_OUT_OF_RANGE',
    /^crossEntropy: an index is out of range/,
    () => F.crossEntropy(tw.ones(1, 2), tw.tensor([2n])),
  ],
  ['INVALID_DTYPE', /float32 and float64; convert one/, () => tw.ones(2).matmul(tw.ones(2).double())],
  ['INVALID_DTYPE', /only floating tensors can require gradients/, () => tw.arange(3, { requiresGrad: true })],
  ['INVALID_DTYPE', /^div_: a float32 result cannot be written in place/, () => tw.arange(3).div_(2)],
  ['LIMIT_EXCEEDED', /^item: .* use toTypedArray/, () => tw.tensor(2n ** 53n + 1n).item()],
  ['INVALID_ARGUMENT', /^remainder: integer division by zero/, () => tw.arange(3).remainder(0)],
  ['INVALID_DTYPE', /^bitwiseAnd: expected integers or bools/, () => tw.ones(1).bitwiseAnd(1)],
  ['SHAPE_MISMATCH', /^cat: .* must match in all but dimension 0/, () => tw.cat([tw.ones(1, 2), tw.ones(1, 3)])],
  ['INVALID_ARGUMENT', /^einsum: 'ij,jk' does not describe 1 operands/, () => tw.einsum('ij,jk', tw.ones(1, 2))],
  ['INDEX_OUT_OF_RANGE', /^setAt: an index is out of range/, () => tw.ones(2).setAt(tw.tensor([-3n]), 0)],
  ['INVALID_ARGUMENT', /^fromPixels: .* has no pixels/, () => tw.fromPixels({ width: 0 })],
  [
    'INVALID_ARGUMENT',
    /^fromPixels: data must be/,
    () => tw.fromPixels({ data: new Uint8Array(3), width: 1, height: 1 }),
  ],
  ['INVALID_ARGUMENT', /^fromPixels: there is no canvas/, () => tw.fromPixels({ width: 1, height: 1 })],
  ['INVALID_ARGUMENT', /^randint: size is missing/, () => tw.randint(1, 5)],
  ['INVALID_ARGUMENT', /^tensor: data\[0\] is a Tensor; join/, () => tw.tensor([tw.ones(1)])],
  ['INVALID_ARGUMENT', /^size: dim is 'a'/, () => tw.ones(1).size('a')],
  ['INVALID_ARGUMENT', /^expandAs: other is \[2\]/, () => tw.ones(1).expandAs([2])],
  ['INVALID_ARGUMENT', /^relu: inplace is 1/, () => F.relu(tw.ones(1), 1)],
  ['INVALID_ARGUMENT', /^mseLoss: sizeAverage is 'sum'/, () => F.mseLoss(tw.ones(1), tw.ones(1), 'sum')],
  [
    'INVALID_ARGUMENT',
    /^grad: allowUnused can be given only by name/,
    () => tw.autograd.grad([], [], null, null, false, true),
  ],
  ['INVALID_ARGUMENT', /operators do not take tensors/, () => tw.ones(1) < 2],
  ['INVALID_ARGUMENT', /JSON cannot hold a tensor/, () => JSON.stringify({ x: tw.ones(1) })],
  ['INVALID_ARGUMENT', /^apply: Custom needs a static forward and/, () => applied((_, x) => x)],
  [
    'INVALID_ARGUMENT',
    /^apply: Custom's forward gave 3/,
    () =>
      applied(
        () => 3,
        () => null,
      ),
  ],
  [
    'AUTOGRAD',
    /^backward: Custom gave \[undefined\]/,
    () =>
      applied(
        (_, x) => x,
        () => {},
      ).backward(),
  ],
  [
    'AUTOGRAD',
    /for each of 1 arguments/,
    () =>
      applied(
        (_, x) => x,
        (_, g) => [g, g],
      ).backward(),
  ],
  ['DISPOSED', /^add: a tensor was used after it was disposed/, () => tw.ones(1).add(disposed())],
  ['DISPOSED', /^shape: /, () => disposed().shape],
  ['DEVICE_UNAVAILABLE', /^to: the 'webgl' device needs WebGL 2/, () => tw.ones(1).to('webgl')],
  ['DEVICE_UNAVAILABLE', /^tensor: .* tw.devices\(\)/, () => tw.tensor([1], { device: 'webgl' })],
  ['DEVICE_UNAVAILABLE', /^zeros: /, () => tw.zeros(1, { device: 'webgl' })],
])('%s: %s', (code, message, attempt) => {
  const before = tw.memory();
  expect(() => tw.scope(attempt)).toThrow(expect.objectContaining({ code, message: expect.stringMatching(message) }));
  expect(() => tw.scope(attempt)).toThrow(tw.TensorweftError);
  expect(tw.memory()).toEqual(before);
  expect(tw.scope(() => tw.ones(2).sum().item())).toBe(2);
});

test('only the CPU is listed in Node', () => {
  expect(tw.devices()).toEqual(['cpu']);
});

test('a failing call leaves nothing behind, even outside a scope, however often it fails', () => {
  const [a, b] = [tw.ones(2, 3), tw.ones(4)];
  const before = tw.memory();
  let failures = 0;
  for (let i = 0; i < 30_000; i++) {
    try {
      if (i % 2) a.matmul(b);
      else tw.tensor([1n], { requiresGrad: true });
    } catch {
      failures++;
    }
  }
  expect([failures, tw.memory()]).toEqual([30_000, before]);
  expect(a.sum().item()).toBe(6);
});

test('memory can be filled, used above the 2 GiB line, and had again once freed', () => {
  const held = [];
  expect(() => {
    for (;;) held.push(tw.empty(2 ** 26));
  }).toThrow(expect.objectContaining({ code: 'OUT_OF_MEMORY' }));
  expect(held.length).toBeGreaterThan(12);
  const highest = held.at(-1).at('-90000:').view(300, 300).fill_(1);
  expect(highest.at(0, ':2').tolist()).toEqual([1, 1]);
  expect(highest.matmul(highest).amin().item()).toBe(300);
  for (const tensor of held) tensor.dispose();
  expect(tw.empty(2 ** 26).numel()).toBe(2 ** 26);
});
