import type { Device } from '../types.js';
import { nativeFunction } from './message.js';

export interface DeviceMemory {
  /** Handles that have not been disposed. */
  tensors: number;
  /** The size of all live storage, including what only views, gradients and the autograd graph hold. */
  bytes: number;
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
const nativeStats = nativeFunction<[], number[]>('stats');

/** The live tensors and their bytes on each device. */
export function memory(): Record<Device, DeviceMemory> {
  const [cpuTensors = 0, cpuBytes = 0, webglTensors = 0, webglBytes = 0] = nativeMemory();
  return { cpu: { tensors: cpuTensors, bytes: cpuBytes }, webgl: { tensors: webglTensors, bytes: webglBytes } };
}

/** Counts of the 'webgl' device's work. */
export function stats(): Stats {
  const [draws = 0, shaderCompilations = 0, cacheHits = 0, readBacks = 0] = nativeStats();
  return { draws, shaderCompilations, cacheHits, readBacks };
}
