import { NativeFunction } from '../runtime/message.js';
import { currentHost } from '../runtime/webgpu.js';
import type { Tensor } from '../tensor.js';
import type { Device, DType } from '../types.js';

const empty = new NativeFunction<Tensor>('empty', 'loadOnnx');
const bufferToFill = new NativeFunction<number>('buffer_to_fill', 'loadOnnx');

/** The dtypes of large weights, which a buffer holds as a file does. */
const VERBATIM: DType[] = ['float32', 'float16', 'int8', 'uint8'];
const FEWEST_BYTES = 64 << 10;

/**
 * A tensor on 'webgpu' whose bytes never enter wasm memory, which would grow to hold them and never shrink. It is
 * undefined unless they are many, and need no conversion.
 */
export function uploadDirectly(bytes: Uint8Array, shape: number[], dtype: DType, device: Device): Tensor | undefined {
  const isSuitable = VERBATIM.includes(dtype) && bytes.length >= FEWEST_BYTES && bytes.length % 4 === 0;
  if (device !== 'webgpu' || !isSuitable) return undefined;
  const made = empty.call([shape, dtype, device]);
  const buffer = bufferToFill.call([made]);
  currentHost()?.upload(buffer, bytes);
  return made;
}
