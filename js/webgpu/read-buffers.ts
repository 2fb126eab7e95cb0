import { COPY_DST, MAP_READ } from './flags.js';

/** Up to this size a buffer is kept for good. */
const SMALL_BYTES = 16 << 20;
const MAX_KEPT_BYTES = 256 << 20;
/** How long a larger one waits for the next read. */
const KEPT_MS = 3000;

/** An idle mappable buffer for each power of two. Reading through a new one takes about twice as long. */
export class ReadBuffers {
  private readonly idle = new Map<number, { buffer: GPUBuffer; expiry?: ReturnType<typeof setTimeout> }>();

  constructor(private readonly device: GPUDevice) {}

  acquire(length: number): GPUBuffer {
    const rounded = 2 ** Math.ceil(Math.log2(length));
    const size = rounded > MAX_KEPT_BYTES ? length : rounded;
    return this.take(size) ?? this.device.createBuffer({ size, usage: MAP_READ | COPY_DST });
  }

  release(buffer: GPUBuffer): void {
    const { size } = buffer;
    buffer.unmap();
    if (size > MAX_KEPT_BYTES || this.idle.has(size)) {
      buffer.destroy();
      return;
    }
    const expiry = size > SMALL_BYTES ? setTimeout(() => this.take(size)?.destroy(), KEPT_MS) : undefined;
    expiry?.unref?.();
    this.idle.set(size, { buffer, expiry });
  }

  private take(size: number): GPUBuffer | undefined {
    const kept = this.idle.get(size);
    this.idle.delete(size);
    clearTimeout(kept?.expiry);
    return kept?.buffer;
  }
}
