import type { Device } from '../types.js';
import { nativeFunction } from './message.js';
import { native } from './native.js';

export interface DeviceMemory {
  /** Handles that have not been disposed. */
  tensors: number;
  /** The size of all live storage, including what only views, gradients and the autograd graph hold. */
  bytes: number;
}

export interface DetailedDeviceMemory extends DeviceMemory {
  /** Copies of weights in the layouts that kernels read. Each is freed with its weight, or when that is written. */
  packedBytes: number;
  /** The working memory that the largest compiled program takes while it runs. It is 0 on a GPU, which has no arena. */
  arenaBytes: number;
  /** All that the library holds on the device, in use or not: the WebAssembly memory, or live and pooled textures. */
  reservedBytes: number;
}

/** What the 'webgl' device has done since `init`. */
export interface Stats {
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
  const [cpuTensors = 0, cpuBytes = 0, webglTensors = 0, webglBytes = 0] = nativeMemory();
  const cpu = { tensors: cpuTensors, bytes: cpuBytes };
  const webgl = { tensors: webglTensors, bytes: webglBytes };
  if (options?.detailed !== true) return { cpu, webgl };

  const [cpuPacked = 0, , webglPacked = 0, webglPooled = 0] = cachedBytes();
  const heapBytes = native('memory').memory.buffer.byteLength;
  return {
    cpu: { ...cpu, packedBytes: cpuPacked, arenaBytes: largestArena(), reservedBytes: heapBytes },
    webgl: { ...webgl, packedBytes: webglPacked, arenaBytes: 0, reservedBytes: webglBytes + webglPacked + webglPooled },
  };
}

/** Counts of the 'webgl' device's work. */
export function stats(): Stats {
  const [draws = 0, shaderCompilations = 0, cacheHits = 0, readBacks = 0] = nativeStats();
  return { draws, shaderCompilations, cacheHits, readBacks };
}
