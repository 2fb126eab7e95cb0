import { usePage } from '../support/browser.js';
import { opRecords } from '../support/fixtures.js';

describe.each([
  ['relaxed-threads', 3, { init: { threads: 3 } }],
  ['relaxed', 1, { isolated: false, init: { threads: 3 } }],
  ['simd-threads', 2, { init: { threads: 2, wasm: '/dist/wasm/simd-threads.wasm' } }],
  ['simd', 1, { init: { threads: 1, wasm: '/dist/wasm/simd.wasm' } }],
])('%s.wasm in Chromium', (binary, threads, options) => {
  const inPage = usePage(options);

  test('is the only binary fetched, and says what limits its threads', async () => {
    const fetched = () =>
      performance.getEntriesByType('resource').flatMap(({ name }) => /[\w-]+\.wasm$/.exec(name) ?? []);
    const threadsLimitedBy = options.isolated === false ? 'the page is not cross-origin isolated' : null;
    expect(await inPage((tw) => tw.info())).toEqual({ binary, threads, threadsLimitedBy });
    expect(await inPage(fetched)).toEqual([`${binary}.wasm`]);
  });

  test('passes the op table', async () => {
    const failures = async (tw, records) => (await import('/test/support/op-cases.js')).failuresOf(tw, records, 'cpu');
    expect(await inPage(failures, opRecords)).toEqual([]);
  });

  test('multiplies by quantised weights exactly', async () => {
    const failures = async (tw) => (await import('/test/support/quantized-cases.js')).quantizedFailures(tw, 'cpu');
    expect(await inPage(failures)).toEqual([]);
  });

  test('turns a C++ exception into an Error', async () => {
    expect(await inPage((tw) => Promise.try(tw.zeros, -1).catch(({ code }) => code))).toBe('INVALID_ARGUMENT');
  });

  test('multiplies large matrices exactly', async () => {
    const mismatches = await inPage((tw) =>
      ['float32', 'float64', 'int32', 'int64'].map((dtype) => {
        const [a, b] = [tw.rand(301, 530), tw.rand(270, 530)].map((x) => x.mul(9).long().to(dtype));
        const rowSums = a.mul(b.sum(0)).sum(1);
        return a.matmul(b.t()).sum(1).ne(rowSums).sum().item();
      }),
    );
    expect(mismatches).toEqual([0, 0, 0, 0]);
  });
});
