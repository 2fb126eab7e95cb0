// WebGPU has no synchronous read, but a 2D canvas has. So bytes are drawn as pixels, and the picture is read back.
import { COPY_DST, STORAGE } from './flags.js';

const WIDTH = 1024;
/** Only an opaque canvas keeps its colours exactly, which leaves three bytes to a pixel. */
const ROW_BYTES = 3 * WIDTH;
/** The rows of data on each canvas. The whole of a canvas is copied, so a small read takes a small one. */
const HEIGHTS = [2, 64, 1024] as const;
const TILE_BYTES = ROW_BYTES * HEIGHTS[2];

/** Row 0 shows the instance's index, which proves that the picture is new. */
const SHADER = `
@group(0) @binding(0) var<storage> words: array<u32>;
struct Point { @builtin(position) position: vec4f, @location(0) @interpolate(flat, either) stamp: u32 }
@vertex fn corner(@builtin(vertex_index) i: u32, @builtin(instance_index) stamp: u32) -> Point {
  return Point(vec4f(f32(i / 2) * 4 - 1, f32(i % 2) * 4 - 1, 0, 1), stamp);
}
fn level(byte: u32) -> f32 { return unpack4x8unorm(words[byte / 4])[byte % 4]; }
@fragment fn pixel(point: Point) -> @location(0) vec4f {
  let at = vec2u(point.position.xy);
  if (at.y == 0) { return vec4f(unpack4x8unorm(point.stamp).rgb, 1); }
  let byte = 3 * ((at.y - 1) * ${WIDTH} + at.x);
  return vec4f(level(byte), level(byte + 1), level(byte + 2), 1);
}`;

interface Surface {
  gpu: GPUCanvasContext;
  flat: OffscreenCanvasRenderingContext2D;
}

export class CanvasReader {
  private readonly pipeline: GPURenderPipeline;
  private readonly surfaces = new Map<number, Surface>();
  private readonly smallBuffer: GPUBuffer;
  private stamp = 0;

  constructor(private readonly device: GPUDevice) {
    const module = device.createShaderModule({ label: 'read', code: SHADER });
    this.pipeline = device.createRenderPipeline({
      layout: 'auto',
      vertex: { module },
      fragment: { module, targets: [{ format: 'rgba8unorm' }] },
    });
    this.smallBuffer = this.createBuffer(ROW_BYTES * HEIGHTS[1]);
  }

  /**
   * Reads `size` bytes, which `fill` puts in a buffer. It gives an encoder to go on with. The result is undefined if
   * the picture did not come through.
   */
  read(size: number, fill: (buffer: GPUBuffer) => GPUCommandEncoder): Uint8Array | undefined {
    const buffer = size <= this.smallBuffer.size ? this.smallBuffer : this.createBuffer(size);
    try {
      const first = fill(buffer);
      const bytes = new Uint8Array(size);
      for (let offset = 0; offset < size; offset += TILE_BYTES) {
        const encoder = offset === 0 ? first : this.device.createCommandEncoder();
        if (!this.readTile(encoder, buffer, offset, bytes.subarray(offset, offset + TILE_BYTES))) return undefined;
      }
      return bytes;
    } finally {
      if (buffer !== this.smallBuffer) buffer.destroy();
    }
  }

  private createBuffer(size: number): GPUBuffer {
    return this.device.createBuffer({ size, usage: STORAGE | COPY_DST });
  }

  private surface(rows: number): Surface {
    const height = 1 + (HEIGHTS.find((each) => each >= rows) as number);
    let surface = this.surfaces.get(height);
    if (!surface) {
      const gpu = new OffscreenCanvas(WIDTH, height).getContext('webgpu') as GPUCanvasContext;
      gpu.configure({ device: this.device, format: 'rgba8unorm', alphaMode: 'opaque' });
      const flat = new OffscreenCanvas(WIDTH, height).getContext('2d', { willReadFrequently: true });
      surface = { gpu, flat } as Surface;
      this.surfaces.set(height, surface);
    }
    return surface;
  }

  private readTile(encoder: GPUCommandEncoder, buffer: GPUBuffer, offset: number, bytes: Uint8Array): boolean {
    const rows = Math.ceil(bytes.length / ROW_BYTES);
    const { gpu, flat } = this.surface(rows);
    this.stamp = (this.stamp % 0xffffff) + 1;
    const view = gpu.getCurrentTexture().createView();
    const pass = encoder.beginRenderPass({ colorAttachments: [{ view, loadOp: 'clear', storeOp: 'store' }] });
    const entries = [{ binding: 0, resource: { buffer, offset, size: bytes.length } }];
    pass.setPipeline(this.pipeline);
    pass.setBindGroup(0, this.device.createBindGroup({ layout: this.pipeline.getBindGroupLayout(0), entries }));
    pass.setScissorRect(0, 0, WIDTH, 1 + rows);
    pass.draw(3, 1, 0, this.stamp);
    pass.end();
    this.device.queue.submit([encoder.finish()]);

    flat.drawImage(gpu.canvas, 0, 0);
    const pixels = flat.getImageData(0, 0, WIDTH, 1 + rows).data;
    if ((new DataView(pixels.buffer).getUint32(0, true) & 0xffffff) !== this.stamp) return false;
    // Stores past the end of a typed array do nothing.
    for (let to = 0, from = 4 * WIDTH; to < bytes.length; from += 4) {
      bytes[to++] = pixels[from] as number;
      bytes[to++] = pixels[from + 1] as number;
      bytes[to++] = pixels[from + 2] as number;
    }
    return true;
  }
}
