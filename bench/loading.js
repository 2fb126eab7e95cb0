// How far loading safetensors raises peak memory, as a multiple of the tensors' size. Run as a program, this is the
// process whose memory is measured.
import { createReadStream, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as tw from 'tensorweft';
import { loadSafetensors, saveSafetensors } from 'tensorweft/io';
import { binaryOptions } from './binary.js';
import { inFreshProcess } from './fresh-process.js';
import { checkValues } from './harness.js';

const thisFile = fileURLToPath(import.meta.url);
/** 256 MiB of float32. */
const ELEMENTS = 1 << 26;
const LIMIT = 1.3;

/** @type {[work: string, name: string, count: number, options: object][]} */
const FILES = [
  ['One tensor', 'one.safetensors', 1, {}],
  ['64 `bfloat16` tensors', 'half.safetensors', 64, { dtype: 'bfloat16' }],
  ['Four shards', 'model.safetensors.index.json', 16, { maxShardSize: ELEMENTS }],
];

/**
 * The values of tensor `index` out of `count`. They are small integers, which bfloat16 holds exactly.
 * @param {number} index
 * @param {number} count
 */
function valuesOf(index, count) {
  const values = new Float32Array(ELEMENTS / count);
  for (let i = 0; i < values.length; i++) values[i] = (index + i) % 251;
  return values;
}

export async function* loading() {
  const folder = mkdtempSync(join(tmpdir(), 'tensorweft-'));
  const server = createServer(({ url = '', method }, response) =>
    method === 'HEAD' ? response.end() : createReadStream(join(folder, url)).pipe(response),
  );
  await new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve(null)));
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  try {
    for (const [work, name, count, options] of FILES) {
      const tensors = new Map(Array.from({ length: count }, (_, i) => [`t${i}`, tw.tensor(valuesOf(i, count))]));
      await saveSafetensors(tensors, join(folder, name), options);
      for (const tensor of tensors.values()) tensor.dispose();
      const sources = { 'a path': join(folder, name), 'a URL': `http://127.0.0.1:${port}/${name}` };
      for (const [from, source] of Object.entries(sources)) {
        const amount = Number(await inFreshProcess(thisFile, tw.info().binary, source, `${count}`));
        yield { work: `${work}, from ${from}`, amount, limit: LIMIT };
      }
    }
  } finally {
    server.close();
    rmSync(folder, { recursive: true });
  }
}

if (process.argv[1] === thisFile) {
  const [binary, source, count] = process.argv.slice(2);
  await tw.init(binaryOptions(binary));
  // The first use of fetch loads its code.
  if (source.startsWith('http')) await fetch(source, { method: 'HEAD' });
  const before = process.memoryUsage.rss();
  const tensors = await loadSafetensors(source);
  console.log((1024 * process.resourceUsage().maxRSS - before) / tw.memory().cpu.bytes);
  for (let i = 0; i < +count; i++) {
    const loaded = /** @type {Float32Array} */ (tensors[`t${i}`].toTypedArray());
    checkValues(`t${i}`, loaded, valuesOf(i, +count));
  }
}
