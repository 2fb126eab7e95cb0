// Executes the batches that cpp/backend/webgpu/stream.h writes.
import { FaultWatcher } from './faults.js';
import { COPY_DST, COPY_SRC, MAP_MODE_READ, STORAGE, UNIFORM } from './flags.js';
import { type Bindings, Pipelines, UNIFORM_BYTES } from './pipelines.js';
import type { Batch, Reply, Upload } from './protocol.js';
import { ReadBuffers } from './read-buffers.js';
import { PassTimer } from './timer.js';

const CREATE_BUFFER = 0;
const DESTROY_BUFFER = 1;
const CLEAR = 2;
const UPLOAD = 3;
const COPY = 4;
const CREATE_PIPELINE = 5;
const CREATE_BIND_GROUP = 6;
const DISPATCH = 7;
const RECOVER = 8;
const START_TIMER = 9;
const STOP_TIMER = 10;

const MAX_DATA_BYTES = 256 << 10;

/** Advances the progress word from `step.x` to `step.y`, unless an earlier batch was dropped. */
const PROGRESS_SHADER = `
@group(0) @binding(0) var<uniform> step: vec2u;
@group(0) @binding(1) var<storage, read_write> progress: u32;
@compute @workgroup_size(1) fn main() { if (progress == step.x) { progress = step.y; } }`;

/** The bytes of the reply to a read. */
export const replySize = (ranges: Uint32Array): number =>
  ranges.reduce((total, word, index) => total + (index % 3 === 2 ? word : 0), 4);

const wordAt = ({ buffer, byteOffset }: Uint8Array, offset: number): number =>
  new DataView(buffer).getUint32(byteOffset + offset, true);

export class Interpreter {
  readonly faults: FaultWatcher;
  readonly pipelines: Pipelines;
  readonly buffers = new Map<number, GPUBuffer>();
  private readonly bindGroups: GPUBindGroup[] = [];
  private readonly data: GPUBuffer;
  private readonly progress: { buffer: GPUBuffer; pipeline: GPUComputePipeline; bindGroup: GPUBindGroup };
  private readonly readBuffers: ReadBuffers;
  private readonly offsets = new Uint32Array(1);
  private pass: GPUComputePassEncoder | undefined;
  private timer: PassTimer | undefined;
  private isLost = false;

  constructor(readonly device: GPUDevice) {
    this.faults = new FaultWatcher(device);
    this.pipelines = new Pipelines(device);
    this.readBuffers = new ReadBuffers(device);
    this.data = device.createBuffer({ size: MAX_DATA_BYTES + UNIFORM_BYTES, usage: UNIFORM | COPY_SRC | COPY_DST });
    const buffer = device.createBuffer({ size: 4, usage: STORAGE | COPY_SRC });
    const bindings = { count: 1, writtenMask: 1 };
    const pipeline = device.createComputePipeline(this.pipelines.describe('progress', PROGRESS_SHADER, bindings));
    this.progress = { buffer, pipeline, bindGroup: this.createBindGroup(bindings, [buffer]) };
    device.lost.then(() => {
      this.isLost = true;
    });
  }

  submit(batch: Batch): void {
    this.faults.watch(() => this.execute(batch));
  }

  upload({ buffer, bytes }: Upload): void {
    this.faults.watch(() => this.device.queue.writeBuffer(this.buffer(buffer), 0, bytes));
  }

  /** Executes a batch that ends by copying the progress word, and then the ranges, into `target`. */
  gather(batch: Batch, ranges: Uint32Array, target: GPUBuffer): void {
    this.execute(batch, (encoder) => {
      this.copyProgress(encoder, target);
      for (let i = 0, end = 4; i < ranges.length; i += 3) {
        const [buffer = 0, offset = 0, bytes = 0] = ranges.subarray(i);
        encoder.copyBufferToBuffer(this.buffer(buffer), offset, target, end, bytes);
        end += bytes;
      }
    });
  }

  copyProgress(encoder: GPUCommandEncoder, target: GPUBuffer): GPUCommandEncoder {
    encoder.copyBufferToBuffer(this.progress.buffer, 0, target, 0, 4);
    return encoder;
  }

  async read(batch: Batch, ranges: Uint32Array): Promise<Reply> {
    const { device } = this;
    const length = replySize(ranges);
    const expectedProgress = wordAt(batch.data, 4);
    let target!: GPUBuffer;
    const map = async () => {
      await target.mapAsync(MAP_MODE_READ, 0, length);
      return new Uint8Array(target.getMappedRange(0, length));
    };

    let mapping: Promise<Uint8Array> | undefined;
    this.faults.watch(() => {
      target = this.readBuffers.acquire(length);
      this.gather(batch, ranges, target);
      mapping = map();
    });
    const fault = this.faults.take();
    try {
      let bytes = await (mapping ?? map());
      if (wordAt(bytes, 0) !== expectedProgress) {
        // This batch may have been dropped too, and the copy of the word with it.
        target.unmap();
        device.queue.submit([this.copyProgress(device.createCommandEncoder(), target).finish()]);
        bytes = await map();
      }
      return { bytes, release: () => this.readBuffers.release(target), fault: await fault };
    } catch (error) {
      target?.destroy();
      // A mapping can fail a moment before its device is known to be lost.
      await new Promise((resolve) => setTimeout(resolve));
      const { message } = error as Error;
      if (this.isLost) return { fault: { code: 'DEVICE_UNAVAILABLE', message } };
      return { fault: (await fault) ?? { code: 'OUT_OF_MEMORY', message } };
    }
  }

  private buffer(id: number): GPUBuffer {
    return this.buffers.get(id) as GPUBuffer;
  }

  private createBindGroup(bindings: Bindings, buffers: GPUBuffer[]): GPUBindGroup {
    const entries: GPUBindGroupEntry[] = [{ binding: 0, resource: { buffer: this.data, size: UNIFORM_BYTES } }];
    for (const buffer of buffers) entries.push({ binding: entries.length, resource: { buffer } });
    return this.device.createBindGroup({ layout: this.pipelines.layout(bindings), entries });
  }

  private endPass(encoder: GPUCommandEncoder): GPUCommandEncoder {
    this.pass?.end();
    this.pass = undefined;
    return encoder;
  }

  private bind(encoder: GPUCommandEncoder, pipeline: GPUComputePipeline, group: GPUBindGroup, offset: number) {
    this.pass ??= encoder.beginComputePass(this.timer?.nextPass());
    this.pass.setPipeline(pipeline);
    this.offsets[0] = offset;
    this.pass.setBindGroup(0, group, this.offsets, 0, 1);
    return this.pass;
  }

  private execute({ words, data }: Batch, finish?: (encoder: GPUCommandEncoder) => void): void {
    const { queue } = this.device;
    const encoder = this.device.createCommandEncoder();
    this.pass = undefined;
    const { created, retired } = this.encode(words, encoder);
    if (this.timer?.isRunning) this.pass = this.endPass(encoder).beginComputePass(); // This one is not timed.
    this.bind(encoder, this.progress.pipeline, this.progress.bindGroup, 0).dispatchWorkgroups(1);
    this.endPass(encoder);
    // An empty clear does nothing, but drops the batch if the buffer never got its memory.
    for (const buffer of created) encoder.clearBuffer(buffer, 0, 0);
    finish?.(encoder);
    queue.writeBuffer(this.data, 0, data);
    queue.submit([encoder.finish()]);
    for (const buffer of retired) buffer.destroy();
  }

  /** Encodes the instructions, and gives the new buffers and those to destroy once they are submitted. */
  private encode(words: Uint32Array, encoder: GPUCommandEncoder) {
    const [created, retired]: [GPUBuffer[], GPUBuffer[]] = [[], []];
    let position = 0;
    const next = () => words[position++] as number;
    const nextBuffer = () => this.buffer(next());
    const nextBindings = () => ({ count: next(), writtenMask: next() });
    const nextText = () => {
      const length = next();
      const bytes = new Uint8Array(words.buffer, words.byteOffset + 4 * position, length);
      position += Math.ceil(length / 4);
      return new TextDecoder().decode(bytes.slice()); // It refuses shared memory.
    };

    while (position < words.length) {
      switch (next()) {
        case DISPATCH: {
          const pass = this.bind(encoder, this.pipelines.get(next()), this.bindGroups[next()] as GPUBindGroup, next());
          pass.dispatchWorkgroups(next(), next(), next());
          break;
        }
        case CREATE_BIND_GROUP: {
          const [slot, bindings] = [next(), nextBindings()];
          this.bindGroups[slot] = this.createBindGroup(bindings, Array.from({ length: bindings.count }, nextBuffer));
          break;
        }
        case CREATE_PIPELINE: {
          const [slot, bindings, inBackground] = [next(), nextBindings(), next() !== 0];
          this.pipelines.set(slot, this.pipelines.describe(nextText(), nextText(), bindings), inBackground);
          break;
        }
        case CREATE_BUFFER: {
          const id = next();
          this.buffers.set(id, this.device.createBuffer({ size: next(), usage: STORAGE | COPY_SRC | COPY_DST }));
          created.push(this.buffer(id));
          break;
        }
        case DESTROY_BUFFER: {
          const id = next();
          retired.push(this.buffer(id));
          this.buffers.delete(id);
          break;
        }
        case CLEAR:
          this.endPass(encoder).clearBuffer(nextBuffer(), 0, next());
          break;
        case UPLOAD: {
          const target = nextBuffer();
          this.endPass(encoder).copyBufferToBuffer(this.data, next(), target, 0, next());
          break;
        }
        case COPY:
          this.endPass(encoder).copyBufferToBuffer(nextBuffer(), next(), nextBuffer(), 0, next());
          break;
        case START_TIMER:
          this.endPass(encoder);
          this.timer ??= new PassTimer(this.device);
          this.timer.start();
          break;
        case STOP_TIMER:
          (this.timer as PassTimer).stop(this.endPass(encoder), nextBuffer());
          break;
        case RECOVER:
          this.faults.restart(); // It is alone in its batch, so the rest has nothing to report.
          break;
      }
    }
    return { created, retired };
  }
}
