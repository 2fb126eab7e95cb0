import type { Offer } from './protocol.js';

const OPTIONAL_FEATURES: GPUFeatureName[] = ['timestamp-query'];

const RAISED_LIMITS = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxComputeWorkgroupStorageSize',
] as const;

/** A device with the adapter's own limits and the features that we use, or with `plain`, with WebGPU's defaults. */
export async function requestDevice(gpu: GPU | undefined, plain = false): Promise<GPUDevice> {
  if (!gpu) throw new Error('WebGPU is not available here; a browser offers it only to secure contexts');
  const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw new Error('WebGPU has no adapter here');
  if (plain) return adapter.requestDevice();
  return adapter.requestDevice({
    requiredFeatures: OPTIONAL_FEATURES.filter((feature) => adapter.features.has(feature)),
    requiredLimits: Object.fromEntries(RAISED_LIMITS.map((name) => [name, adapter.limits[name]])),
  });
}

/** A read adds a few words to a buffer's bytes, and shaders index with 32-bit signed integers. */
const SPARE_BYTES = 256;
const MAX_BUFFER_BYTES = 2 ** 31;
/** The stream marks the bindings that are written in a 32-bit mask. */
const MAX_STORAGE_BUFFERS = 31;

export function offerOf({ limits, features, adapterInfo }: GPUDevice): Offer {
  const names = [adapterInfo?.vendor, adapterInfo?.architecture, adapterInfo?.device].filter(Boolean).join(' ');
  const bufferBytes = Math.min(limits.maxBufferSize, MAX_BUFFER_BYTES) - SPARE_BYTES;
  return {
    adapter: names || 'unnamed',
    isSoftware: adapterInfo?.isFallbackAdapter || /swiftshader|llvmpipe|software|warp/i.test(names),
    maxBindingBytes: Math.min(limits.maxStorageBufferBindingSize, bufferBytes) & ~15,
    maxStorageBuffers: Math.min(limits.maxStorageBuffersPerShaderStage, MAX_STORAGE_BUFFERS),
    maxSharedBytes: limits.maxComputeWorkgroupStorageSize,
    hasTimestamps: features.has('timestamp-query'),
  };
}
