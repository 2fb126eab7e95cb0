import * as tw from 'tensorweft';
import { opRecords } from '../support/fixtures.js';
import { vmapFailuresOf } from '../support/vmap-cases.js';

beforeAll(() => tw.init());

test('under vmap, each op gives the values and gradients of a loop', () => {
  const { failures, compared } = vmapFailuresOf(
    tw,
    opRecords.filter((record) => !record.isEdgeCase),
    'cpu',
  );
  expect(failures).toEqual([]);
  expect(compared).toBeGreaterThan(2000);
});
