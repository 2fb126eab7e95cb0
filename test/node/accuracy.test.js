import { readFileSync } from 'node:fs';
import * as tw from 'tensorweft';
import { withCurrentBounds } from '../support/accuracy-tables.js';
import { beyondBounds, sweep } from '../support/ulp-sweep.js';

beforeAll(() => tw.init());

test('docs/accuracy.md gives the bounds that are tested', () => {
  const page = readFileSync('docs/accuracy.md', 'utf8');
  expect(page).toBe(withCurrentBounds(page));
  expect(page).toContain('`acosh`');
});

test.each([
  ['an error of a few ULP', (x) => tw.reciprocal(x).mul(1 + 2 ** -22)],
  ['a small result flushed to zero', (x) => tw.where(x.gt(1e30), 0, tw.reciprocal(x))],
  ['a lost NaN', (x) => tw.where(x.isnan(), 0, tw.reciprocal(x))],
  ['a zero of the wrong sign', (x) => tw.reciprocal(x).add(0)],
])('the sweep notices %s', (_, reciprocal) => {
  const options = { count: 256, names: ['reciprocal'] };
  expect(beyondBounds(sweep(tw, 'cpu', options))).toEqual([]);
  expect(beyondBounds(sweep({ ...tw, reciprocal }, 'cpu', options))).toHaveLength(1);
});
