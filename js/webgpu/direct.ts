import { nextTask } from '../runtime/event-loop.js';
import { warn } from '../runtime/warnings.js';
import { offerOf } from './adapter.js';
import { CanvasReader } from './canvas-reader.js';
import { Interpreter, replySize } from './interpreter.js';
import type { Batch, Connection, Offer, Reply, Upload } from './protocol.js';

const NUDGE_INTERVAL_MS = 0.15;

const NO_SYNCHRONOUS_READS =
  "a synchronous read from 'webgpu' goes through a canvas, and that does not give exact bytes here; " +
  "use `await tensor.read()` or `await tensor.toAsync('cpu')`";

/** A reader that has carried every value of a byte exactly. Colour management or anti-fingerprinting noise fails this. */
function testedCanvasReader(device: GPUDevice): CanvasReader | undefined {
  const pattern = Uint8Array.from({ length: 6144 }, (_, i) => 151 * i + (i >> 8));
  try {
    const reader = new CanvasReader(device);
    const bytes = reader.read(pattern.length, (buffer) => {
      device.queue.writeBuffer(buffer, 0, pattern);
      return device.createCommandEncoder();
    });
    return bytes?.every((byte, i) => byte === pattern[i]) ? reader : undefined;
  } catch {
    return undefined;
  }
}

/** A device in this thread. */
export class DirectConnection implements Connection {
  readonly offer: Offer;
  readonly lost: Promise<string>;
  readonly interpreter: Interpreter;
  private canvas: CanvasReader | undefined;
  /** The latest read, until it is done. */
  private awaited: Promise<unknown> | undefined;

  constructor(device: GPUDevice) {
    this.offer = offerOf(device);
    this.lost = device.lost.then(({ message }) => message);
    this.interpreter = new Interpreter(device);
    this.interpreter.faults.watch(() => {
      this.canvas = testedCanvasReader(device);
    });
    this.interpreter.faults.restart(); // A canvas that fails costs only the synchronous reads.
  }

  submit(batch: Batch): void {
    this.interpreter.submit(batch);
  }

  upload(upload: Upload): void {
    this.interpreter.upload(upload);
  }

  read(batch: Batch, ranges: Uint32Array): Promise<Reply> {
    const reading = this.interpreter.read(batch, ranges);
    this.nudgeUntil(reading);
    return reading;
  }

  readNow(batch: Batch, ranges: Uint32Array): Reply {
    const { canvas, interpreter } = this;
    if (!canvas) {
      interpreter.submit(batch);
      return { fault: { code: 'UNSUPPORTED', message: NO_SYNCHRONOUS_READS } };
    }
    let bytes: Uint8Array | undefined;
    interpreter.faults.watch(() => {
      bytes = canvas.read(replySize(ranges), (buffer) => {
        interpreter.gather(batch, ranges, buffer);
        // Again, in the canvas's own submit, which survives if the batch is dropped.
        return interpreter.copyProgress(interpreter.device.createCommandEncoder(), buffer);
      });
    });
    const fault = interpreter.faults.takeNow(({ message }) => warn(`WebGPU reported an error: ${message}`));
    if (bytes || fault?.code === 'OUT_OF_MEMORY') return { bytes, fault };
    return { fault: { code: 'DEVICE_UNAVAILABLE', message: 'the canvas stayed blank' } };
  }

  /** Runs a call of cpp/backend/webgpu/external.h, for which `buffer` has the number 0. */
  lend<T>(buffer: GPUBuffer, call: () => T): T {
    this.interpreter.buffers.set(0, buffer);
    try {
      return call();
    } finally {
      this.interpreter.buffers.delete(0);
    }
  }

  /**
   * A browser checks for finished work on a slow timer, Chromium's about 2 ms and Firefox's 100 ms, but also at every
   * submit. So empty submits bring a read back as soon as it is done.
   */
  private async nudgeUntil(reading: Promise<unknown>): Promise<void> {
    this.awaited = reading;
    reading.then(() => {
      if (this.awaited === reading) this.awaited = undefined;
    });
    for (let start = performance.now(), last = start; this.awaited === reading; ) {
      if (performance.now() - last >= NUDGE_INTERVAL_MS) {
        this.interpreter.device.queue.submit([]);
        last = performance.now();
      }
      await nextTask(performance.now() - start);
    }
  }

  compiled(): Promise<void> {
    return this.interpreter.pipelines.compiled();
  }
}
