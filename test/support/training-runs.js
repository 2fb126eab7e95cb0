import { readFixture } from './fixtures.js';

/** Each network of test/oracle/training.py with each optimiser. */
export const RUNS = readFixture('training.jsonl').flatMap(({ runs, ...network }) =>
  runs.map((run) => ({ ...network, ...run })),
);

/** A body for `onEachDevice` that calls a function of training.js. The path is right both here and in a page. */
export const training = async (tw, device, [name, record]) =>
  (await import('../../test/support/training.js'))[name](tw, device, record);

export function followsPyTorch(run, records) {
  test.each(records)("$network, $optimizer $options: 50 losses are within 0.2% of PyTorch's", async (record) => {
    const losses = await run(training, ['follow', record]);
    expect(losses).toHaveLength(50);
    expect(Math.max(...losses.map((loss, step) => Math.abs(loss / record.losses[step] - 1)))).toBeLessThan(0.002);
  });
}
