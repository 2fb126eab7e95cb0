import * as tw from 'tensorweft';

const warnings = [];
beforeAll(() => tw.init({ onWarning: (message) => warnings.push(message) }));

const F = tw.nn.functional;
const ints = (...values) => tw.tensor(values, 'int64');

test('a loss warns, once, if it compares each prediction with several targets', () => {
  warnings.length = 0;
  F.mseLoss(tw.ones(3, 1), tw.ones(3, 1));
  F.mseLoss(tw.ones(3, 2), tw.ones(2));
  F.l1Loss(tw.ones(1), tw.ones([]));
  expect(warnings).toEqual([]);
  expect(new tw.nn.MSELoss({ reduction: 'none' }).forward(tw.ones(3, 1), tw.ones(3)).shape).toEqual([3, 3]);
  F.huberLoss(tw.ones(4), tw.ones(4, 1));
  expect(warnings).toEqual([expect.stringMatching(/^mseLoss: .*\[3, 1\].*\[3\].*squeeze/)]);
});

test('named tuples have their names, with `out` too', () => {
  const x = tw.tensor([3, 1, 2]);
  const out = [tw.empty(0), tw.empty(0)];
  expect([x.aminmax().min.item(), tw.aminmax(x, { out }).max === out[1], x.histogram(2).binEdges.tolist()]).toEqual([
    1,
    true,
    [1, 2, 3],
  ]);
});

test('one tensor, and only that, selects the short forms', () => {
  const x = tw.tensor([0, 5]);
  expect([tw.atleast2d(x).shape, tw.atleast2d([x]).length, tw.atleast2d(x, x).length]).toEqual([[1, 2], 1, 2]);
  expect([tw.where(x)[0].tolist(), tw.numel(x), tw.broadcastShapes([2, 1], 3, [])]).toEqual([[1], 2, [2, 3]]);
});

test('a list is a subscript, for reading and for writing', () => {
  const before = tw.memory();
  tw.scope(() => {
    const x = tw
      .zeros(2, 3)
      .setAt([':', [0, -1]], 1)
      .setAt([[false, true]], 2)
      .setAt([0, 1], 3);
    expect([x.flatten().tolist(), x.at([]).shape]).toEqual([
      [1, 3, 1, 2, 2, 2],
      [0, 3],
    ]);
  });
  expect(tw.memory()).toEqual(before);
});

const cyclic = [];
cyclic.push(cyclic, cyclic);

test.each([
  [() => tw.ones(3).at([0.5]), 'INVALID_ARGUMENT', /^at: a list must hold only integers or only booleans/],
  [() => tw.ones(3).at([0, true]), 'INVALID_ARGUMENT', /only integers or only booleans/],
  [() => tw.ones(3).at(cyclic), 'INVALID_ARGUMENT', /only integers or only booleans/],
  [() => tw.ones(3).at([3]), 'INDEX_OUT_OF_RANGE', /size 3/],
  [() => tw.multiply(tw.ones(2), tw.ones(3)), 'SHAPE_MISMATCH', /^multiply: /],
  [() => ints(1).arccos_(), 'INVALID_DTYPE', /^arccos_: /],
  [() => tw.ones(2).gcd(tw.ones(2)), 'INVALID_DTYPE', /expected integers/],
  [() => tw.ones(2).floatPower_(2), 'INVALID_DTYPE', /float64 result/],
  [() => tw.ones(2, 2).norm('nuclear'), 'INVALID_ARGUMENT', /^norm: p must be/],
  [() => tw.ones(3).quantile(1.5), 'INVALID_ARGUMENT', /from 0 to 1/],
  [() => tw.ones(0).quantile(0.5), 'SHAPE_MISMATCH', /no elements/],
  [() => tw.ones(3).kthvalue(0), 'INDEX_OUT_OF_RANGE', /counts from 1/],
  [() => tw.ones(0).mode(), 'SHAPE_MISMATCH', /no elements/],
  [() => tw.ones(3).histc(0), 'INVALID_ARGUMENT', /bins/],
  [() => tw.tensor([1, Number.NaN]).histc(2), 'INVALID_ARGUMENT', /not finite/],
  [() => tw.ones(3).histogram(2, [1, 0]), 'INVALID_ARGUMENT', /ascending/],
  [() => tw.trapezoid(tw.ones(3), tw.ones(2)), 'SHAPE_MISMATCH', /a point for each sample/],
  [() => tw.ones(2, 3).cov({ fweights: ints(1, -1, 1) }), 'INVALID_ARGUMENT', /must not be negative/],
  [() => tw.ones(4).asStrided([3], [2]), 'INDEX_OUT_OF_RANGE', /storage of 4/],
  [() => tw.ones(4).asStrided([2], [-1], 3), 'INVALID_ARGUMENT', /stride/],
  [() => tw.ones(4).asStrided([2], [2 ** 40]), 'INVALID_ARGUMENT', /stride/],
  [() => tw.ones(3).hsplit(2), 'SHAPE_MISMATCH', /use tensorSplit/],
  [() => tw.ones(3).tensorSplit(0), 'INVALID_ARGUMENT', /sections/],
  [() => tw.hstack([]), 'INVALID_ARGUMENT', /at least one/],
  [() => tw.cartesianProd([]), 'INVALID_ARGUMENT', /at least one/],
  [() => tw.ones(3).take(ints(3)), 'INDEX_OUT_OF_RANGE', /size 3/],
  [() => tw.ones(3).maskedScatter(tw.ones(3, { dtype: 'bool' }), tw.ones(2)), 'SHAPE_MISMATCH', /more true elements/],
  [() => tw.ones(2, 3).selectScatter(tw.ones(1), 0, 0), 'SHAPE_MISMATCH', /src must have shape \[3\]/],
  [() => tw.trilIndices(2 ** 31 - 1, 2 ** 31 - 1), 'LIMIT_EXCEEDED', /too large/],
  [() => tw.ones(2, 2).cross(tw.ones(2, 2)), 'SHAPE_MISMATCH', /size 3/],
  [() => F.fold(tw.ones(4, 5), [3, 3], 2), 'SHAPE_MISMATCH', /4 columns/],
  [() => F.maxUnpool1d(tw.ones(1, 1), ints([2]), 2), 'INDEX_OUT_OF_RANGE', /size 2/],
  [() => F.dropout1d(tw.ones(3)), 'SHAPE_MISMATCH', /3-d/],
  [() => F.embeddingBag(ints(0, 1), tw.ones(2, 2), ints(1)), 'INVALID_ARGUMENT', /start at 0/],
  [() => F.embeddingBag(ints(0, 1), tw.ones(2, 2), ints(0, 2, 1)), 'INVALID_ARGUMENT', /not decrease/],
  [() => F.ctcLoss(tw.ones(2, 1, 3), ints([1]), [3], [1]), 'INDEX_OUT_OF_RANGE', /inputLengths must be from 0 to 2/],
  [() => F.ctcLoss(tw.ones(2, 1, 3), ints([3]), [2], [1]), 'INDEX_OUT_OF_RANGE', /size 3/],
  [() => F.gaussianNllLoss(tw.ones(2), tw.ones(2), -1), 'INVALID_ARGUMENT', /var must not be negative/],
  [() => new tw.nn.ZeroPad2d([1, 1, 1]), 'INVALID_ARGUMENT', /^ZeroPad2d: padding .* one integer or 4/],
])('%s is refused, and leaks nothing', (call, code, message) => {
  const before = tw.memory();
  expect(() => tw.scope(call)).toThrow(expect.objectContaining({ code, message: expect.stringMatching(message) }));
  expect(tw.memory()).toEqual(before);
});
