// The code that the coordinator and the workers share.
import { join } from 'node:path';
import { Redis } from 'ioredis';
import * as tw from 'tensorweft';
import { loadEmbedder } from '../lib/embedder.js';

export const QUEUE = 'embeddings';

/** @param {string} address A redis:// URL, or the path of a socket. */
export async function connect(address) {
  // BullMQ requires that commands wait for a broken connection to recover, instead of failing.
  const connection = new Redis(address, { lazyConnect: true, maxRetriesPerRequest: null });
  await new Promise((resolve, reject) => connection.once('error', reject).connect().then(resolve, reject)).catch(
    (cause) => {
      connection.disconnect();
      throw new Error(`Could not reach the queue's server: ${cause.message || cause.code}`, { cause });
    },
  );
  return connection;
}

/** @param {string | undefined} folder One with MiniLM's files, in place of those on Hugging Face. */
export async function startModel(folder) {
  // Batches are independent, so a process for each core does better than threads.
  await tw.init({ threads: 1 });
  return loadEmbedder(folder ? (name) => join(folder, name) : undefined);
}

/** @param {Error} error */
export function exitWith(error) {
  console.error(error.message);
  process.exit(1);
}
