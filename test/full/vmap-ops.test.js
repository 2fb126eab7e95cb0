// test/node/vmap-ops.test.js on each GPU, where compiling the shaders takes minutes.
import { onEachGpu } from '../support/devices.js';
import { recordsByOp } from '../support/fixtures.js';

const failuresOnGpu = async (tw, device, records) =>
  (await import('/test/support/vmap-cases.js')).vmapFailuresOf(tw, records, device).failures;

onEachGpu((run) => {
  test.each(recordsByOp)('under vmap, %s gives the values and gradients of a loop', async (_, records) => {
    expect(
      await run(
        failuresOnGpu,
        records.filter((record) => !record.isEdgeCase),
      ),
    ).toEqual([]);
  });
});
