// Large transfers between typed arrays and 'webgpu'. They bypass wasm memory, which would cost a copy, and would grow to
// hold them and never shrink.
import { isTracing } from '../runtime/guards.js';
import { NativeFunction } from '../runtime/message.js';
import { currentHost } from '../runtime/webgpu.js';
import type { Tensor } from '../tensor.js';
import type { DType } from '../types.js';

const empty = new NativeFunction<Tensor>('empty', 'tensor', ['shape', 'dtype']);
const bufferToFill = new NativeFunction<number>('buffer_to_fill', 'tensor');
const deliverRead = new NativeFunction<void>('deliver_read', 'read');

/** The dtypes of large tensors that a buffer and a typed array hold alike. */
const VERBATIM: DType[] = ['float32', 'int32', 'int8', 'uint8'];
const FEWEST_BYTES = 64 << 10;
const PAGE_BYTES = 4096;

export const isBulk = (device: unknown, dtype: DType, byteLength: number): boolean =>
  device === 'webgpu' && VERBATIM.includes(dtype) && byteLength >= FEWEST_BYTES && byteLength % 4 === 0 && !isTracing();

/** A tensor with these bytes, which must fill its shape. */
export function uploadBulk(data: ArrayBufferView, shape: readonly number[], dtype: DType): Tensor {
  const made = empty.call([shape, dtype, 'webgpu']);
  const buffer = bufferToFill.call([made]);
  currentHost()?.upload(buffer, new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  return made;
}

/** The bytes of the read that has just begun. */
export async function readBulk(ticket: number, byteLength: number): Promise<ArrayBuffer> {
  const done = currentHost()?.latestRead;
  // A browser sends the queued work off in a microtask of its own.
  await undefined;
  let destination = new Uint8Array();
  try {
    destination = new Uint8Array(byteLength);
    // Having the system map new pages takes twice as long as the copy, so that is done while the GPU works.
    for (let i = 0; i < byteLength; i += PAGE_BYTES) destination[i] = 0;
    return destination.buffer;
  } finally {
    // This also frees the read if there was no memory for its result.
    Object.assign((await done) ?? {}, { destination });
    deliverRead.call([ticket]);
  }
}
