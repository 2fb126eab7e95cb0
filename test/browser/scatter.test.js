import { usePage } from '../support/browser.js';

const inPage = usePage();

test("a large scatter-add reads its indices back once, and gives the CPU's result", async () => {
  const results = await inPage((tw) => {
    const draw = (high, ...shape) => tw.randint(0, high, shape);
    const cases = [
      ['indexAdd', 1, draw(9, 2, 5000, 9), draw(5000, 999), draw(9, 2, 999, 9)],
      ['scatterAdd', 0, draw(9, 9000, 9), draw(4, 999, 8), draw(9, 999, 8)],
    ];
    return cases.map(([op, dim, input, index, source]) => {
      const on = (device) => input.to(device, 'float32')[op](dim, index.to(device), source.to(device, 'float32'));
      const before = tw.stats().readBacks;
      const result = on('webgl');
      return { readBacks: tw.stats().readBacks - before, equal: result.to('cpu').equal(on('cpu')) };
    });
  });
  expect(results).toEqual(Array(2).fill({ readBacks: 1, equal: true }));
});

test("a large embedding's gradient follows new indices in a compiled step, and a bad index is reported", async () => {
  const { sums, code } = await inPage((tw) => {
    const table = tw.zeros(20_000, 16, { device: 'webgl', requiresGrad: true });
    const gradient = (ids) => tw.autograd.grad(tw.nn.functional.embedding(ids, table).sum(), table)[0];
    const ids = (id) => tw.full([512], id, { dtype: 'int64', device: 'webgl' });
    const compiled = tw.compile(gradient);
    const sums = [3, 19_999, 0, 7].map((id) => compiled(ids(id)).at(id).sum().item());
    try {
      gradient(ids(20_000)).sum().item();
    } catch ({ code }) {
      return { sums, code };
    }
  });
  expect({ sums, code }).toEqual({ sums: Array(4).fill(512 * 16), code: 'INDEX_OUT_OF_RANGE' });
});
