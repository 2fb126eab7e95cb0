import { readFileSync } from 'node:fs';
import { compare } from '../../bench/harness.js';
import { SUITES } from '../../bench/suites.js';
import { benchDocs } from '../../scripts/lib/bench-docs.js';
import { mergeEntries, parseEntries, readResults } from '../../scripts/lib/bench-results.js';

test.each(Object.entries(benchDocs(readResults())).map(([path, text]) => ({ path, text })))(
  '$path shows what bench/results.json holds (`npm run bench:docs` remakes it)',
  ({ path, text }) => expect(readFileSync(path, 'utf8')).toBe(text),
);

test('every suite has a table', () => {
  const markers = readFileSync('docs/performance.md', 'utf8').matchAll(/^<!-- results: (.+) -->/gm);
  const shown = [...markers].flatMap(([, names]) => names.split(' '));
  expect(Object.keys(SUITES).filter((suite) => !shown.includes(suite))).toEqual([]);
});

describe('merging results', () => {
  const entry = (changes, ratio = 1) => ({
    ...{ suite: 'matmul', host: 'node', runtime: 'Node.js 24', binary: 'simd', threads: 1, hardware: 'Chip' },
    ...changes,
    rows: [{ work: 'product', ratio }],
  });
  const others = [{ suite: 'models' }, { host: 'chromium' }, { binary: 'relaxed' }, { threads: 2 }];
  const results = {
    machines: { a: 'One', b: 'Another' },
    entries: [{}, ...others, { machine: 'b', hardware: 'Other' }].map((each) => entry({ machine: 'a', ...each })),
  };

  test('replaces only the same suite, machine and setting, and knows the machine by its hardware', () => {
    const { machines, entries } = mergeEntries(results, [entry({ runtime: 'Node.js 26' }, 2)]);
    const expected = [entry({ machine: 'a', runtime: 'Node.js 26' }, 2), ...results.entries.slice(1)];
    expect([machines, new Set(entries)]).toEqual([results.machines, new Set(expected)]);
  });

  test('adds a machine from a log of posts', () => {
    const log = `starting\r\n${JSON.stringify(entry({ hardware: 'GPU' }))}\r\nDONE\r\n`;
    const { machines, entries } = mergeEntries(results, parseEntries(log), 'c');
    expect([machines.c, entries.length]).toEqual(['GPU', results.entries.length + 1]);
  });

  test.each([
    [{ error: 'out of memory' }, /failed: out of memory/],
    [entry({ suite: 'unheard' }), /no suite called unheard/],
    [entry({}, Number.NaN), /a ratio or an amount/],
    [entry({ hardware: undefined }), /--machine/],
  ])('refuses %j', (bad, message) => {
    expect(() => mergeEntries(results, parseEntries(JSON.stringify(bad)))).toThrow(message);
  });
});

describe('a comparison', () => {
  const giving = (value, isPeer = false) => ({ name: `${value}`, isPeer, run() {}, values: () => [value] });

  test('refuses to check our result against only our own', () =>
    expect(compare('work', [giving(1), giving(1)])).rejects.toThrow(/neither a peer nor a reference/));

  test('fails when our result differs from the peer or the reference', async () => {
    await expect(compare('work', [giving(1), giving(2, true)])).rejects.toThrow(/differs/);
    await expect(compare('work', [giving(1), giving(1)], { reference: () => [2] })).rejects.toThrow(/differs/);
  });
});
