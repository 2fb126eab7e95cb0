// Copies elements between JavaScript's typed arrays and wasm memory.
import { TensorweftError } from '../errors.js';
import type { Tensor } from '../tensor.js';
import { type Device, type DType, isComplexType, partOf, type RealDType, type TypedArray } from '../types.js';
import { isBulk, readBulk } from '../webgpu/bulk.js';
import { capabilities } from './devices.js';
import { nextTask, yieldOncePerFrame } from './event-loop.js';
import { keep } from './lifetime.js';
import { NativeFunction } from './message.js';
import { native } from './native.js';
import { isCollectionDue } from './pressure.js';
import { currentHost } from './webgpu.js';

interface TypedArrayConstructor {
  new (buffer: ArrayBufferLike, offset: number, length: number): TypedArray;
  BYTES_PER_ELEMENT: number;
}

/** How each real dtype is stored. */
export const STORAGE_ARRAYS: Record<RealDType, TypedArrayConstructor> = {
  bool: Uint8Array,
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  int64: BigInt64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** The bytes that one element takes on the CPU. */
export const itemSize = (dtype: DType): number =>
  STORAGE_ARRAYS[partOf(dtype)].BYTES_PER_ELEMENT * (isComplexType(dtype) ? 2 : 1);

const empty = new NativeFunction<Tensor>('empty', 'tensor', ['shape', 'dtype']);
const address = new NativeFunction<number>('address', 'tensor');
const hostCopy = new NativeFunction<Tensor>('host_copy', 'read');
const beginRead = new NativeFunction<number>('begin_read', 'read');
const convert = new NativeFunction<Tensor>('to', 'toAsync', ['input', 'dtype', 'device']);
const beginConversion = new NativeFunction<number>('begin_conversion', 'toAsync', ['input', 'dtype', 'device']);
const pollRead = new NativeFunction<Tensor | null>('poll_read', 'read');

/** The memory of a contiguous CPU tensor, valid until the next call into the library. */
function elementsOf(host: Tensor): TypedArray {
  const { dtype } = host;
  const [start, count] = [address.call([host]), host.numel() * (isComplexType(dtype) ? 2 : 1)];
  return new STORAGE_ARRAYS[partOf(dtype)](native('read').memory.buffer, start, count);
}

/** Small enough to stay in cache. */
const staging = new Uint8Array(1 << 16);

/** V8 copies into shared memory byte by byte unless both sides are aligned alike, which is slower than copying twice. */
function copyToMemory(target: Uint8Array, source: Uint8Array): void {
  const step = staging.length;
  if (source.length < step || source.byteOffset % 8 === 0) {
    target.set(source);
    return;
  }
  for (let start = 0; start < source.length; start += step) {
    const piece = source.subarray(start, start + step);
    staging.set(piece);
    target.set(staging.subarray(0, piece.length), start);
  }
}

/** A new CPU tensor with these bytes as its elements. */
export function fromBytes(caller: string, data: ArrayBufferView, shape: readonly number[], dtype: DType): Tensor {
  const host = empty.call([shape, dtype, 'cpu'], caller);
  const { buffer, byteOffset, byteLength } = elementsOf(host);
  if (byteLength !== data.byteLength) {
    host.dispose();
    const count = data.byteLength / itemSize(dtype);
    throw new TensorweftError(
      'SHAPE_MISMATCH',
      `${caller}: shape [${shape.join(', ')}] does not hold ${count} elements`,
    );
  }
  copyToMemory(
    new Uint8Array(buffer, byteOffset, byteLength),
    new Uint8Array(data.buffer, data.byteOffset, byteLength),
  );
  return host;
}

function consume(host: Tensor): TypedArray {
  try {
    return elementsOf(host).slice();
  } finally {
    host.dispose();
  }
}

export function readNow(caller: string, tensor: Tensor): TypedArray {
  return consume(hostCopy.call([tensor], caller));
}

/** Whether reading a tensor would wait for a GPU. */
const isRemote = (tensor: Tensor): boolean =>
  tensor.nnz > 0 && tensor.numel() > 0 && !capabilities(tensor.device).hasHostMemory;

/** Gives `use` the result of the read that has just begun on a device, as soon as there is one. */
async function whenRead<T>(caller: string, ticket: number, device: Device, use: (result: Tensor) => T): Promise<T> {
  const done = device === 'webgpu' ? currentHost()?.latestRead : undefined;
  for (const start = performance.now(); ; ) {
    // WebGL has no promise to wait for, and its fence signals only after the event loop has turned.
    await (done ?? nextTask(performance.now() - start));
    const result = pollRead.call([ticket], caller);
    if (result) return use(result);
  }
}

/** A loop that awaits nothing else would otherwise never let the page draw, or finalizers run. */
const yieldIfDue = () => (isCollectionDue() ? nextTask() : yieldOncePerFrame());

async function readRemote(tensor: Tensor): Promise<TypedArray> {
  const { dtype, device } = tensor;
  const [count, ticket] = [tensor.numel(), beginRead.call([tensor])];
  const byteLength = count * itemSize(dtype);
  if (!isBulk(device, dtype, byteLength)) return whenRead('read', ticket, device, consume);
  return new STORAGE_ARRAYS[partOf(dtype)](await readBulk(ticket, byteLength), 0, count);
}

export async function readLater(tensor: Tensor): Promise<TypedArray> {
  if (isRemote(tensor)) return readRemote(tensor);
  const elements = readNow('read', tensor);
  await yieldIfDue();
  return elements;
}

/** `tensor.to(dtype, device)`, without blocking. The result outlives the caller's scope, which will have ended. */
export async function convertLater(tensor: Tensor, dtype: DType | null, device: Device | null): Promise<Tensor> {
  const [from, to] = [tensor.device, device ?? tensor.device];
  if (from !== to && isRemote(tensor)) {
    const ticket = beginConversion.call([tensor, dtype ?? tensor.dtype, to]);
    return whenRead('toAsync', ticket, from, (result) => result);
  }
  const result = keep(convert.call([tensor, dtype, device]));
  await yieldIfDue();
  return result;
}
