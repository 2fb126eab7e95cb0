// A model in several safetensors files, with a JSON index that says which tensor is in which.

import { disk } from '#platform';
import { describe } from '../errors.js';
import { isCount } from '../nn/options.js';
import { refuse } from '../ops/parameters.js';
import {
  type Encoded,
  encodeFile,
  isMetadata,
  MAX_HEADER_BYTES,
  type Metadata,
  parseJsonObject,
} from './safetensors-format.js';
import { onDisk, type Path } from './saving.js';
import { type ByteReader, fail, originOf, type Source, withReader } from './source.js';

const INDEX_SUFFIX = '.safetensors.index.json';

export interface Index {
  /** The keys in each shard, by its file name. */
  shards: Map<string, string[]>;
  totalSize: number | null;
}

/** Whether a name stays inside the index's folder, both as a path and as a URL. */
const isInside = (name: string): boolean =>
  name.split('/').every((part) => /^[^\\:\0]+$/.test(part) && !/^\.+\s*$/.test(part));

export async function readIndex(reader: ByteReader): Promise<Index> {
  const { reading } = reader;
  const json = await reader.read(MAX_HEADER_BYTES + 1);
  if (json.length > MAX_HEADER_BYTES)
    fail(reading, `an index can have at most ${MAX_HEADER_BYTES} bytes`, 'LIMIT_EXCEEDED');
  const { weight_map: files, metadata } = parseJsonObject(reading, json, 'the index');
  if (!isMetadata(files))
    fail(reading, `this is JSON with no weight_map; load a .safetensors or a ${INDEX_SUFFIX} file`);
  const shards = new Map<string, string[]>();
  for (const [key, name] of Object.entries(files)) {
    if (!isInside(name))
      fail(reading, `the shard ${describe(name)} is outside the index's folder; move it there and correct the index`);
    if (!shards.get(name)?.push(key)) shards.set(name, [key]);
  }
  const totalSize = Object(metadata).total_size;
  return { shards, totalSize: isCount(totalSize) ? totalSize : null };
}

/** The shard of this name, beside the index. */
export function shardBeside(caller: string, index: Source, name: string): Source {
  const location = originOf(index);
  if (!location) {
    const cause = Object(index).redirected ? 'its response was redirected' : 'it came from no folder';
    refuse(
      caller,
      `this is an index of shards, but ${cause}; load it by its URL or path, or pass { shards: (name) => source }`,
    );
  }
  const path = disk?.pathOf(location) ?? null;
  if (disk && path !== null) return disk.sibling(path, name);
  return location.replace(/[^/?#]*([?#].*)?$/s, () => name.split('/').map(encodeURIComponent).join('/'));
}

/** Splits tensors, in order, into shards of at most `limit` bytes. A larger tensor has a shard to itself. */
function partition(tensors: Encoded[], limit: number): Encoded[][] {
  const shards: Encoded[][] = [];
  let room = -1;
  for (const tensor of tensors) {
    if (tensor.bytes.length > room) {
      shards.push([]);
      room = limit;
    }
    shards.at(-1)?.push(tensor);
    room -= tensor.bytes.length;
  }
  return shards;
}

/**
 * Saves atomically: renaming the index is the only step that changes which model is there. So the new shards never
 * overwrite those that the old index names, which are removed afterwards.
 */
export function saveShards(
  destination: Path | null,
  tensors: Encoded[],
  metadata: Metadata | null,
  limit: number,
): Promise<void> {
  const caller = 'saveSafetensors';
  if (!destination || !String(destination).endsWith(INDEX_SUFFIX)) {
    refuse(caller, `with maxShardSize, the path is the index's, and must end in ${INDEX_SUFFIX}`);
  }
  const shards = partition(tensors, limit).map((shard) => ({ shard, parts: encodeFile(shard, metadata) }));
  return onDisk(caller, destination, async (files, path) => {
    const stem = files.basename(path, INDEX_SUFFIX);
    const old = await withReader({ caller, signal: null }, path, readIndex).then(
      ({ shards }) => [...shards.keys()],
      (): string[] => [],
    );
    const padded = (number: number) => String(number).padStart(5, '0');
    const named = (tag: string) =>
      shards.map((_, index) => `${stem}${tag}-${padded(index + 1)}-of-${padded(shards.length)}.safetensors`);
    const names = named('').some((name) => old.includes(name)) ? named(`-${Date.now().toString(36)}`) : named('');
    const index = {
      metadata: { total_size: tensors.reduce((total, { bytes }) => total + bytes.length, 0) },
      weight_map: Object.fromEntries(shards.flatMap(({ shard }, place) => shard.map(({ key }) => [key, names[place]]))),
    };
    const removeAll = (list: string[]) =>
      Promise.allSettled(list.map((name) => files.remove(files.sibling(path, name))));
    try {
      for (const [place, { parts }] of shards.entries())
        await files.writeAtomically(files.sibling(path, names[place] as string), parts);
      await files.writeAtomically(path, [new TextEncoder().encode(`${JSON.stringify(index, null, 2)}\n`)]);
    } catch (error) {
      await removeAll(names);
      throw error;
    }
    await removeAll(old.filter((name) => name.startsWith(`${stem}-`) && /-\d{5}-of-\d{5}\.safetensors$/.test(name)));
  });
}
