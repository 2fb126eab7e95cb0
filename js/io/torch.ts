// The files that `torch.save` writes: a pickle that describes the tensors, and the bytes of their storages.
import { describe, TensorweftError } from '../errors.js';
import { options } from '../nn/options.js';
import { type StateDict, toStateDict } from '../nn/state-dict.js';
import type { Arguments } from '../ops/parameters.js';
import { sparseCooTensor, sparseCsrTensor } from '../ops/sparse-creation.js';
import { keep, scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import { isDifferentiable } from '../types.js';
import { checkShape, checkTotal, failAsTruncated, loadedBytes, MAX_BYTES, sumOf } from './elements.js';
import { LOADING, Load, loadedDtype, onProgress } from './loading.js';
import { beginningOf, failAsLookalike } from './lookalikes.js';
import { Global, MAX_PICKLE_BYTES, Unpickler } from './pickle.js';
import { type ByteReader, fail, type Reading, type Source, withReader } from './source.js';
import { bytesPerElement, DenseInfo, type SparseInfo, StorageInfo, TorchBuilder } from './torch-objects.js';
import { readZip, unpack, withoutAppleDoubles, type ZipEntry } from './zip.js';

const LOAD = [...LOADING, onProgress, loadedDtype('dtype', 'auto')] as const;
const MAX_NESTING = 100;
/** A pickle of the number with which the format before PyTorch 1.6 starts. Protocol 4 puts a frame before it. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are bytes.
const OLD_FORMAT = /^\x80.(\x95.{8})?\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19/s;

/** A file whose pickle has been read. */
interface Contents {
  root: unknown;
  storages: StorageInfo[];
  bigEndian: boolean;
  bytesOf(storage: StorageInfo): Uint8Array;
}

const byteLengthOf = ({ stored, count }: StorageInfo): number => count * bytesPerElement(stored);

async function readZipFormat(reader: ByteReader): Promise<Contents> {
  const { reading } = reader;
  const entries = withoutAppleDoubles(await readZip(reader));
  const pickle = entries.find(({ name }) => /^[^/]*\/data\.pkl$/.test(name));
  if (!pickle) {
    const isNpz = entries.some(({ name }) => name.endsWith('.npy'));
    fail(
      reading,
      isNpz
        ? 'this is a .npz file; use loadNpz or loadSparseNpz'
        : 'this zip archive was not written by torch.save; unpack it',
    );
  }
  const folder = pickle.name.slice(0, -'data.pkl'.length);
  const files = new Map(entries.map((entry) => [entry.name, entry]));
  if (files.has(`${folder}constants.pkl`))
    fail(
      reading,
      'this is a TorchScript program; in Python, save its state_dict() with torch.save, or export it to ONNX',
      'UNSUPPORTED',
    );
  if (Math.max(pickle.size, pickle.packed.length) > MAX_PICKLE_BYTES)
    fail(
      reading,
      `the pickle claims ${pickle.size} bytes, but the limit is ${MAX_PICKLE_BYTES}; save large lists of numbers as tensors`,
      'LIMIT_EXCEEDED',
    );

  // PyTorch can be told to skip the checksums, and then writes zeros.
  const hasChecksums = entries.some(({ checksum }) => checksum !== 0);
  const read = (entry: ZipEntry) => unpack(reading, entry, hasChecksums);
  const builder = new TorchBuilder(reading);
  const root = new Unpickler(reading, read(pickle), builder).load();
  const storages = [...builder.storages.values()];
  const fileOf = (storage: StorageInfo) => {
    const file = files.get(`${folder}data/${storage.key}`);
    if (file && file.size >= byteLengthOf(storage)) return file;
    return fail(
      reading,
      `the storage ${describe(storage.key)} is missing or cut short; download or save the file again`,
    );
  };
  checkTotal(
    reading,
    sumOf(storages, (storage) => fileOf(storage).size),
  );
  const order = files.get(`${folder}byteorder`);
  const bigEndian = order?.size === 3 && new TextDecoder().decode(read(order)) === 'big';
  return { root, storages, bigEndian, bytesOf: (storage) => read(fileOf(storage)) };
}

/** Five pickles: the magic number, a version, the machine, the object, and the storages' keys. Each storage follows its length. */
async function readOldFormat(reader: ByteReader): Promise<Contents> {
  const { reading } = reader;
  checkTotal(reading, reader.remaining ?? 0);
  let rest = await reader.read(MAX_BYTES);
  const take = (length: number) => {
    if (length > rest.length) failAsTruncated(reading, 'a storage');
    const taken = rest.subarray(0, length);
    rest = rest.subarray(length);
    return taken;
  };
  const builder = new TorchBuilder(reading);
  const [, , , root, keys] = Array.from({ length: 5 }, () => {
    const unpickler = new Unpickler(reading, rest, builder);
    const value = unpickler.load();
    take(unpickler.position);
    return value;
  });

  const failAsInconsistent = () =>
    fail(reading, 'the storages are not as the pickle says; download or save the file again');
  const found = new Map<StorageInfo, Uint8Array>();
  for (const key of Array.isArray(keys) ? keys : failAsInconsistent()) {
    const storage = builder.storages.get(key) ?? failAsInconsistent();
    const count = take(8).reduceRight((high, byte) => 256 * high + byte, 0);
    if (count !== storage.count && count !== byteLengthOf(storage)) failAsInconsistent();
    found.set(storage, take(byteLengthOf(storage)));
  }
  if (found.size < builder.storages.size) failAsInconsistent();
  return {
    root,
    storages: [...found.keys()],
    bigEndian: false,
    bytesOf: (storage) => found.get(storage) as Uint8Array,
  };
}

/** The values directly inside a container. */
function membersOf(value: unknown): unknown[] | null {
  if (value instanceof Map) return [...value.keys(), ...value.values()];
  return Array.isArray(value) || value instanceof Set ? [...value] : null;
}

/** Refuses containers that are nested too deeply, as one that holds itself is. */
function checkNesting(reading: Reading, root: unknown): void {
  // A container may be in many others, and is measured only once.
  const heights = new Map<unknown, number>();
  const heightOf = (value: unknown, depth: number): number => {
    const members = heights.has(value) ? null : membersOf(value);
    if (members && depth < MAX_NESTING)
      heights.set(value, 1 + members.reduce((most: number, each) => Math.max(most, heightOf(each, depth + 1)), 0));
    const height = heights.get(value) ?? (members ? 1 : 0);
    if (depth + height <= MAX_NESTING) return height;
    return fail(
      reading,
      `a container holds itself, or is nested over ${MAX_NESTING} deep; save a flatter one`,
      'LIMIT_EXCEEDED',
    );
  };
  heightOf(root, 0);
}

/** Makes the loaded value from the pickle's. What was one object in Python is one here. */
class Converter {
  readonly tensors: Tensor[] = [];
  private readonly converted = new Map<unknown, unknown>();

  constructor(private readonly load: Load) {}

  readonly convert = (value: unknown): unknown => {
    if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return value;
    if (!this.converted.has(value)) this.converted.set(value, this.make(value));
    return this.converted.get(value);
  };

  private make(value: object): unknown {
    if (Array.isArray(value)) return value.map(this.convert);
    if (value instanceof Set) return new Set(Array.from(value, this.convert));
    if (value instanceof Global) return value.name.replace(/^torch\./, '');
    if (!(value instanceof Map)) return this.makeTensor(value as StorageInfo | DenseInfo | SparseInfo);
    const entries = Array.from(value, ([key, member]) => [this.convert(key), this.convert(member)] as const);
    const areNames = entries.every(([key]) => typeof key === 'string' || Number.isSafeInteger(key));
    const fitsAnObject = areNames && new Set(entries.map(([key]) => String(key))).size === entries.length;
    return fitsAnObject ? toStateDict(entries as [string, unknown][]) : new Map(entries);
  }

  private makeTensor(info: StorageInfo | DenseInfo | SparseInfo): Tensor {
    const made = scope(() => {
      if (info instanceof StorageInfo) return this.elementsOf(info).detach();
      const tensor = info instanceof DenseInfo ? this.dense(info) : this.sparse(info);
      return tensor.detach().requiresGrad_(info.requiresGrad && isDifferentiable(tensor.dtype));
    });
    this.tensors.push(keep(made));
    return made;
  }

  private elementsOf({ key }: StorageInfo): Tensor {
    return this.load.tensors.get(key) as Tensor;
  }

  private dense({ storage, shape, strides, offset }: DenseInfo): Tensor {
    return this.elementsOf(storage).asStrided(shape, strides, offset);
  }

  private sparse({ parts, shape }: SparseInfo): Tensor {
    const [first, second, third] = parts.map((part) => this.dense(part)) as [Tensor, Tensor, Tensor?];
    try {
      return third ? sparseCsrTensor(first, second, third, shape) : sparseCooTensor(first, second, shape);
    } catch (error) {
      if (!(error instanceof TensorweftError) || error.code === 'OUT_OF_MEMORY') throw error;
      return fail(
        this.load.reading,
        `a sparse tensor is not valid (${error.message}); download or save the file again`,
      );
    }
  }
}

/**
 * Reads what `torch.save` wrote, and runs none of it. Like `weights_only=True`, it builds only tensors and plain
 * containers. `dtype` converts the floating tensors. `Saved` is the type that you know the file to hold.
 */
export async function loadTorch<Saved = StateDict>(source: Source, ...args: Arguments<typeof LOAD>): Promise<Saved> {
  const given = options('loadTorch', LOAD, args);
  const floatDtype = given.dtype === 'auto' ? null : given.dtype;
  let result: unknown;
  await Load.run('loadTorch', given, async (load) => {
    const { reading } = load;
    const { root, storages, bigEndian, bytesOf } = await withReader(reading, source, async (reader) => {
      const beginning = await beginningOf(reader);
      if (beginning.startsWith('PK')) return readZipFormat(reader);
      if (OLD_FORMAT.test(beginning)) return readOldFormat(reader);
      const problem = 'this file was not written by torch.save';
      return beginning.startsWith('\x80') && beginning[8] !== '{'
        ? fail(reading, problem)
        : failAsLookalike(reader, beginning, problem);
    });
    checkNesting(reading, root);

    const infoOf = ({ key, stored, count }: StorageInfo) => ({
      name: `the storage ${describe(key)}`,
      stored,
      shape: [count],
      bigEndian,
      floatDtype,
    });
    for (const storage of storages) checkShape(reading, infoOf(storage));
    if (given.device === 'cpu') checkTotal(reading, sumOf(storages.map(infoOf), loadedBytes));
    load.total = sumOf(storages, byteLengthOf);
    for (const storage of storages)
      await withReader(reading, bytesOf(storage), (reader) => load.add(storage.key, reader, infoOf(storage)));

    const converter = new Converter(load);
    try {
      given.signal?.throwIfAborted();
      result = converter.convert(root);
    } catch (error) {
      for (const tensor of converter.tensors) tensor.dispose();
      throw error;
    }
    // The tensors are views, which keep the storages' elements alive.
    for (const storage of load.tensors.values()) storage.dispose();
  });
  return result as Saved;
}
