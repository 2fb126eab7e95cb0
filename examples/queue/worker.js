// Embeds batches from the queue until it is stopped. It can run on any machine that reaches the server.
import { parseArgs } from 'node:util';
import { Worker } from 'bullmq';
import * as tw from 'tensorweft';
import { connect, exitWith, QUEUE, startModel } from './shared.js';

const USAGE = 'Usage: node examples/queue/worker.js redis://host:6379 [--model folder]';

/** A worker that has not been heard from for this long loses its batch to another. It must exceed a batch's time. */
const LOCK_MS = 10_000;

async function main() {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { model: { type: 'string' } } });
  if (positionals.length !== 1) throw new Error(USAGE);
  const connection = await connect(positionals[0]);
  const embed = await startModel(values.model);

  /** @param {import('bullmq').Job<string[]>} job */
  const handle = async ({ data: texts }) => tw.scope(() => embed(texts).tolist());
  const worker = new Worker(QUEUE, handle, {
    connection,
    lockDuration: LOCK_MS,
    stalledInterval: 1000,
    maxStalledCount: 5,
  });
  worker.on('error', (error) => console.error(`Worker ${process.pid}: ${error.message}`));
  worker.once('completed', () => console.log(`Worker ${process.pid} has finished its first batch.`));
}

// A worker that the coordinator started exits when the coordinator does.
process.on('disconnect', () => process.exit());
main().catch(exitWith);
