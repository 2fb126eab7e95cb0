import { usePage } from '../support/browser.js';
import { recordsByOp } from '../support/fixtures.js';

const inPage = usePage({
  init: async (tw) => {
    globalThis.shaders = (await import('/test/support/glsl-subset.js')).recordShaders();
    await tw.init();
  },
});
const failuresOnGpu = async (tw, records) =>
  (await import('/test/support/op-cases.js')).failuresOf(tw, records, 'webgl');

test.each(recordsByOp)(
  "%s gives PyTorch's values and gradients on 'webgl', without reading back",
  async (_, records) => {
    expect(await inPage(failuresOnGpu, records)).toEqual([]);
  },
);

test("the shaders of those ops keep to the subset of GLSL that phones' drivers get right", async () => {
  const { count, violations } = await inPage(async () => ({
    count: shaders.size,
    violations: (await import('/test/support/glsl-subset.js')).violationsOf(...shaders),
  }));
  expect(count).toBeGreaterThan(0);
  expect(violations).toEqual([]);
});
