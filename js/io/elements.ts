// Reads a tensor's elements from a file's bytes, and encodes them for saving.
import { describe } from '../errors.js';
import { keep } from '../runtime/lifetime.js';
import { NativeFunction } from '../runtime/message.js';
import { native } from '../runtime/native.js';
import { STORAGE_ARRAYS } from '../runtime/transfer.js';
import type { Tensor } from '../tensor.js';
import type { DType } from '../types.js';
import { type ByteReader, fail, type Reading } from './source.js';

/** How a file stores elements: as a dtype, or as `bfloat16` or `uint64`, which load as the nearest dtype. */
export type Stored = DType | 'uint64';

/** What a file's header says of a tensor. */
export interface TensorInfo {
  name: string;
  stored: Stored;
  shape: number[];
  bigEndian?: boolean;
}

const MAX_RANK = 12;
const MAX_ELEMENTS = 2 ** 31 - 1;
/** All of WebAssembly's memory. */
export const MAX_BYTES = 2 ** 32;

const empty = new NativeFunction<Tensor>('empty', 'empty');
const address = new NativeFunction<number>('address', 'address');
const decode = new NativeFunction('decode_', 'decode');
const encode = new NativeFunction<Tensor>('encode', 'encode', ['the tensor']);

const dtypeOf = (stored: Stored): DType => (stored === 'bfloat16' ? 'float32' : stored === 'uint64' ? 'int64' : stored);
const countOf = (shape: number[]): number => shape.reduce((count, size) => count * size, 1);

/** The bytes that a tensor takes once loaded. */
export const loadedBytes = ({ stored, shape }: TensorInfo): number =>
  countOf(shape) * STORAGE_ARRAYS[dtypeOf(stored)].BYTES_PER_ELEMENT;
/** The bytes that it takes in the file. */
export const storedBytes = (info: TensorInfo): number => loadedBytes(info) / (info.stored === 'bfloat16' ? 2 : 1);

/** The memory of a contiguous CPU tensor, valid until the next call into the library. */
function memoryOf(host: Tensor, length: number): Uint8Array {
  const start = address.call([host]);
  return new Uint8Array(native('address').memory.buffer, start, length);
}

export function checkShape(reading: Reading, { name, shape }: TensorInfo): void {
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

/** Reads elements straight into a new CPU tensor, so that they are never in memory twice. */
export async function readTensor(
  reader: ByteReader,
  info: TensorInfo,
  onBytes: (count: number) => void,
): Promise<Tensor> {
  const { name, stored, shape, bigEndian = false } = info;
  const { reading } = reader;
  const length = storedBytes(info);
  if (length > (reader.remaining ?? length)) failAsTruncated(reading, name);
  const host = keep(empty.call([shape, dtypeOf(stored), 'cpu'], reading.caller));
  try {
    const arrived = await reader.stream(length, (piece, offset) => {
      memoryOf(host, length).set(piece, offset);
      onBytes(piece.length);
    });
    if (arrived < length) failAsTruncated(reading, name);
    decode.call([host, stored, bigEndian], reading.caller);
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
    return memoryOf(host, host.numel() * STORAGE_ARRAYS[host.dtype].BYTES_PER_ELEMENT).slice();
  } finally {
    host.dispose();
  }
}
