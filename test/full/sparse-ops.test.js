import { onEachGpu } from '../support/devices.js';
import { CASES, failuresOnGpu, QUICK_ON_GPU } from '../support/sparse-cases.js';

const others = Object.keys(CASES).filter((name) => !QUICK_ON_GPU.includes(name));

onEachGpu((run) => {
  test.each(others)('sparse %s gives the dense values and gradients', async (name) => {
    expect(await run(failuresOnGpu, name)).toEqual([]);
  });
});
