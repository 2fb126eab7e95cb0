// Compares a conformance run with a committed list of the cases that are known to fail.
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { root } from './shell.js';

/**
 * One entry of the list, which is a JSON array of these.
 * @typedef {object} KnownFailure
 * @property {string} reason Why these cases fail.
 * @property {string[]} devices The devices that they fail on. What fails on 'webgl' may also fail on 'webgpu'.
 * @property {string[]} cases Their names, one by one.
 */

/**
 * Prints how a run differs from the list, and returns whether it matches. A new failure is a difference, and so is a
 * listed case that now passes or no longer exists.
 * @param {string} file The path of the list.
 * @param {string} device
 * @param {Record<string, string | null | undefined>} problems For every case that ran: its problem, if it failed.
 * @param {{ partial?: boolean }} [options] `partial` says that only some cases ran, so listed ones may be absent.
 */
export function matchesKnownFailures(file, device, problems, { partial = false } = {}) {
  /** @type {KnownFailure[]} */
  const entries = JSON.parse(readFileSync(file, 'utf8'));
  /** @param {string} name */
  const listedFor = (name) =>
    new Set(entries.filter(({ devices }) => devices.includes(name)).flatMap(({ cases }) => cases));
  const known = listedFor(device);
  // The two GPU devices have the same dtypes, so WebGPU must match WebGL or do better.
  const excused = device === 'webgpu' ? listedFor('webgl') : known;
  const names = Object.keys(problems);
  const failing = names.filter((name) => problems[name]);
  const ran = (/** @type {string} */ name) => Object.hasOwn(problems, name);

  const differences = [
    ...entries.filter(({ reason }) => !reason?.trim()).map(({ cases }) => `listed without a reason: ${cases[0]}`),
    ...failing
      .filter((name) => !known.has(name) && !excused.has(name))
      .map((name) => `new failure: ${name}: ${problems[name]}`),
    ...[...known].filter((name) => ran(name) && !problems[name]).map((name) => `listed, but passes: ${name}`),
    ...[...known].filter((name) => !ran(name) && !partial).map((name) => `listed, but did not run: ${name}`),
    ...(names.length === 0 ? ['no case ran'] : []),
  ];
  for (const difference of differences) console.log(`${device}: ${difference}`);
  const verdict = differences.length === 0 ? 'The failures are those listed in' : 'The results differ from';
  console.log(
    `${device}: ${names.length - failing.length} of ${names.length} pass. ${verdict} ${relative(root, file)}.`,
  );
  return differences.length === 0;
}
