import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/**
 * Runs a new Node.js process and returns what it prints. A shell starts it, because a direct child would inherit this
 * process's peak memory as its own.
 * @param {string[]} args
 */
export async function inFreshProcess(...args) {
  return (await promisify(execFile)('sh', ['-c', '"$@"; exit', 'sh', process.execPath, ...args])).stdout;
}
