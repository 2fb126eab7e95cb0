import * as tw from 'tensorweft';
import { recordsByOp } from '../support/fixtures.js';
import { difference, failuresOf, toleranceFor } from '../support/op-cases.js';

beforeAll(() => tw.init());

test.each(recordsByOp)("%s gives PyTorch's values and gradients", (_, records) => {
  expect(failuresOf(tw, records, 'cpu')).toEqual([]);
});

test.each(['float16', 'float32', 'float64'])('a small %s element cannot hide beside a large one', (dtype) => {
  const actual = tw.tensor([1024, 0], { dtype });
  expect(difference(actual, { shape: [2], data: [1024, 1e-6] }, toleranceFor(dtype, 'output'))).toMatch('element 1');
});
