// The tests of tw.distributions that run for each record, on any device.
import { readFixture } from './fixtures.js';

const describeCall = (value) => {
  if (Array.isArray(value)) return value.map(describeCall).join(', ');
  if (!value?.class) return value?.tensor === undefined ? value : '·';
  const named = Object.entries(value.named).map(([name, each]) => `${name}: ${describeCall(each)}`);
  return `${value.class}(${[...value.args.map(describeCall), ...named].join(', ')})`;
};

/** [a title, the record]. */
export const RECORDS = readFixture('distributions.jsonl').map((record) => [describeCall(record.made), record]);

export function distributionsFollowPyTorch(run, device, records = RECORDS) {
  const dtypes = device === 'cpu' ? ['float32', 'float64'] : ['float32'];
  const inEachDtype = (name, record) =>
    run(
      async (tw, device, [name, record, dtypes]) => {
        const cases = await import('../../test/support/distribution-cases.js');
        return dtypes.flatMap((dtype) => cases[name](tw, record, device, dtype));
      },
      [name, record, dtypes],
    );

  test.each(records.filter(([, { members }]) => members))(
    "%s has PyTorch's values and gradients",
    async (_, record) => {
      expect(await inEachDtype('memberFailures', record)).toEqual([]);
    },
  );

  // A right sampler exceeds the limit for one seed in ten thousand.
  test.each(records.filter(([, { edges }]) => edges))("samples of %s fit SciPy's probabilities", async (_, record) => {
    for (const statistic of await inEachDtype('chiSquared', record)) expect(statistic).toBeLessThan(record.limit);
  });
}
