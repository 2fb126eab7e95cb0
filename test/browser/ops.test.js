import { usePage } from '../support/browser.js';
import { recordsByOp } from '../support/fixtures.js';

const inPage = usePage();
const failuresOnGpu = async (tw, records) =>
  (await import('/test/support/op-cases.js')).failuresOf(tw, records, 'webgl');

test.each(recordsByOp)(
  "%s gives PyTorch's values and gradients on 'webgl', without reading back",
  async (_, records) => {
    expect(await inPage(failuresOnGpu, records)).toEqual([]);
  },
);
