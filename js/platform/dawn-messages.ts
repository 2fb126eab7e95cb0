// What dawn.ts and dawn-worker.ts say to each other.
import type { MessagePort } from 'node:worker_threads';
import type { Batch, Offer, Reply, Upload } from '../webgpu/protocol.js';

export interface Start {
  port: MessagePort;
  /** Words that the main thread can wait on, at the indices below. */
  signals: Int32Array;
  /** Files from which to look for the `webgpu` package. */
  importers: string[];
  /** Whether to ask for WebGPU's default limits, and no optional features. */
  plain: boolean;
}

/** Changes whenever the worker has posted a message, taken a batch or ended. */
export const CHANGES = 0;
/** The kibibytes of requests that the worker has yet to take. */
export const BACKLOG = 1;
export const HAS_ENDED = 2;
/** Set by the main thread as the process exits. */
export const MUST_STOP = 3;

/** An upload, a batch to submit or to read after, or with none of those, a question of when pipelines have compiled. */
export interface Request {
  /** Given if an answer is wanted. */
  id?: number;
  upload?: Upload;
  batch?: Batch;
  ranges?: Uint32Array;
}

export type Answer = { offer: Offer } | { ended: string } | { id: number; reply: Reply };

export const kibibytesOf = ({ batch, upload }: Request): number =>
  Math.ceil((batch ? batch.words.byteLength + batch.data.length : (upload?.bytes.length ?? 0)) / 1024);
