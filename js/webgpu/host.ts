// The object through which cpp/backend/webgpu reaches its device. Nothing here may throw into C++.
import type { NativeModule } from '../runtime/native.js';
import type { Connection, Offer, Reply } from './protocol.js';

/** How long the device must have had no work before the pool gives its memory back. */
const REST_AFTER_MS = 3000;

/** A read, as cpp/backend/webgpu/transfer.cpp sees it. */
class Read {
  isDone = false;
  code = '';
  message = '';
  /** Where `deliver` copies to. */
  destination = new Uint8Array();
  private reply: Reply = {};

  /** Destroying a device takes its mapped bytes away. */
  get hasBytes(): boolean {
    return Boolean(this.reply.bytes?.length);
  }

  finish(reply: Reply): this {
    return Object.assign(this, { isDone: true, reply }, reply.fault);
  }

  release(): void {
    this.reply.release?.();
  }

  copyTo(target: Uint8Array, offset: number): void {
    target.set((this.reply.bytes as Uint8Array).subarray(offset, offset + target.length));
  }

  deliver(offset: number): void {
    this.copyTo(this.destination, offset);
  }
}

export class Host {
  readonly offer: Offer;
  /** Resolves with the latest asynchronous read, when that is done. */
  latestRead: Promise<Read> | undefined;
  private isFlushDue = false;
  private lastWorkAt = 0;
  private isRestDue = false;
  private preparation: { isDone: boolean } | undefined;

  constructor(
    private readonly module: NativeModule,
    readonly connection: Connection,
  ) {
    this.offer = connection.offer;
  }

  /** Has the batch submitted when the running code ends, so that the GPU does not wait for a read to start on it. */
  flushSoon(): void {
    if (this.isFlushDue) return;
    this.isFlushDue = true;
    queueMicrotask(() => {
      this.isFlushDue = false;
      this.module.flushWebGpu();
      this.lastWorkAt = performance.now();
      this.restLater();
    });
  }

  submit(words: Uint32Array, data: Uint8Array): void {
    this.preparation = undefined;
    this.connection.submit({ words, data });
  }

  upload(buffer: number, bytes: Uint8Array): void {
    this.connection.upload({ buffer, bytes });
  }

  read(words: Uint32Array, data: Uint8Array, ranges: Uint32Array, blocks: boolean): Read {
    const read = new Read();
    if (blocks) read.finish(this.connection.readNow({ words, data }, ranges));
    else this.latestRead = this.connection.read({ words, data }, ranges).then((reply) => read.finish(reply));
    return read;
  }

  /** Whether the pipelines that were asked for have compiled. It is polled. */
  isPrepared(): boolean {
    if (!this.preparation) {
      const preparation = { isDone: false };
      this.preparation = preparation;
      this.connection.compiled().then(() => Object.assign(preparation, { isDone: true }));
    }
    return this.preparation.isDone;
  }

  private restLater(): void {
    if (this.isRestDue) return;
    this.isRestDue = true;
    const timer = setTimeout(() => {
      this.isRestDue = false;
      if (performance.now() - this.lastWorkAt < REST_AFTER_MS / 2) this.restLater();
      else this.module.restWebGpu();
    }, REST_AFTER_MS);
    timer.unref?.();
  }
}
