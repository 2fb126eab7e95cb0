import { usePage } from '../support/browser.js';
import { CASES, failuresOnGpu, QUICK_ON_GPU } from '../support/sparse-cases.js';

const inPage = usePage();
const others = Object.keys(CASES).filter((name) => !QUICK_ON_GPU.includes(name));

test.each(others)("sparse %s gives the dense values and gradients on 'webgl'", async (name) => {
  expect(await inPage(failuresOnGpu, name)).toEqual([]);
});
