// The public part of this folder.
export { fromGpuBuffer } from '../ops/gpu-buffer.js';
export type { GpuBuffer, GpuDevice } from '../webgpu/types.js';
export type { Binary } from './binaries.js';
export { type DetailedDeviceMemory, type DeviceMemory, memory, type Stats, stats } from './counters.js';
export { type DeviceList, devices } from './devices.js';
export { events } from './events.js';
export { type Info, type InitOptions, info, init } from './init.js';
export { carry, keep, type Synchronous, scope } from './lifetime.js';
