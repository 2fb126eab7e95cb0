import { describe, TensorweftError } from '../errors.js';
import { aFunction, oneOf, options, positive, ruled } from '../nn/options.js';
import { savedEntries } from '../nn/quantized-state.js';
import { type StateDict, toStateDict, type WeightsLike, weightsOf } from '../nn/state-dict.js';
import { type Arguments, kind, refuse, type Values } from '../ops/parameters.js';
import { QuantizedTensor } from '../quantized.js';
import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { type DType, isFloating } from '../types.js';
import { bytesOf, checkTotal, failAsTruncated, loadedBytes, type Stored, storedBytes, sumOf } from './elements.js';
import { LOADING, Load, loadedDtype, names, onProgress, select, signal } from './loading.js';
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
const LOAD = [...LOADING, onProgress, shards, loadedDtype('dtype', null), names] as const;
const INSPECT = [signal, shards] as const;

type Selection = Pick<Values<typeof LOAD>, 'dtype' | 'names'>;

/** With no `dtype`, only bfloat16 is converted. */
const floatDtypeFor = (stored: Stored, dtype: Selection['dtype']): DType | null =>
  dtype === 'auto' ? null : (dtype ?? (stored === 'bfloat16' ? 'float32' : null));

/**
 * Reads one file, and gives the keys that it loaded, in its header's order. A shard must have the `expected` keys among
 * its own.
 */
async function readFile(load: Load, reader: ByteReader, { dtype, names }: Selection, expected?: string[]) {
  const { reading } = reader;
  const { chosen } = await readHeader(reader, (entries) => {
    const keys = new Set(entries.map(({ key }) => key));
    const stray = expected?.find((key) => !keys.has(key)) ?? [...keys].find((key) => load.tensors.has(key));
    if (stray !== undefined)
      fail(reading, `${describe(stray)} is not just where the index says; download the index and its shards again`);
    return select(reading, entries, names);
  });
  const ordered = inFileOrder(chosen).map((entry) => ({ ...entry, floatDtype: floatDtypeFor(entry.stored, dtype) }));
  if (load.options.device === 'cpu') checkTotal(reading, sumOf(ordered, loadedBytes));

  const cutShort = ordered.find(({ end }) => end > (reader.remaining ?? end));
  if (cutShort) failAsTruncated(reading, cutShort.name);
  if (!expected) load.total = sumOf(ordered, storedBytes);
  const dataStart = reader.position;
  for (const entry of ordered) {
    await reader.skip(dataStart + entry.begin - reader.position);
    await load.add(entry.key, reader, entry);
  }
  if (!names && (await reader.read(1)).length > 0)
    fail(reading, 'there are bytes after the last tensor; download or save the file again');
  return chosen.map(({ key }) => key);
}

/**
 * Reads a safetensors file, or an index and its shards, as it arrives; only the tensors in `names`, if that is given.
 * `dtype` converts the floating tensors, and 'auto' keeps them as stored. Without it, `bfloat16` becomes `float32`.
 * `shards` gives the file of each name in an index, where they are not beside it.
 */
export async function loadSafetensors(source: Source, ...args: Arguments<typeof LOAD>): Promise<StateDict> {
  const caller = 'loadSafetensors';
  const given = options(caller, LOAD, args);
  const { dtype, names } = given;
  let keys: string[] = [];
  const tensors = await Load.run(caller, given, (load) =>
    withReader(load.reading, source, async (reader) => {
      if (!(await isJson(reader))) {
        keys = await readFile(load, reader, given);
        return;
      }
      const index = await readIndex(reader);
      const listed = [...index.shards.values()].flat().map((key) => ({ key }));
      const wanted = new Set(select(load.reading, listed, names).map(({ key }) => key));
      load.total = names ? null : index.totalSize;
      // Converted tensors may take less room than the files do.
      if (given.device === 'cpu' && (dtype ?? 'auto') === 'auto') checkTotal(load.reading, load.total ?? 0);
      for (const [part, expected] of index.shards) {
        const selection = { dtype, names: names && expected.filter((key) => wanted.has(key)) };
        if (selection.names?.length === 0) continue;
        const shard = given.shards ? await given.shards(part) : shardBeside(caller, source, part);
        keys = keys.concat(
          await withReader({ ...load.reading, part }, shard, (each) => readFile(load, each, selection, expected)),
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

function encodeEntry(key: string, tensor: Tensor, dtype: DType | null): Encoded {
  const caller = 'saveSafetensors';
  if (key === METADATA_KEY) refuse(caller, `a tensor cannot be named ${METADATA_KEY}`);
  const stored = dtype && isFloating(tensor.dtype) ? dtype : tensor.dtype;
  if (stored === 'complex128') {
    const advice = "convert it with to('complex64'), or save tw.viewAsReal() of it";
    throw new TensorweftError(
      'INVALID_DTYPE',
      `${caller}: ${describe(key)} is complex128, which the format lacks; ${advice}`,
    );
  }
  const bytes = stored === 'bfloat16' ? bytesOf(caller, tensor, true) : bytesOf(caller, tensor.detach().to(stored));
  return { key, stored, shape: tensor.shape, bytes };
}

/**
 * Saves tensors as they are at the call. `dtype` converts the floating ones. With `maxShardSize`, in bytes, the path is
 * that of an index, and the shards go beside it.
 */
export const saveSafetensors = (async (tensors: WeightsLike, ...args: unknown[]) => {
  const caller = 'saveSafetensors';
  const { path: destination, metadata, dtype, maxShardSize } = options(caller, [path, ...SAVE], args);
  const encoded = [...weightsOf(caller, tensors)].flatMap(([key, value]) =>
    scope(() =>
      (value instanceof QuantizedTensor ? savedEntries(key, value) : [[key, value] as const]).map(([name, tensor]) =>
        encodeEntry(name, tensor, dtype),
      ),
    ),
  );
  const seen = new Set<string>();
  const repeated = encoded.find(({ key }) => seen.has(key) || !seen.add(key));
  if (repeated) refuse(caller, `two tensors would be saved as ${describe(repeated.key)}; rename one`);
  if (maxShardSize) return saveShards(destination, encoded, metadata, maxShardSize);
  return writeOrJoin(caller, encodeFile(encoded, metadata), destination);
}) as Saver<WeightsLike, typeof SAVE>;
