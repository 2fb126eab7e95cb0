// In Node.js the GPUDevice lives in this worker, so that the main thread can block while a read's promise resolves.
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { workerData } from 'node:worker_threads';
import { offerOf, requestDevice } from '../webgpu/adapter.js';
import { Interpreter } from '../webgpu/interpreter.js';
import type { Reply } from '../webgpu/protocol.js';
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

const { port, signals, importers, plain } = workerData as Start;

function signal(): void {
  Atomics.add(signals, CHANGES, 1);
  Atomics.notify(signals, CHANGES);
}

function answer(message: Answer, transfer: ArrayBuffer[] = []): void {
  port.postMessage(message, transfer);
  signal();
}

function signalEnd(): void {
  Atomics.store(signals, HAS_ENDED, 1);
  signal();
}

/**
 * Sleeps until Node.js ends this thread. Dawn aborts the process if that happens during one of its calls, or while one
 * of its promises is pending.
 */
async function park(interpreter: Interpreter, pending: Iterable<unknown>): Promise<void> {
  await Promise.all([...pending, interpreter.pipelines.compiled(), interpreter.faults.take()]);
  signalEnd();
  Atomics.wait(signals, MUST_STOP, 1);
}

function findDawn(): string {
  for (const importer of importers) {
    try {
      return pathToFileURL(createRequire(importer).resolve('webgpu')).href;
    } catch {
      // It may be beside the next.
    }
  }
  throw new Error('in Node.js it needs the webgpu package: run `npm install webgpu`');
}

function carryOut(interpreter: Interpreter, { upload, batch, ranges }: Request): Promise<Reply> | undefined {
  if (upload) interpreter.upload(upload);
  else if (!batch) return interpreter.pipelines.compiled().then(() => ({}));
  else if (ranges) return interpreter.read(batch, ranges);
  else interpreter.submit(batch);
}

async function serve(): Promise<void> {
  const dawn = await import(findDawn());
  // Dawn crashes if this object is collected while its device is in use.
  const gpu: GPU = dawn.create(['disable-dawn-features=timestamp_quantization']);
  Object.assign(globalThis, { gpu });
  const device = await requestDevice(gpu, plain);
  const interpreter = new Interpreter(device);
  device.lost.then(({ message }) => answer({ ended: message }));

  const pending = new Set<Promise<Reply>>();
  port.on('message', async (request: Request) => {
    if (Atomics.load(signals, MUST_STOP)) return park(interpreter, pending);
    const reading = carryOut(interpreter, request);
    Atomics.sub(signals, BACKLOG, kibibytesOf(request));
    signal();
    if (!reading) return;
    pending.add(reading);
    const reply = await reading;
    pending.delete(reading);
    const bytes = reply.bytes?.slice();
    reply.release?.();
    answer({ id: request.id as number, reply: { bytes, fault: reply.fault } }, bytes ? [bytes.buffer] : []);
  });
  answer({ offer: offerOf(device) });
}

process.on('exit', signalEnd);
serve().catch((error) => answer({ ended: error.message }));
