import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** Downloads and toolchains live outside the checkout, so that every clone shares them. */
export const cache =
  process.env.TENSORWEFT_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'tensorweft');

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(message);
  process.exit(1);
}

/**
 * Runs a command in the project's root, and ends this process if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: 'inherit', ...options });
  if (error) fail(`Could not run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * Runs one stage of a long command, and prints how long it took.
 * @template T
 * @param {string} name
 * @param {() => T | Promise<T>} work
 */
export async function stage(name, work) {
  const start = performance.now();
  const result = await work();
  console.log(`${name} took ${Math.round((performance.now() - start) / 1000)} s`);
  return result;
}

/**
 * What a command prints, or nothing if it cannot be run.
 * @param {string} command
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
export function output(command, args, env) {
  return spawnSync(command, args, { cwd: root, env, encoding: 'utf8' }).stdout ?? '';
}

/**
 * The path of the first of these programs that is on the PATH.
 * @param {...string} names
 */
export function which(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/**
 * The environment with these folders searched first.
 * @param {...string} folders
 */
export function withPath(...folders) {
  return { ...process.env, PATH: [...folders, process.env.PATH].join(delimiter) };
}

/** @param {string} name A program that one of the development dependencies installs. */
export const npmProgram = (name) => join(root, 'node_modules', '.bin', name);
