// node bench/loading.js: how far a load raises a process's peak memory, as a multiple of the tensors' size.
import { createReadStream, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as tw from 'tensorweft';
import { loadSafetensors, saveSafetensors } from 'tensorweft/io';
import { inFreshProcess } from './fresh-process.js';

const MEGABYTES = 256;
const TARGET = 1.3;

/** @param {string} source */
async function measure(source) {
  // The first use of fetch loads its code.
  if (source.startsWith('http')) await fetch(source, { method: 'HEAD' });
  const before = process.memoryUsage.rss();
  const tensors = await loadSafetensors(source);
  console.log((1024 * process.resourceUsage().maxRSS - before) / tw.memory().cpu.bytes);
  return tensors;
}

/**
 * @param {string} folder
 * @param {string} origin Where the folder is served.
 */
async function compareAll(folder, origin) {
  /** @param {number} count */
  const split = (count) =>
    new Map(
      tw
        .zeros(MEGABYTES << 18)
        .chunk(count)
        .map((part, index) => [`t${index}`, part]),
    );
  /** @type {[work: string, name: string, count: number, options: object][]} */
  const files = [
    ['one tensor', 'one.safetensors', 1, {}],
    ['64 bfloat16 tensors', 'half.safetensors', 64, { dtype: 'bfloat16' }],
    ['four shards', 'model.safetensors.index.json', 16, { maxShardSize: MEGABYTES << 18 }],
  ];
  for (const [work, name, count, options] of files) {
    const [saving] = tw.scope(() => [saveSafetensors(split(count), join(folder, name), options)]);
    await saving;
    for (const [from, source] of [
      ['a path', join(folder, name)],
      ['a URL', `${origin}/${name}`],
    ]) {
      const peak = Number(await inFreshProcess(process.argv[1], source));
      const verdict = `target below ${TARGET.toFixed(2)}×${peak < TARGET ? '' : ', MISSED'}`;
      console.log(`${`${work}, from ${from}`.padEnd(40)} ${peak.toFixed(2)}× (${verdict})`);
    }
  }
}

await tw.init({ threads: 1 });
if (process.argv[2]) {
  await measure(process.argv[2]);
} else {
  console.log(`\nPeak memory while loading ${MEGABYTES} MiB of safetensors, Node ${process.versions.node}`);
  const folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
  const server = createServer(({ url = '', method }, response) =>
    method === 'HEAD' ? response.end() : createReadStream(join(folder, url)).pipe(response),
  );
  await new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve(null)));
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  await compareAll(folder, `http://127.0.0.1:${port}`).finally(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });
}
