import { COPY_SRC, QUERY_RESOLVE } from './flags.js';

/** As `kMaxTimedPasses` in cpp/backend/webgpu/timer.cpp. */
const MAX_PASSES = 256;

/** Records when each compute pass begins and ends, between `start` and `stop`. */
export class PassTimer {
  isRunning = false;
  private passes = 0;
  private readonly querySet: GPUQuerySet;
  private readonly resolved: GPUBuffer;

  constructor(device: GPUDevice) {
    this.querySet = device.createQuerySet({ type: 'timestamp', count: 2 * MAX_PASSES });
    this.resolved = device.createBuffer({ size: 16 * MAX_PASSES, usage: QUERY_RESOLVE | COPY_SRC });
  }

  start(): void {
    this.isRunning = true;
  }

  nextPass(): GPUComputePassDescriptor | undefined {
    if (!this.isRunning || this.passes === MAX_PASSES) return undefined;
    const first = 2 * this.passes++;
    return {
      timestampWrites: { querySet: this.querySet, beginningOfPassWriteIndex: first, endOfPassWriteIndex: first + 1 },
    };
  }

  /** Writes two 64-bit times for each pass to `target`. */
  stop(encoder: GPUCommandEncoder, target: GPUBuffer): void {
    encoder.resolveQuerySet(this.querySet, 0, 2 * this.passes, this.resolved, 0);
    encoder.copyBufferToBuffer(this.resolved, 0, target, 0, 16 * this.passes);
    this.isRunning = false;
    this.passes = 0;
  }
}
