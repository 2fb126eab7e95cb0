import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/**
 * What a new Node.js process prints. A shell starts it, because a child's peak memory starts out as its parent's.
 * @param {string[]} args
 */
export async function inFreshProcess(...args) {
  return (await promisify(execFile)('sh', ['-c', '"$@"; exit', 'sh', process.execPath, ...args])).stdout;
}
