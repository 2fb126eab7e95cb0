// Replays the records of test/oracle/module_tools.py.
import { near, onEachDevice } from '../support/devices.js';
import { readFixture } from '../support/fixtures.js';

const RECORDS = readFixture('module-tools.jsonl');
const replay = async (tw, device, record) =>
  (await import('../../test/support/module-tools.js')).replay(tw, device, record);

function close(expected) {
  if (typeof expected === 'number') return near(expected, -Math.log10(2 * (1e-4 * Math.abs(expected) + 1e-5)));
  if (typeof expected !== 'object' || expected === null) return expected;
  if (Array.isArray(expected)) return expected.map(close);
  return Object.fromEntries(Object.entries(expected).map(([key, value]) => [key, close(value)]));
}

onEachDevice((run, device) => {
  // A software renderer is slow, so it takes one record of each tool.
  const isFirst = (record) => record === RECORDS.find(({ tool }) => tool === record.tool);
  test.each(device === 'cpu' ? RECORDS : RECORDS.filter(isFirst))(
    "$tool $options $kind gives PyTorch's numbers, and leaks nothing",
    async (record) => {
      expect(await run(replay, record)).toEqual({ ...close(record.expected), leaked: 0 });
    },
  );
});
