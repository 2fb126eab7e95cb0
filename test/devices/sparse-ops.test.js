import * as tw from 'tensorweft';
import { onEachGpu } from '../support/devices.js';
import { CASES, failuresOf, failuresOnGpu, QUICK_ON_GPU } from '../support/sparse-cases.js';

beforeAll(() => tw.init());

test.each(Object.keys(CASES))("sparse %s gives the dense values and gradients on 'cpu'", (name) => {
  expect(failuresOf(tw, name, 'cpu')).toEqual([]);
});

onEachGpu((run) => {
  test.each(QUICK_ON_GPU)('sparse %s gives the dense values and gradients', async (name) => {
    expect(await run(failuresOnGpu, name)).toEqual([]);
  });
});
