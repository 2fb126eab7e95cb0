// Makes the docs' tables and chart from the benchmarks' results. A table goes between `<!-- results: names -->` and
// `<!-- end -->`, where the names are suites, or one of the tables in `summaryTables`.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatFigure } from '../../bench/harness.js';
import { HEADLINES } from '../../bench/headlines.js';
import { SUITES } from '../../bench/suites.js';
import { barChart } from './bench-chart.js';
import { readResults } from './bench-results.js';
import { root } from './shell.js';

/** @import { Entry, Results } from './bench-results.js' */

const PAGES = ['README.md', 'docs/performance.md'];
const TABLE = /^(<!-- results: (.+) -->\n)[\s\S]*?^(?=<!-- end -->)/gm;
/** @type {Record<string, string>} */
const LABELS = {
  node: 'Node.js',
  chromium: 'Chromium',
  webgl: 'WebGL',
  webgpu: 'WebGPU',
  dawn: 'WebGPU in Node.js',
  relaxed: 'relaxed SIMD',
  simd: 'plain SIMD',
};

/** @type {<T>(items: T[]) => T[]} */
const unique = (items) => [...new Set(items)];

/** @param {string[][]} lines The heading, and then the rows. */
function markdownTable(lines) {
  const [heading, ...rows] = lines.map((cells) => `| ${cells.join(' | ')} |\n`);
  return [heading, `${'|---'.repeat(lines[0].length)}|\n`, ...rows].join('');
}

/** @param {Entry} entry */
function settingLabel({ machine, host, binary = '', threads = 1 }) {
  return [machine, LABELS[host], LABELS[binary], threads > 1 && `${threads} threads`].filter(Boolean).join(', ');
}

/**
 * Each work of these suites in each setting. Whichever there are more of go down the page.
 * @param {Results} results
 * @param {string[]} suites
 */
function suiteTable(results, suites) {
  const unknown = suites.find((suite) => !(suite in SUITES));
  if (unknown) throw new Error(`The docs ask for the results of ${unknown}, which is not a suite`);
  const cells = suites
    .flatMap((suite) => results.entries.filter((entry) => entry.suite === suite))
    .flatMap((entry) => entry.rows.map((row) => ({ setting: settingLabel(entry), row })));
  if (cells.length === 0) return `No results are recorded. \`npm run bench -- ${suites.join(' ')}\` measures them.\n`;
  const settings = unique(cells.map(({ setting }) => setting));
  // A setting may have recorded only some of the works, so the fullest one gives their order.
  const bySetting = settings.map((setting) => cells.filter((cell) => cell.setting === setting));
  const fullestFirst = suites.length > 1 ? cells : bySetting.toSorted((a, b) => b.length - a.length).flat();
  const works = unique(fullestFirst.map(({ row }) => row.work));
  /** @type {(work: string, setting: string) => string} */
  const figure = (work, setting) => {
    const cell = cells.find((each) => each.row.work === work && each.setting === setting);
    return cell ? formatFigure(cell.row) : '';
  };
  return markdownTable(
    works.length >= settings.length
      ? [['Work', ...settings], ...works.map((work) => [work, ...settings.map((setting) => figure(work, setting))])]
      : [['Setting', ...works], ...settings.map((setting) => [setting, ...works.map((work) => figure(work, setting))])],
  );
}

/** @param {Results} results */
function headlineRows({ entries }) {
  return HEADLINES.map(({ label, setting, suite, work, inReadme }) => {
    const wanted = Object.entries({ suite, ...setting });
    const entry = entries.find((each) => wanted.every(([key, value]) => Reflect.get(each, key) === value));
    const { ratio, peer, note } = entry?.rows.find((row) => row.work === work) ?? {};
    if (!ratio || !peer) throw new Error(`bench/results.json has no result for the headline "${label}"`);
    return { label: note ? `${label} (${note})` : label, ratio, peer, inReadme };
  });
}

/**
 * @param {Results} results
 * @returns {Record<string, string>}
 */
function summaryTables(results) {
  /** @type {(rows: ReturnType<typeof headlineRows>, digits: number) => string} */
  const headlineTable = (rows, digits) =>
    markdownTable([
      ['Work', 'Compared with', 'Times as fast'],
      ...rows.map(({ label, peer, ratio }) => [label, peer, ratio.toFixed(digits)]),
    ]);
  const machines = Object.entries(results.machines).map(([name, description]) => {
    const entries = results.entries.filter(({ machine }) => machine === name);
    const reported = unique(
      entries.flatMap(({ hardware = description }) => (hardware === description ? [] : hardware)),
    );
    const hardware = reported.length > 0 ? `${description} (reported as ${reported.join('; ')})` : description;
    return [
      name,
      hardware,
      unique(entries.map(({ runtime }) => runtime))
        .sort()
        .join(', '),
    ];
  });
  const headlines = headlineRows(results);
  return {
    headlines: headlineTable(headlines, 2),
    readme: headlineTable(
      headlines.filter(({ inReadme }) => inReadme),
      1,
    ),
    machines: markdownTable([['Machine', 'Hardware', 'Runtimes'], ...machines]),
  };
}

/**
 * What the files that show results should hold, by path.
 * @param {Results} results
 * @returns {Record<string, string>}
 */
export function benchDocs(results) {
  const summaries = summaryTables(results);
  const pages = PAGES.map((path) => [
    path,
    readFileSync(join(root, path), 'utf8').replace(
      TABLE,
      (_, opening, names) => opening + (summaries[names] ?? suiteTable(results, names.split(' '))),
    ),
  ]);
  const bars = headlineRows(results).map(({ label, peer, ratio }) => ({ label: `${label}, against ${peer}`, ratio }));
  return { ...Object.fromEntries(pages), 'docs/performance.svg': barChart(bars) };
}

export function writeBenchDocs() {
  for (const [path, text] of Object.entries(benchDocs(readResults()))) writeFileSync(join(root, path), text);
}
