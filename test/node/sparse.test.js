import { spawnSync } from 'node:child_process';
import * as tw from 'tensorweft';

beforeAll(() => tw.init());

const { sparseCooTensor: coo, sparseCsrTensor: csr } = tw;
const sample = () =>
  coo(
    [
      [0, 1],
      [2, 0],
    ],
    [1, 2],
    [2, 3],
  );
const huge = () => coo([[0], [0]], [1], [1e6, 1e6]);

test.each([
  [
    () => coo([[0, 3]], [1, 2], [3]),
    'INDEX_OUT_OF_RANGE',
    /^sparseCooTensor: index 3 of entry 1 .* dimension 0 of size \[3\]/,
  ],
  [() => coo([[-1]], [1]), 'INDEX_OUT_OF_RANGE', /index -1 /],
  [() => coo([[2n ** 32n]], [1], [5]), 'INDEX_OUT_OF_RANGE', /index 4294967296 /],
  [() => coo([[0.5]], [1], [3]), 'INVALID_ARGUMENT', /indices must be integers, but one is 0.5/],
  [() => coo([[Number.NaN]], [1]), 'INVALID_ARGUMENT', /must be integers/],
  [() => coo(tw.zeros(1, 1), [1], [3]), 'INVALID_DTYPE', /are float32/],
  [() => coo([0, 1], [1, 2], [3]), 'SHAPE_MISMATCH', /indices must be 2-d/],
  [() => coo([[0, 1], [0]], [1, 2]), 'SHAPE_MISMATCH', /^sparseCooTensor: in indices: the arrays are ragged/],
  [() => coo([[0]], ['a']), 'INVALID_ARGUMENT', /^sparseCooTensor: in values: /],
  [() => coo([[0, 1]], [1], [3]), 'SHAPE_MISMATCH', /indices for 2 entries, but the values have shape \[1\]/],
  [() => coo([[0]], 1, [3]), 'SHAPE_MISMATCH', /values have shape \[\]/],
  [() => coo([[0]], [1], [3, 3]), 'SHAPE_MISMATCH', /size \[3, 3\] must be 1 sparse sizes/],
  [() => coo([[0]], [1], [-3]), 'INVALID_ARGUMENT', /negative size/],
  [() => coo([[0]], [1], [2.5]), 'INVALID_ARGUMENT', /size is \[2.5\]/],
  [() => coo([[0]], [1], [2 ** 31]), 'LIMIT_EXCEEDED', /32 bits/],
  [() => coo([[0], [0], [0]], [1], [1e9, 1e9, 1e9]), 'LIMIT_EXCEEDED', /2\^63/],
  [() => coo([[0]], [1], [1], { dtype: 'int32', requiresGrad: true }), 'INVALID_DTYPE', /only floating/],
  [() => csr([1, 1], [0], [1], [1, 1]), 'INVALID_ARGUMENT', /^sparseCsrTensor: crowIndices must start at 0/],
  [() => csr([0, 2, 1], [0], [1], [2, 1]), 'INVALID_ARGUMENT', /must not decrease, but element 2 is 1 after 2/],
  [() => csr([0, 2e9], [0], [1], [1, 1]), 'INVALID_ARGUMENT', /must end at the number of entries, 1,/],
  [() => csr([0, 1], [0], [1], [2, 1]), 'SHAPE_MISMATCH', /must have 3 elements/],
  [() => csr([], [], []), 'SHAPE_MISMATCH', /must have 1 elements/],
  [() => csr([0, 1], [4], [1], [1, 4]), 'INDEX_OUT_OF_RANGE', /index 4 .* dimension 1/],
  [() => tw.ones(2, 2, 2).toSparseCsr(), 'SHAPE_MISMATCH', /use toSparse\(\)/],
  [() => tw.ones(2, 2).toSparse(3), 'INVALID_ARGUMENT', /from 1 to 2/],
  [() => tw.ones(2).values(), 'INVALID_LAYOUT', /^values: expected a sparse tensor.*toSparse\(\)/],
  [() => sample().crowIndices(), 'INVALID_LAYOUT', /toSparseCsr\(\)/],
  [() => sample().matmul(tw.ones(2, 2)), 'SHAPE_MISMATCH', /^matmul: shapes \[2, 3\] and \[2, 2\]/],
  [() => sample().matmul(tw.ones(3).double()), 'INVALID_DTYPE', /float32 and float64/],
  [() => sample().add(sample().t()), 'SHAPE_MISMATCH', /do not broadcast/],
  [() => sample().sum(2), 'INDEX_OUT_OF_RANGE', /dimension 2/],
  [() => sample().reshape(4, -1), 'SHAPE_MISMATCH', /does not hold 6 elements/],
  [() => sample().repeat(-1, 1), 'INVALID_ARGUMENT', /negative/],
  [() => sample().indexSelect(1, tw.tensor([3n])), 'INDEX_OUT_OF_RANGE', /size 3/],
  [() => sample().mapValues((values) => values.sum()), 'SHAPE_MISMATCH', /^mapValues: .* each of 2 entries/],
  [() => sample().mapValues(() => 1), 'INVALID_ARGUMENT', /the function's result is 1/],
  [() => sample().requiresGrad_().abs().backward(), 'AUTOGRAD', /shape \[2, 3\] needs a gradient/],
  [() => sample().requiresGrad_().mul_(2), 'AUTOGRAD', /leaf/],
  [() => tw.ones(3, 2).sparseMask(sample()), 'SHAPE_MISMATCH', /mask's \[2, 3\]/],
  [
    () => tw.sparse.sampledAddmm(sample(), tw.ones(2, 4), tw.ones(4, 2)),
    'SHAPE_MISMATCH',
    /does not have shape \[2, 3\]/,
  ],
  [() => sample().matmul(sample()), 'SHAPE_MISMATCH', /^matmul: shapes \[2, 3\] and \[2, 3\]/],
  [() => sample().at(2), 'INDEX_OUT_OF_RANGE', /^at: index 2 is out of range/],
  [() => sample().at([0, 2]), 'INDEX_OUT_OF_RANGE', /size 2/],
  [() => tw.sparse.spdiags(tw.ones(2, 3), tw.tensor([1n, 1n]), [3, 3]), 'INVALID_ARGUMENT', /must not repeat/],
  [() => tw.sparse.spdiags(tw.ones(2, 3), tw.tensor([1n]), [3, 3]), 'SHAPE_MISMATCH', /an offset for each row/],
  [() => huge().toDense(), 'LIMIT_EXCEEDED', /^toDense: shape \[1000000, 1000000\] is too large/],
  [() => huge().add(1), 'LIMIT_EXCEEDED', /too large/],
  [() => huge().reshape(-1), 'LIMIT_EXCEEDED', /32 bits/],
  [() => coo([[0], [0]], [1]).repeat(1e6, 1e6), 'LIMIT_EXCEEDED', /would store/],
])('%s is refused, and leaks nothing', (call, code, message) => {
  const before = tw.memory();
  expect(() => tw.scope(call)).toThrow(expect.objectContaining({ code, message: expect.stringMatching(message) }));
  expect(tw.memory()).toEqual(before);
});

test.each([
  (x) => x.exp(),
  (x) => x.cos_(),
  (x) => x.pow(-1),
  (x) => x.clamp(1),
  (x) => x.maximum(tw.zeros(3)),
  (x) => tw.ones(3).maximum(x),
  (x) => x.cumsum(0),
  (x) => x.softmax(0),
  (x) => x.at(null),
  (x) => x.at([0], [0]),
  (x) => x.view(6),
  (x) => x.stride(),
  (x) => x.tolist(),
  (x) => x.item(),
  (x) => x.fill_(1),
  (x) => x.add_(1),
  (x) => x.add_(tw.ones(2, 3).toSparse()),
  (x) => tw.ones(2, 3).mul_(x),
  (x) => tw.ones(2, 3).copy_(x),
  (x) => x.matmul(x.at(0)),
  (x) => tw.cat([x, tw.ones(2, 3)]),
  (x) => tw.stack([x, x]),
  (x) => tw.einsum('ij->i', x),
  (x) => tw.nn.functional.conv1d(x, tw.ones(1, 2, 1)),
])('%s names toDense(), and changes nothing', (call) => {
  const before = tw.memory();
  tw.scope(() => {
    const x = sample();
    const message = expect.stringMatching(/^\w+: .*toDense\(\)/);
    expect(() => call(x)).toThrow(expect.objectContaining({ code: 'INVALID_LAYOUT', message }));
    expect(x.values().tolist()).toEqual([1, 2]);
  });
  expect(tw.memory()).toEqual(before);
});

test('spdiags keeps each element in its column', () => {
  const diagonals = tw.arange(9).view(3, 3);
  const lower = tw.sparse.spdiags(diagonals, tw.tensor([0n, -1n, -2n]), [3, 3]);
  const upper = tw.sparse.spdiags(tw.arange(1, 4).expand(3, 3), tw.arange(3), [4, 4], 'sparse_csr');
  expect([lower.layout, lower.nnz, upper.layout]).toEqual(['sparse_coo', 6, 'sparse_csr']);
  expect(lower.toDense().flatten().tolist()).toEqual([0, 0, 0, 3, 1, 0, 6, 4, 2]);
  expect(upper.toDense().flatten().tolist()).toEqual([1, 2, 3, 0, 0, 2, 3, 0, 0, 0, 3, 0, 0, 0, 0, 0]);
});

test('parts and products of a huge matrix cost only its entries', () => {
  const side = 2 ** 31 - 1;
  const x = coo(
    [
      [5, side - 1],
      [side - 1, 7],
    ],
    [2, 3],
    [side, side],
  );
  const parts = [x.at('1:'), x.at(-1), x.at(':', '::-1'), x.matmul(x), tw.sparse.sum(x, 0)];
  expect(parts.map((part) => [part.indices().tolist(), part.values().tolist()])).toEqual([
    [
      [
        [4, side - 2],
        [side - 1, 7],
      ],
      [2, 3],
    ],
    [[[7]], [3]],
    [
      [
        [5, side - 1],
        [0, side - 8],
      ],
      [2, 3],
    ],
    [[[5], [7]], [6]],
    [[[7, side - 1]], [3, 2]],
  ]);
});

test('only values() shares its elements', () => {
  const given = { indices: tw.tensor([[0, 1]], 'int32'), values: tw.tensor([1, 2]) };
  const x = coo(given.indices, given.values);
  for (const copy of [given.indices, given.values, x.indices(), x.reshape(2), x.t(), x.clone(), x.repeat(1)])
    copy.zero_();
  x.values().mul_(10);
  expect(x.toDense().tolist()).toEqual([10, 20]);
});

test('small integers wrap, and sums widen, as in the dense ops', () => {
  const x = coo([[0, 0, 1]], [100, 100, 100], [3], 'int8');
  const flags = coo([[0, 0]], [true, true], [2]);
  const results = [
    x.toDense(),
    x.mul(2).toDense(),
    x.abs().sum(),
    flags.toDense(),
    flags.sum(),
    x.half().mul(0.5).amax(),
  ];
  expect(results.map((each) => [each.dtype, each.tolist()])).toEqual([
    ['int8', [-56, 100, 0]],
    ['int8', [-112, -56, 0]],
    ['int64', 156],
    ['bool', [1, 0]],
    ['int64', 1],
    ['float16', 50],
  ]);
});

test('a sparse tensor prints its parts', () => {
  expect(String(sample().requiresGrad_())).toBe(`tensor(indices=[[0, 1],
                [2, 0]],
       values=[1., 2.],
       shape=[2, 3], nnz=2, layout='sparse_coo', requiresGrad=true)`);
  expect(String(sample().long().toSparseCsr())).toBe(`tensor(crowIndices=[0, 1, 2],
       colIndices=[2, 0],
       values=[1, 2],
       shape=[2, 3], nnz=2, layout='sparse_csr')`);
});

test("the graph example follows PyTorch's losses on both devices", () => {
  const { status, stdout } = spawnSync(process.execPath, ['examples/graph/main.js'], { encoding: 'utf8' });
  const verdicts = stdout.match(/^\w+: 3[23] of 34 clubs right; the losses match/gm);
  expect([status, verdicts?.map((line) => line.split(':')[0])]).toEqual([0, ['cpu', 'webgl']]);
});
