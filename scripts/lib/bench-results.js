// Reads, merges and writes bench/results.json, the record from which the docs' figures are made.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SUITES } from '../../bench/suites.js';
import { root } from './shell.js';

/**
 * The results of one suite in one setting.
 * @typedef {object} Entry
 * @property {string} suite
 * @property {string} [machine] A key of `machines`. Merging fills it in.
 * @property {import('../../bench/suites.js').Host} host
 * @property {string} runtime Its name and major version.
 * @property {string} [binary] Absent on a GPU, or where it was not recorded.
 * @property {number} [threads] Absent on a GPU.
 * @property {string} [hardware] The CPU or GPU, as it describes itself.
 * @property {import('../../bench/harness.js').Row[]} rows
 */

/** @typedef {{ machines: Record<string, string>, entries: Entry[] }} Results Each machine has a description. */

const FILE = join(root, 'bench', 'results.json');
/** What tells one entry from another, in the order in which entries are sorted. */
const KEYS = /** @type {const} */ (['suite', 'machine', 'threads', 'host', 'binary']);

/** @returns {Results} */
export const readResults = () => JSON.parse(readFileSync(FILE, 'utf8'));

/**
 * Writes each row on one line and to four significant digits, so that a diff is easy to read.
 * @param {Results} results
 */
export function writeResults(results) {
  /** @type {(key: string, value: unknown) => unknown} */
  const round = (_key, value) => (typeof value === 'number' ? Number(value.toPrecision(4)) : value);
  const entries = results.entries.map(({ rows, ...setting }) => {
    const lines = rows.map((row) => `  ${JSON.stringify(row, round)}`);
    return `${JSON.stringify(setting).slice(0, -1)},"rows":[\n${lines.join(',\n')}\n]}`;
  });
  writeFileSync(
    FILE,
    `{"machines":${JSON.stringify(results.machines, null, 2)},"entries":[\n${entries.join(',\n')}\n]}\n`,
  );
}

/** @param {Entry & { error?: string }} entry */
function checkEntry({ error, suite, host, runtime, rows }) {
  if (error) throw new Error(`the benchmark failed: ${error}`);
  if (!SUITES[suite]?.hosts?.includes(host)) throw new Error(`no suite called ${suite} runs in ${host}`);
  if (typeof runtime !== 'string') throw new Error(`the entry for ${suite} has no runtime`);
  const isComplete = Array.isArray(rows) && rows.every((row) => row?.work && Number.isFinite(row.ratio ?? row.amount));
  if (!isComplete || rows.length === 0)
    throw new Error(`${suite} needs rows, each with a work and a ratio or an amount`);
  if (new Set(rows.map(({ work }) => work)).size < rows.length) throw new Error(`${suite} has two rows for one work`);
}

/**
 * The entries in a log of what the benchmark page posted: one to a line, among lines of other text.
 * @param {string} text
 * @returns {Entry[]}
 */
export function parseEntries(text) {
  const lines = text.split('\n').map((line) => line.trim());
  const entries = lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
  entries.forEach(checkEntry);
  return entries;
}

/** @type {(a: Entry, b: Entry) => number} */
function compareEntries(a, b) {
  const order = KEYS.map((key) => `${a[key]}`.localeCompare(`${b[key]}`, 'en', { numeric: true }));
  return order.find((sign) => sign !== 0) ?? 0;
}

/**
 * The results with these entries in place of any for the same suite, machine and setting.
 * @param {Results} results
 * @param {Entry[]} added
 * @param {string} [name] The machine. By default it is the one that has reported the same hardware, or else a new one.
 * @returns {Results}
 */
export function mergeEntries({ machines, entries }, added, name) {
  for (const { suite, machine: _, ...rest } of added) {
    const { hardware } = rest;
    const machine = name ?? (hardware && (entries.find((old) => old.hardware === hardware)?.machine ?? hardware));
    if (!machine) throw new Error(`the entry for ${suite} does not name its hardware, so give --machine`);
    const entry = { suite, machine, ...rest };
    const isReplaced = (/** @type {Entry} */ old) => KEYS.every((key) => (old[key] ?? entry[key]) === entry[key]);
    entries = [...entries.filter((old) => !isReplaced(old)), entry];
    machines = { ...machines, [machine]: machines[machine] ?? hardware ?? machine };
  }
  return { machines, entries: entries.toSorted(compareEntries) };
}
