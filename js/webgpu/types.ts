// WebGPU's types, for the public API. They fall back to `object` in a project whose TypeScript does not declare them.

/** A `GPUDevice`. */
export type GpuDevice = typeof globalThis extends { GPUDevice: { prototype: infer Device } } ? Device : object;

/** A `GPUBuffer`. */
export type GpuBuffer = typeof globalThis extends { GPUBuffer: { prototype: infer Buffer } } ? Buffer : object;
