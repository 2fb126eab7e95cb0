// Reads a tensor's elements from a file's bytes, and encodes them for saving.
import { describe } from '../errors.js';
import { keep, scope } from '../runtime/lifetime.js';
import { NativeFunction } from '../runtime/message.js';
import { native } from '../runtime/native.js';
import { itemSize } from '../runtime/transfer.js';
import type { Tensor } from '../tensor.js';
import { type DType, isFloating } from '../types.js';
import { type ByteReader, fail, type Reading } from './source.js';

/** How a file stores elements: as a dtype, or as `uint64`, which loads as `int64`. */
export type Stored = DType | 'uint64';

/** What a file's header says of a tensor. */
export interface TensorInfo {
  name: string;
  stored: Stored;
  shape: number[];
  bigEndian?: boolean;
  /** The dtype to load floating elements in, if not the stored one. */
  floatDtype?: DType | null;
}

const MAX_RANK = 12;
const MAX_ELEMENTS = 2 ** 31 - 1;
/** All of WebAssembly's memory. */
export const MAX_BYTES = 2 ** 32;
/** Elements that must be converted are read this many at a time. */
export const STAGED_ELEMENTS = 1 << 18;

const empty = new NativeFunction<Tensor>('empty', 'empty');
const address = new NativeFunction<number>('address', 'address');
const decode = new NativeFunction('decode_', 'decode');
const encode = new NativeFunction<Tensor>('encode', 'encode', ['the tensor']);

const nearestDtype = (stored: Stored): DType => (stored === 'uint64' ? 'int64' : stored);
const loadedDtype = ({ stored, floatDtype }: TensorInfo): DType =>
  floatDtype && isFloating(stored) ? floatDtype : nearestDtype(stored);
export const countOf = (shape: number[]): number => shape.reduce((count, size) => count * size, 1);
export const sumOf = <Item>(items: Item[], size: (item: Item) => number): number =>
  items.reduce((total, item) => total + size(item), 0);

/** The bytes that a tensor takes once loaded. */
export const loadedBytes = (info: TensorInfo): number => countOf(info.shape) * itemSize(loadedDtype(info));
/** The bytes that it takes in the file. */
export const storedBytes = (info: TensorInfo): number => loadedBytes({ ...info, floatDtype: null });

/** The memory of a contiguous CPU tensor, valid until the next call into the library. */
function memoryOf(host: Tensor, length: number): Uint8Array {
  const start = address.call([host]);
  return new Uint8Array(native('address').memory.buffer, start, length);
}

export function checkShape(reading: Reading, { name, shape }: Pick<TensorInfo, 'name' | 'shape'>): void {
  if (shape.length <= MAX_RANK && countOf(shape.map((size) => size || 1)) <= MAX_ELEMENTS) return;
  const limits = `a tensor can have at most ${MAX_RANK} dimensions and ${MAX_ELEMENTS} elements`;
  fail(
    reading,
    `${name} claims the shape ${describe(shape)}, but ${limits}; split it, or if it should be smaller, download it again`,
    'LIMIT_EXCEEDED',
  );
}

export function checkTotal(reading: Reading, bytes: number): void {
  if (bytes < MAX_BYTES) return;
  fail(
    reading,
    `the file claims ${bytes} bytes of tensors, but WebAssembly's limit is 4 GiB; use a smaller file`,
    'LIMIT_EXCEEDED',
  );
}

export const failAsTruncated = (reading: Reading, inside: string): never =>
  fail(reading, `the file ends inside ${inside}; download it again`);

/** An uninitialised CPU tensor that outlives any scope. */
export const allocate = (reading: Reading, shape: number[], dtype: DType): Tensor =>
  keep(empty.call([shape, dtype, 'cpu'], reading.caller));

type OnBytes = (count: number) => void;

async function readInPlace(reader: ByteReader, info: TensorInfo, host: Tensor, onBytes: OnBytes): Promise<void> {
  const length = storedBytes(info);
  const arrived = await reader.stream(length, (piece, offset) => {
    memoryOf(host, length).set(piece, offset);
    onBytes(piece.length);
  });
  if (arrived < length) failAsTruncated(reader.reading, info.name);
  decode.call([host, info.stored, info.bigEndian ?? false], reader.reading.caller);
}

async function readConverting(reader: ByteReader, info: TensorInfo, host: Tensor, onBytes: OnBytes): Promise<void> {
  const total = countOf(info.shape);
  for (let start = 0; start < total; start += STAGED_ELEMENTS) {
    const count = Math.min(STAGED_ELEMENTS, total - start);
    const staged = await readTensor(reader, { ...info, shape: [count], floatDtype: null }, onBytes);
    scope(() => void host.view(-1).narrow(0, start, count).copy_(staged));
    staged.dispose();
  }
}

/** Reads elements into a new CPU tensor as they arrive, so that they are never in memory twice. */
export async function readTensor(reader: ByteReader, info: TensorInfo, onBytes: OnBytes): Promise<Tensor> {
  const length = storedBytes(info);
  if (length > (reader.remaining ?? length)) failAsTruncated(reader.reading, info.name);
  const dtype = loadedDtype(info);
  const host = allocate(reader.reading, info.shape, dtype);
  // `decode_` widens bfloat16 where it lies.
  const isInPlace = dtype === nearestDtype(info.stored) || (info.stored === 'bfloat16' && dtype === 'float32');
  try {
    await (isInPlace ? readInPlace : readConverting)(reader, info, host, onBytes);
    return host;
  } catch (error) {
    host.dispose();
    throw error;
  }
}

/** A copy of a tensor's elements, row-major and little-endian. */
export function bytesOf(caller: string, tensor: Tensor, asBfloat16 = false): Uint8Array {
  const host = encode.call([tensor, asBfloat16], caller);
  try {
    return memoryOf(host, host.numel() * itemSize(host.dtype)).slice();
  } finally {
    host.dispose();
  }
}
