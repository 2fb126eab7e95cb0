import { COMPUTE_STAGE } from './flags.js';
import { withoutUnusedFunctions } from './unused-functions.js';

/** The most that a kernel's uniforms take. */
export const UNIFORM_BYTES = 2048;

/** A kernel's storage bindings: how many, and a bit for each that it writes. */
export interface Bindings {
  count: number;
  writtenMask: number;
}

/** Compute pipelines by slot, and the layouts that they share with bind groups. */
export class Pipelines {
  private readonly layouts = new Map<number, GPUBindGroupLayout>();
  private readonly slots: { descriptor: GPUComputePipelineDescriptor; pipeline?: GPUComputePipeline }[] = [];
  private readonly compiling = new Set<Promise<void>>();

  constructor(private readonly device: GPUDevice) {}

  layout({ count, writtenMask }: Bindings): GPUBindGroupLayout {
    const key = 2 ** count + writtenMask;
    let layout = this.layouts.get(key);
    if (!layout) {
      const buffers: GPUBufferBindingLayout[] = [{ type: 'uniform', hasDynamicOffset: true }];
      for (let i = 0; i < count; i++) buffers.push({ type: (writtenMask >> i) & 1 ? 'storage' : 'read-only-storage' });
      const entries = buffers.map((buffer, binding) => ({ binding, visibility: COMPUTE_STAGE, buffer }));
      layout = this.device.createBindGroupLayout({ entries });
      this.layouts.set(key, layout);
    }
    return layout;
  }

  describe(label: string, source: string, bindings: Bindings): GPUComputePipelineDescriptor {
    const layout = this.device.createPipelineLayout({ bindGroupLayouts: [this.layout(bindings)] });
    const module = this.device.createShaderModule({ label, code: withoutUnusedFunctions(source) });
    return { label, layout, compute: { module, entryPoint: 'main' } };
  }

  set(slot: number, descriptor: GPUComputePipelineDescriptor, inBackground: boolean): void {
    const entry: (typeof this.slots)[number] = { descriptor };
    this.slots[slot] = entry;
    if (!inBackground) return;
    const task = this.device
      .createComputePipelineAsync(descriptor)
      .then((pipeline) => {
        entry.pipeline ??= pipeline;
      })
      .catch(() => {}) // The first dispatch compiles it again, and reports the error.
      .finally(() => this.compiling.delete(task));
    this.compiling.add(task);
  }

  get(slot: number): GPUComputePipeline {
    const entry = this.slots[slot] as (typeof this.slots)[number];
    entry.pipeline ??= this.device.createComputePipeline(entry.descriptor);
    return entry.pipeline;
  }

  async compiled(): Promise<void> {
    await Promise.all(this.compiling);
  }
}
