import type { Tensor } from '../tensor.js';
import type { DType } from '../types.js';
import { copyBuffer } from '../webgpu/buffers.js';
import type { GpuBuffer } from '../webgpu/types.js';
import { customOp } from './op.js';
import { kind } from './parameters.js';

/** A tensor on 'webgpu' with a copy of the first elements of a `GPUBuffer`, from the device that `init` was given. */
export const fromGpuBuffer = customOp(
  'fromGpuBuffer',
  [kind<GpuBuffer>()('buffer'), kind<readonly number[]>()('shape'), kind<DType>()('dtype', 'float32')],
  (values): Tensor => copyBuffer(...(values as Parameters<typeof copyBuffer>)),
);
