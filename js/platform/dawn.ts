// The main thread's end of dawn-worker.ts.
import { join } from 'node:path';
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';
import type { Batch, Connection, Offer, Reply, Upload } from '../webgpu/protocol.js';
import {
  type Answer,
  BACKLOG,
  CHANGES,
  HAS_ENDED,
  kibibytesOf,
  MUST_STOP,
  type Request,
  type Start,
} from './dawn-messages.js';

/** A program that queues work faster than the worker takes it waits here, so that the copies do not fill memory. */
const MAX_BACKLOG_KIBIBYTES = 256 << 10;

const LOST: Reply = { fault: { code: 'DEVICE_UNAVAILABLE', message: '' } };

class DawnConnection implements Connection {
  offer!: Offer;
  readonly lost: Promise<string>;
  readonly started: Promise<void>;
  private readonly port: MessagePort;
  private readonly signals = new Int32Array(new SharedArrayBuffer(16));
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private lastId = 0;
  private hasEnded = false;
  private onStarted!: () => void;
  private onLost!: (reason: string) => void;

  constructor() {
    this.started = new Promise((resolve) => {
      this.onStarted = resolve;
    });
    this.lost = new Promise((resolve) => {
      this.onLost = resolve;
    });
    const { port1, port2 } = new MessageChannel();
    this.port = port1.on('message', (answer) => this.receive(answer));
    const workerData: Start = {
      port: port2,
      signals: this.signals,
      importers: [__filename, join(process.cwd(), 'index.js')],
      plain: process.env.TENSORWEFT_WEBGPU_LIMITS === 'default',
    };
    // Inherited flags such as --input-type=module would stop the worker from starting.
    new Worker(DAWN_WORKER_SOURCE, { eval: true, workerData, transferList: [port2], execArgv: [] })
      .on('error', ({ message }) => this.receive({ ended: message }))
      .unref();
  }

  submit(batch: Batch): void {
    this.send({ batch });
    this.blockUntil(this.hasRoom);
  }

  upload(upload: Upload): void {
    this.send({ upload });
    this.blockUntil(this.hasRoom);
  }

  read(batch: Batch, ranges: Uint32Array): Promise<Reply> {
    return new Promise((resolve) => this.ask({ batch, ranges }, resolve));
  }

  readNow(batch: Batch, ranges: Uint32Array): Reply {
    let result: Reply | undefined;
    this.ask({ batch, ranges }, (reply) => {
      result = reply;
    });
    this.blockUntil(() => result !== undefined);
    return result ?? LOST;
  }

  compiled(): Promise<void> {
    return new Promise((resolve) => this.ask({}, () => resolve()));
  }

  private readonly hasRoom = (): boolean => Atomics.load(this.signals, BACKLOG) <= MAX_BACKLOG_KIBIBYTES;

  /** Waits for the worker to leave Dawn, and drops the work that it has not begun. */
  private readonly stop = (): void => {
    // This is no loss. A new worker would be ended while it started Dawn, which aborts the process.
    this.onLost = () => {};
    Atomics.store(this.signals, MUST_STOP, 1);
    this.send({});
    this.blockUntil(() => false);
  };

  private send({ id, upload, batch, ranges }: Request): void {
    if (this.hasEnded) return;
    try {
      const copy = {
        id,
        upload: upload && { buffer: upload.buffer, bytes: upload.bytes.slice() },
        batch: batch && { words: batch.words.slice(), data: batch.data.slice() },
        ranges: ranges?.slice(),
      };
      Atomics.add(this.signals, BACKLOG, kibibytesOf(copy));
      this.port.postMessage(copy, copy.upload ? [copy.upload.bytes.buffer] : []);
    } catch (error) {
      // Later batches would refer to objects that this one was to make.
      this.receive({ ended: (error as Error).message });
    }
  }

  private ask(request: Request, onReply: (reply: Reply) => void): void {
    if (this.hasEnded) {
      onReply(LOST);
      return;
    }
    this.waiting.set(++this.lastId, onReply);
    this.port.ref();
    this.send({ ...request, id: this.lastId });
  }

  private receive(answer: Answer): void {
    if ('offer' in answer) {
      this.offer = answer.offer;
      process.once('exit', this.stop);
      this.onStarted();
    } else if ('ended' in answer) {
      this.hasEnded = true;
      process.off('exit', this.stop);
      this.port.close();
      this.onLost(answer.ended);
      for (const onReply of this.waiting.values()) onReply(LOST);
      this.waiting.clear();
    } else {
      this.waiting.get(answer.id)?.(answer.reply);
      this.waiting.delete(answer.id);
    }
    // Only an answer that is awaited keeps the process alive.
    if (this.waiting.size === 0) this.port.unref();
  }

  private blockUntil(isDone: () => boolean): void {
    while (!this.hasEnded) {
      const changes = Atomics.load(this.signals, CHANGES);
      if (isDone()) return;
      const received = receiveMessageOnPort(this.port);
      if (received) this.receive(received.message);
      else if (Atomics.load(this.signals, HAS_ENDED)) this.receive({ ended: 'its worker ended' });
      else Atomics.wait(this.signals, CHANGES, changes);
    }
  }
}

/** Starts Dawn in a worker. It rejects with the reason if there is no device to be had. */
export async function connectGpu(): Promise<Connection> {
  const connection = new DawnConnection();
  const failure = await Promise.race([connection.started, connection.lost]);
  if (failure !== undefined) throw new Error(failure);
  return connection;
}
