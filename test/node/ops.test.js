import * as tw from 'tensorweft';
import { recordsByOp } from '../support/fixtures.js';
import { failuresOf } from '../support/op-cases.js';

beforeAll(() => tw.init());

test.each(recordsByOp)("%s gives PyTorch's values and gradients", (_, records) => {
  expect(failuresOf(tw, records, 'cpu')).toEqual([]);
});
