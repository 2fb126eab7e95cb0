// Tensors to and from the GPUBuffers of a device that the caller shares with us. Both ways copy, on the GPU.
import { describe, TensorweftError } from '../errors.js';
import { refuse } from '../ops/parameters.js';
import { scope } from '../runtime/lifetime.js';
import { NativeFunction } from '../runtime/message.js';
import { native } from '../runtime/native.js';
import { itemSize } from '../runtime/transfer.js';
import { currentHost, hasHadWebGpu } from '../runtime/webgpu.js';
import type { Tensor } from '../tensor.js';
import type { DType } from '../types.js';
import { DirectConnection } from './direct.js';
import { COPY_DST, COPY_SRC, RENDER_ATTACHMENT, STORAGE, TEXTURE_COPY_DST, TEXTURE_COPY_SRC, VERTEX } from './flags.js';
import type { GpuBuffer } from './types.js';

const copyFromLent = new NativeFunction<Tensor>('copy_from_lent_buffer', 'fromGpuBuffer', ['shape', 'dtype']);
const copyToLent = new NativeFunction<void>('copy_to_lent_buffer', 'toGpuBuffer');

function directConnection(): DirectConnection | undefined {
  const connection = currentHost()?.connection;
  return connection instanceof DirectConnection ? connection : undefined;
}

/** @internal Gives the program our device, if it is in this thread, and from then on takes its buffers. */
export function shareDevice(): GPUDevice | undefined {
  const connection = directConnection();
  connection?.interpreter.faults.share();
  return connection?.interpreter.device;
}

function sharedConnection(caller: string): DirectConnection {
  native(caller);
  const connection = directConnection();
  if (connection?.interpreter.faults.isShared) return connection;
  const problem =
    hasHadWebGpu() && !currentHost()
      ? 'the WebGPU device was lost'
      : 'a buffer belongs to one GPUDevice, so Tensorweft must use yours';
  throw new TensorweftError('DEVICE_UNAVAILABLE', `${caller}: ${problem}; give it to tw.init({ webgpu: device })`);
}

function refuseInt64(caller: string, dtype: DType): void {
  if (dtype !== 'int64') return;
  throw new TensorweftError('INVALID_DTYPE', `${caller}: WGSL has no 64-bit integers; use int32`);
}

/** @internal */
export function copyBuffer(buffer: GPUBuffer, shape: readonly number[], dtype: DType): Tensor {
  const connection = sharedConnection('fromGpuBuffer');
  if (!('mapState' in Object(buffer)))
    refuse('fromGpuBuffer', `buffer is ${describe(buffer)}, but must be a GPUBuffer`);
  if (!(buffer.usage & COPY_SRC)) refuse('fromGpuBuffer', "the buffer's usage must include COPY_SRC");
  if (buffer.mapState !== 'unmapped') refuse('fromGpuBuffer', 'the buffer must be unmapped');
  refuseInt64('fromGpuBuffer', dtype);
  const copyAs = (stored: DType) => connection.lend(buffer, () => copyFromLent.call([shape, stored, buffer.size]));
  // A bool must be 0 or 1.
  return dtype === 'bool' ? scope(() => copyAs('uint8').bool()) : copyAs(dtype);
}

/** @internal */
export function toGpuBuffer(tensor: Tensor): GpuBuffer {
  const connection = sharedConnection('toGpuBuffer');
  if (tensor.device !== 'webgpu') {
    throw new TensorweftError('DEVICE_MISMATCH', `toGpuBuffer: the tensor is on '${tensor.device}', not on 'webgpu'`);
  }
  refuseInt64('toGpuBuffer', tensor.dtype);
  const size = 4 * Math.ceil((tensor.numel() * itemSize(tensor.dtype)) / 4);
  const { device } = connection.interpreter;
  if (size > connection.offer.maxBindingBytes) {
    throw new TensorweftError('LIMIT_EXCEEDED', `toGpuBuffer: ${size} bytes do not fit in one of this GPU's buffers`);
  }
  const buffer = device.createBuffer({ size, usage: STORAGE | VERTEX | COPY_SRC | COPY_DST });
  try {
    connection.lend(buffer, () => copyToLent.call([tensor]));
  } catch (error) {
    buffer.destroy();
    throw error;
  }
  return buffer;
}

/** The rows of a texture are copied at multiples of 256 bytes. */
const ROW_PIXELS = 64;

/**
 * @internal A [height, width, 4] tensor on 'webgpu', which the browser fills without passing the pixels through
 * JavaScript. It is undefined if the picture is too large for a texture, or of a kind that this browser cannot copy.
 */
export function copyImage(source: TexImageSource, width: number, height: number): Tensor | undefined {
  const connection = directConnection();
  if (!connection) return undefined;
  const { device, faults } = connection.interpreter;
  const pitch = ROW_PIXELS * Math.ceil(width / ROW_PIXELS);
  const size = 4 * pitch * height;
  const fits = Math.max(width, height) <= device.limits.maxTextureDimension2D;
  if (!fits || size > connection.offer.maxBindingBytes) return undefined;

  let buffer: GPUBuffer | undefined;
  faults.watch(() => {
    const usage = TEXTURE_COPY_SRC | TEXTURE_COPY_DST | RENDER_ATTACHMENT;
    const texture = device.createTexture({ size: [width, height], format: 'rgba8unorm', usage });
    try {
      device.queue.copyExternalImageToTexture({ source }, { texture }, [width, height]);
    } catch {
      return texture.destroy(); // The other route throws a better error, if the picture is at fault.
    }
    buffer = device.createBuffer({ size, usage: COPY_SRC | COPY_DST });
    const encoder = device.createCommandEncoder();
    encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: 4 * pitch }, [width, height]);
    device.queue.submit([encoder.finish()]);
    texture.destroy();
  });
  if (!buffer) return undefined;
  try {
    const rows = connection.lend(buffer, () => copyFromLent.call([[height, pitch, 4], 'uint8', size], 'fromPixels'));
    return rows.narrow(1, 0, width);
  } finally {
    buffer.destroy();
  }
}
