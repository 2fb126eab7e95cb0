import { usePage } from '../support/browser.js';
import { FAMILIES } from '../support/large-cases.js';

const beyondUlpBounds = async (tw, [device, options]) => {
  const { beyondBounds, sweep } = await import('/test/support/ulp-sweep.js');
  return beyondBounds(sweep(tw, device, options));
};
const largeFailures = async (tw, [family, devices]) =>
  (await import('/test/support/large-cases.js')).failuresOf(tw, family, devices);

describe.each([
  ['simd.wasm', { threads: 1, wasm: '/dist/wasm/simd.wasm' }, ['cpu']],
  ['relaxed-threads.wasm', { threads: 3 }, ['cpu', 'webgl']],
])('%s', (_, init, devices) => {
  const inPage = usePage({ init });
  const dtypesOn = (device) => (device === 'cpu' ? ['float32', 'float16', 'float64'] : ['float32']);

  test.each(devices.flatMap((device) => dtypesOn(device).map((dtype) => [dtype, device])))(
    "elementwise functions of %s stay within their ULP bounds on '%s'",
    async (dtype, device) => {
      const count = dtype === 'float32' ? 4096 : 512;
      expect(await inPage(beyondUlpBounds, [device, { dtype, count }])).toEqual([]);
    },
  );

  test.each(Object.keys(FAMILIES))(
    `%s at realistic sizes match float64 on ${devices.join(' and ')}`,
    async (family) => {
      expect(await inPage(largeFailures, [family, devices])).toEqual([]);
    },
  );
});
