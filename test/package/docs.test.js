// A `js` block runs in Node.js and a `js browser` one in Chromium. A `js fragment` needs something of the reader's, so
// it is only parsed.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { format } from 'node:util';
import { openPage } from '../../scripts/lib/browser.js';
import { npmProgram } from '../../scripts/lib/shell.js';
import { useConsumer } from '../support/consumer.js';

const { installed, run } = useConsumer();

const pages = ['README.md', ...readdirSync('docs').map((name) => `docs/${name}`)].filter((page) =>
  page.endsWith('.md'),
);

function samples(kind) {
  return pages.flatMap((page) => {
    const text = readFileSync(page, 'utf8');
    return [...text.matchAll(/^```(js[ a-z]*)\n(.*?)^```/gms)]
      .filter(([, fence]) => fence === kind)
      .map((match) => [`${page}:${text.slice(0, match.index).split('\n').length}`, match[2]]);
  });
}

/** What the comments after calls of console.log say is printed, and as much of that as was, in the same order. */
function compare(sample, printed) {
  const promised = [...sample.matchAll(/console\.log.*; \/\/ (.*)/g)].map(([, text]) => text);
  const lines = printed.split('\n');
  const kept = promised.filter((text) => lines.splice(0, lines.indexOf(text) + 1).length > 0);
  return [kept.length === promised.length ? promised : printed, promised];
}

test.each(samples('js'))('the sample at %s prints what it says', (_place, sample) => {
  const [printed, promised] = compare(sample, run(process.execPath, ['--input-type=module', '--eval', sample]));
  expect(printed).toEqual(promised);
});

test.each(samples('js browser'))('the sample at %s prints what it says, in a page', async (_place, sample) => {
  const { page, close } = await openPage({ files: { '/dist/': join(installed, 'dist') } });
  const inPage = async (source) => {
    const calls = [];
    console.log = (...values) => calls.push(values);
    await import(URL.createObjectURL(new Blob([source], { type: 'text/javascript' })));
    return calls;
  };
  const calls = await page.evaluate(`(${inPage})(${JSON.stringify(sample)})`).finally(close);
  const [printed, promised] = compare(sample, calls.map((values) => format(...values)).join('\n'));
  expect(printed).toEqual(promised);
});

test.each(samples('js fragment'))('the fragment at %s parses', (_place, sample) => {
  expect(() => run(npmProgram('esbuild'), ['--format=esm'], { input: sample })).not.toThrow();
});

test.each(pages)('the links in %s lead somewhere', (page) => {
  const targets = [...readFileSync(page, 'utf8').matchAll(/\]\((?!https:|#)([\w./-]+)[#)]/g)].map(([, path]) => path);
  expect(targets.filter((path) => !existsSync(join(dirname(page), path)))).toEqual([]);
});
