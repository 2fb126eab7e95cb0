import { useWebGpu } from '../support/browser.js';
import { recordsByOp } from '../support/fixtures.js';

const there = useWebGpu();
const failures = async (tw, records) => (await import('/test/support/op-cases.js')).failuresOf(tw, records, 'webgpu');

test.each(recordsByOp)("%s gives PyTorch's values and gradients, without reading back", async (_, records) => {
  expect(await there(failures, records)).toEqual([]);
});
