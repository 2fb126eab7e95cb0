// Embeds every passage of a text file, spreading the batches over worker processes through a BullMQ queue.
//
// A batch whose worker dies goes back on the queue, so it may be computed twice. But workers only return results, and
// this process alone writes them, taking one for each batch in order: so each appears exactly once.
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { open, rename } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { Queue, QueueEvents } from 'bullmq';
import { readPassages } from '../search/passages.js';
import { startServer, startWorker } from './processes.js';
import { connect, exitWith, QUEUE, startModel } from './shared.js';

const USAGE =
  'Usage: npm run queue -- notes.txt [--out embeddings.jsonl] [--workers 2] [--server url] [--model folder]';
const BATCH_SIZE = 8;
const MAX_WORKERS = 64;

/**
 * Queues the passages, and gives the JSON lines of each batch in turn.
 * @param {{ line: number, text: string }[]} passages
 * @param {import('ioredis').Redis} connection
 */
async function* embedAll(passages, connection) {
  const events = new QueueEvents(QUEUE, { connection });
  events.on('stalled', () => console.log('A batch lost its worker, and is back on the queue.'));
  await events.waitUntilReady();

  const batches = Array.from({ length: Math.ceil(passages.length / BATCH_SIZE) }, (_, index) =>
    passages.slice(index * BATCH_SIZE, (index + 1) * BATCH_SIZE),
  );
  const jobs = await new Queue(QUEUE, { connection }).addBulk(
    batches.map((batch) => ({ name: 'embed', data: batch.map(({ text }) => text), opts: { attempts: 2 } })),
  );
  for (const [index, job] of jobs.entries()) {
    const embeddings = await job.waitUntilFinished(events);
    yield batches[index]
      .map((passage, row) => `${JSON.stringify({ ...passage, embedding: embeddings[row] })}\n`)
      .join('');
    await job.remove();
    if (process.stderr.isTTY) process.stderr.write(`${index + 1} of ${jobs.length} batches\r`);
  }
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      out: { type: 'string', default: 'embeddings.jsonl' },
      workers: { type: 'string', default: `${Math.min(availableParallelism(), 4)}` },
      server: { type: 'string' },
      model: { type: 'string' },
    },
  });
  const [[path], workers] = [positionals, Number(values.workers)];
  if (positionals.length !== 1) throw new Error(USAGE);
  // With a server of your own, all the workers may be on other machines.
  const fewest = values.server ? 0 : 1;
  if (!Number.isInteger(workers) || workers < fewest || workers > MAX_WORKERS)
    throw new Error(`--workers must be from ${fewest} to ${MAX_WORKERS}.`);
  if (resolve(path) === resolve(values.out)) throw new Error('--out must not be the input file.');
  const passages = await readPassages(path);
  if (passages.length === 0) throw new Error(`${path} has no text.`);

  // Renamed only when whole, so that a run that fails leaves any earlier output as it was.
  const partial = `${values.out}.${randomUUID()}.partial`;
  const output = await open(partial, 'wx');
  process.on('exit', () => rmSync(partial, { force: true }));

  // Fetches and checks the model once, and not in every worker at the same time.
  if (workers > 0) await startModel(values.model);
  const address = values.server ?? (await startServer());
  const connection = await connect(address);
  for (let i = 0; i < workers; i++) startWorker([address, ...(values.model ? ['--model', values.model] : [])]);

  for await (const lines of embedAll(passages, connection)) await output.appendFile(lines);
  await output.close();
  await rename(partial, values.out);
  console.log(`Wrote ${passages.length} embeddings to ${values.out}.`);
}

main().then(() => process.exit(), exitWith);
