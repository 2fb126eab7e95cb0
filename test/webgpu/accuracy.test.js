import { useWebGpu } from '../support/browser.js';
import { FAMILIES } from '../support/large-cases.js';

const beyondUlpBounds = async (tw) => {
  const { beyondBounds, sweep } = await import('/test/support/ulp-sweep.js');
  return beyondBounds(sweep(tw, 'webgpu', { dtype: 'float32', count: 4096 }));
};
const largeFailures = async (tw, family) =>
  (await import('/test/support/large-cases.js')).failuresOf(tw, family, ['webgpu']);

describe.each([
  ["WebGPU's default limits", true],
  ["the adapter's own limits and features", false],
])('with %s', (_, plain) => {
  const there = useWebGpu({ plain });

  if (plain) {
    test('elementwise functions stay within their ULP bounds', async () => {
      expect(await there(beyondUlpBounds)).toEqual([]);
    });

    test('division is correctly rounded', async () => {
      const countWrong = (tw) => {
        const [a, b] = [0, 1].map(() => tw.randn(100_000).mul(tw.randn(100_000).mul(5).exp()));
        return a.to('webgpu').div(b.to('webgpu')).cpu().ne(a.div(b)).sum().item();
      };
      expect(await there(countWrong)).toBe(0);
    });
  }

  test.each(Object.keys(FAMILIES))('%s at realistic sizes match float64', async (family) => {
    expect(await there(largeFailures, family)).toEqual([]);
  });
});
