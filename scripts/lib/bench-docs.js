// Makes the docs' tables and chart from the benchmarks' results. A table goes between `<!-- results: names -->` and
// `<!-- end -->`, where the names are suites, or one of the tables in `summaryTables`.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatFigure } from '../../bench/harness.js';
import { HEADLINES } from '../../bench/headlines.js';
import { SUITES } from '../../bench/suites.js';
import { rangeChart } from './bench-chart.js';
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

/**
 * Two significant digits, but never so few that a loss would read as a tie.
 * @param {number} ratio
 */
const roughly = (ratio) => ratio.toFixed(ratio < 1 ? 2 : ratio < 9.95 ? 1 : 0);

/** @param {Results} results */
function headlineRows({ entries }) {
  return HEADLINES.map(({ label, suite, works = /./, inReadme }) => {
    // In Node.js, the WebGPU suites compare with our own CPU back end.
    const againstPeers = entries.filter((entry) => entry.suite === suite && entry.host !== 'dawn');
    const rows = againstPeers.flatMap((entry) => entry.rows).filter(({ work }) => works.test(work));
    if (rows.length === 0) throw new Error(`bench/results.json has no result for the headline "${label}"`);
    const ratios = rows.flatMap(({ ratio }) => ratio ?? []);
    const [low, high] = [Math.min(...ratios), Math.max(...ratios)];
    const peer = unique(rows.map((row) => row.peer)).join(' or ');
    return { label, peer, low, high, figure: unique([low, high].map(roughly)).join(' to '), inReadme };
  });
}

/**
 * @param {Results} results
 * @returns {Record<string, string>}
 */
function summaryTables(results) {
  /** @param {ReturnType<typeof headlineRows>} rows */
  const headlineTable = (rows) =>
    markdownTable([
      ['Work', 'Compared with', 'Times as fast'],
      ...rows.map(({ label, peer, figure }) => [label, peer, figure]),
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
    headlines: headlineTable(headlines),
    readme: headlineTable(headlines.filter(({ inReadme }) => inReadme)),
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
  const bars = headlineRows(results).map((row) => ({ ...row, label: `${row.label}, against ${row.peer}` }));
  return { ...Object.fromEntries(pages), 'docs/performance.svg': rangeChart(bars) };
}

export function writeBenchDocs() {
  for (const [path, text] of Object.entries(benchDocs(readResults()))) writeFileSync(join(root, path), text);
}
