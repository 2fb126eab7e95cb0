// The server and the workers of a run on one machine. All of them end with this process.
import { fork, spawn } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { valkey } from '../../scripts/lib/toolchain.js';
import { exitWith } from './shared.js';

/** Give up after replacing this many workers: something, such as a lack of memory, is killing them all. */
const MAX_REPLACEMENTS = 20;

/** @type {Set<import('node:child_process').ChildProcess>} */
const children = new Set();
let replacements = 0;

process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

/** Starts a server that keeps nothing on disk, and returns the path of its socket, which only this user can open. */
export async function startServer() {
  const program = await valkey();
  const folder = mkdtempSync(join(tmpdir(), 'queue-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const socket = join(folder, 'socket');
  const server = spawn(program, ['--port', '0', '--unixsocket', socket, '--save', ''], {
    cwd: folder,
    stdio: 'ignore',
  });
  children.add(server.on('error', exitWith).on('exit', () => exitWith(new Error("The queue's server stopped."))));
  while (!existsSync(socket)) await setTimeout(20);
  return socket;
}

/**
 * Starts a worker, and another in its place if it is killed.
 * @param {string[]} args
 */
export function startWorker(args) {
  const worker = fork(new URL('worker.js', import.meta.url), args);
  children.add(worker);
  worker.on('exit', (_code, signal) => {
    children.delete(worker);
    if (!signal || ++replacements > MAX_REPLACEMENTS) exitWith(new Error(`Worker ${worker.pid} failed.`));
    console.log(`Worker ${worker.pid} was killed by ${signal}; starting another.`);
    startWorker(args);
  });
}
