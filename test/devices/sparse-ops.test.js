import * as tw from 'tensorweft';
import { usePage } from '../support/browser.js';
import { CASES, failuresOf, failuresOnGpu, QUICK_ON_GPU } from '../support/sparse-cases.js';

const inPage = usePage();
beforeAll(() => tw.init());

test.each(Object.keys(CASES))("sparse %s gives the dense values and gradients on 'cpu'", (name) => {
  expect(failuresOf(tw, name, 'cpu')).toEqual([]);
});

test.each(QUICK_ON_GPU)("sparse %s gives the dense values and gradients on 'webgl'", async (name) => {
  expect(await inPage(failuresOnGpu, name)).toEqual([]);
});
