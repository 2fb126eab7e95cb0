import { DEVICES, type Device } from '../types.js';
import { nativeFunction } from './message.js';
import { native } from './native.js';
import { hasHadWebGpu } from './webgpu.js';

export interface DeviceMemory {
  /** Handles that have not been disposed. */
  tensors: number;
  /** The size of all live storage, including what only views, gradients and the autograd graph hold. */
  bytes: number;
}

export interface DetailedDeviceMemory extends DeviceMemory {
  /** Copies of weights in the layouts that kernels read, each freed with its weight, and the FFT's cached tables. */
  packedBytes: number;
  /** The working memory that the largest compiled program takes while it runs. It is 0 on a GPU, which has no arena. */
  arenaBytes: number;
  /** All that the library holds on the device, in use or not: the WebAssembly memory, or live and pooled GPU memory. */
  reservedBytes: number;
}

/** What the GPU devices have done since `init`. */
export interface Stats {
  /** Draws on 'webgl', and dispatches on 'webgpu'. */
  draws: number;
  shaderCompilations: number;
  /** Passes that found a compiled program. */
  cacheHits: number;
  /** Copies from the GPU to the CPU. */
  readBacks: number;
}

const nativeMemory = nativeFunction<[], number[]>('memory');
const cachedBytes = nativeFunction<[], number[]>('cached_bytes', 'memory');
const largestArena = nativeFunction<[], number>('largest_arena', 'memory');
const nativeStats = nativeFunction<[], number[]>('stats');

/** The live tensors and their bytes on each device. */
export function memory(): Record<Device, DeviceMemory>;
/** With `detailed`, also the memory that caches, compiled programs and the allocator hold. */
export function memory(options: { detailed: true }): Record<Device, DetailedDeviceMemory>;
export function memory(options?: { detailed: true }): Record<Device, DeviceMemory | DetailedDeviceMemory> {
  const [live, cached] = [nativeMemory(), options?.detailed === true ? cachedBytes() : null];
  const usage = (device: Device, index: number): DeviceMemory | DetailedDeviceMemory => {
    const [tensors = 0, bytes = 0] = live.slice(2 * index);
    if (!cached) return { tensors, bytes };
    const [packedBytes = 0, pooledBytes = 0] = cached.slice(2 * index);
    if (device !== 'cpu') {
      return { tensors, bytes, packedBytes, arenaBytes: 0, reservedBytes: bytes + packedBytes + pooledBytes };
    }
    const reservedBytes = native('memory').memory.buffer.byteLength;
    return { tensors, bytes, packedBytes, arenaBytes: largestArena(), reservedBytes };
  };
  const report = Object.fromEntries(DEVICES.map((device, index) => [device, usage(device, index)]));
  // A program that has not asked for 'webgpu' does not meet it when it lists the devices here.
  Object.defineProperty(report, 'webgpu', { enumerable: hasHadWebGpu() });
  return report as Record<Device, DeviceMemory>;
}

/** Counts of the GPU devices' work. */
export function stats(): Stats {
  const [draws = 0, shaderCompilations = 0, cacheHits = 0, readBacks = 0] = nativeStats();
  return { draws, shaderCompilations, cacheHits, readBacks };
}
