import { describe } from '../errors.js';
import { aFunction, oneOf, options, positive, ruled } from '../nn/options.js';
import { entriesOf, type StateDict, type StateLike, toStateDict } from '../nn/state-dict.js';
import { type Arguments, kind, refuse } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { bytesOf, checkTotal, failAsTruncated, loadedBytes } from './elements.js';
import { LOADING, Load, onProgress, signal } from './loading.js';
import {
  type Encoded,
  encodeFile,
  inFileOrder,
  isJson,
  isMetadata,
  METADATA_KEY,
  type Metadata,
  readHeader,
} from './safetensors-format.js';
import { path, type Saver, writeOrJoin } from './saving.js';
import { readIndex, saveShards, shardBeside } from './shards.js';
import { type ByteReader, fail, type Source, withReader } from './source.js';

const shards = aFunction<(name: string) => Source | Promise<Source>>()('shards', null);
const LOAD = [...LOADING, onProgress, shards] as const;
const INSPECT = [signal, shards] as const;

/** Reads one file, which must have the `expected` keys among its own, and gives them all in its header's order. */
async function readFile(load: Load, reader: ByteReader, expected?: string[]): Promise<string[]> {
  const { reading } = reader;
  const { entries } = await readHeader(reader);
  const keys = new Set(entries.map(({ key }) => key));
  const stray = expected?.find((key) => !keys.has(key)) ?? [...keys].find((key) => load.tensors.has(key));
  if (stray !== undefined)
    fail(reading, `${describe(stray)} is not just where the index says; download the index and its shards again`);
  if (load.options.device === 'cpu')
    checkTotal(
      reading,
      entries.reduce((total, entry) => total + loadedBytes(entry), 0),
    );

  const ordered = inFileOrder(entries);
  const cutShort = ordered.find(({ end }) => end > (reader.remaining ?? end));
  if (cutShort) failAsTruncated(reading, cutShort.name);
  if (!expected) load.total = ordered.at(-1)?.end ?? 0;
  for (const entry of ordered) await load.add(entry.key, reader, entry);
  if ((await reader.read(1)).length > 0)
    fail(reading, 'there are bytes after the last tensor; download or save the file again');
  return [...keys];
}

/**
 * Reads a safetensors file, or an index and its shards, as it arrives. `bfloat16` tensors become `float32`.
 * `shards` gives the file of each name in an index, where they are not beside it.
 */
export async function loadSafetensors(source: Source, ...args: Arguments<typeof LOAD>): Promise<StateDict> {
  const caller = 'loadSafetensors';
  const given = options(caller, LOAD, args);
  let keys: string[] = [];
  const tensors = await Load.run(caller, given, (load) =>
    withReader(load.reading, source, async (reader) => {
      if (!(await isJson(reader))) {
        keys = await readFile(load, reader);
        return;
      }
      const index = await readIndex(reader);
      load.total = index.totalSize;
      if (given.device === 'cpu') checkTotal(load.reading, load.total ?? 0);
      for (const [part, expected] of index.shards) {
        const shard = given.shards ? await given.shards(part) : shardBeside(caller, source, part);
        keys = keys.concat(
          await withReader({ ...load.reading, part }, shard, (each) => readFile(load, each, expected)),
        );
      }
    }),
  );
  return toStateDict(keys.map((key) => [key, tensors.get(key) as Tensor]));
}

/** The metadata of a safetensors file, or of an index's first shard. It reads no further than the header. */
export async function loadSafetensorsMetadata(source: Source, ...args: Arguments<typeof INSPECT>): Promise<Metadata> {
  const caller = 'loadSafetensorsMetadata';
  const { signal, shards } = options(caller, INSPECT, args);
  return withReader({ caller, signal }, source, async (reader) => {
    if (!(await isJson(reader))) return (await readHeader(reader)).metadata;
    const [part] = (await readIndex(reader)).shards.keys();
    if (part === undefined) return {};
    const shard = shards ? await shards(part) : shardBeside(caller, source, part);
    return (await withReader({ caller, signal, part }, shard, readHeader)).metadata;
  });
}

const SAVE = [
  ruled(kind<Readonly<Metadata>>(), 'an object of strings', isMetadata)('metadata', null),
  oneOf('float16', 'bfloat16', 'float32')('dtype', null),
  positive('maxShardSize', null),
] as const;

/**
 * Saves tensors as they are at the call. `dtype` converts the floating ones. With `maxShardSize`, in bytes, the path is
 * that of an index, and the shards go beside it.
 */
export const saveSafetensors = (async (tensors: StateLike, ...args: unknown[]) => {
  const caller = 'saveSafetensors';
  const { path: destination, metadata, dtype, maxShardSize } = options(caller, [path, ...SAVE], args);
  const encoded = Array.from(entriesOf(caller, tensors), ([key, tensor]): Encoded => {
    if (key === METADATA_KEY) refuse(caller, `a tensor cannot be named ${METADATA_KEY}`);
    const stored = dtype && tensor.dtype.startsWith('float') ? dtype : tensor.dtype;
    const bytes = scope(() =>
      stored === 'bfloat16' ? bytesOf(caller, tensor, true) : bytesOf(caller, tensor.detach().to(stored)),
    );
    return { key, stored, shape: tensor.shape, bytes };
  });
  if (maxShardSize) return saveShards(destination, encoded, metadata, maxShardSize);
  return writeOrJoin(caller, encodeFile(encoded, metadata), destination);
}) as Saver<StateLike, typeof SAVE>;
