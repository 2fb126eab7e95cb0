// One reader for every kind of source: bytes, Blobs, streams, responses, URLs and paths.

import { disk } from '#platform';
import { describe, type ErrorCode, TensorweftError } from '../errors.js';
import { refuse } from '../ops/parameters.js';
import { yieldOncePerFrame } from '../runtime/event-loop.js';

/** A file: its bytes, a Blob, a Response, a stream of bytes, its URL or, in Node.js, its path. */
export type Source = ArrayBufferLike | ArrayBufferView | Blob | Response | ReadableStream<Uint8Array> | URL | string;

/** A file's bytes in order. A chunk is valid only until the next is asked for. */
interface Chunks {
  /** The file's length, if that is certain. */
  size: number | null;
  next(): Promise<Uint8Array | undefined>;
  /** Makes the next chunk start at `position`. Only a Blob and a regular file on disk have this. */
  seek?(position: number): void;
  close(): Promise<unknown>;
}

/** Small enough to stay in cache, and to report progress smoothly. */
const CHUNK_BYTES = 1 << 20;

/** `instanceof` fails across realms. */
const tagOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);

/** The path or the URL that a source is, if it is one. */
export const locationOf = (source: unknown): string | null =>
  typeof source === 'string' || tagOf(source) === 'URL' ? String(source) : null;

/**
 * The path or the URL beside which a source's companion files lie, if it has one. A redirected response has none: hubs
 * redirect each file to storage where it has no neighbours, and the original URL is lost.
 */
export function originOf(source: Source): string | null {
  const { url, redirected } = Object(source);
  const location = locationOf(source) ?? (!redirected && url);
  return location && !/^(data|blob):/.test(location) ? location : null;
}

function chunksOfBytes(bytes: Uint8Array): Chunks {
  let start = -CHUNK_BYTES;
  const next = async () => {
    start += CHUNK_BYTES;
    // Nothing else would let the page draw, or a timer abort the load, during a large file.
    if (start > 0 && start < bytes.length) await yieldOncePerFrame();
    return start < bytes.length ? bytes.subarray(start, start + CHUNK_BYTES) : undefined;
  };
  return { size: bytes.length, next, close: async () => {} };
}

/**
 * Does not wait: cancelling one branch of a teed stream, such as a cloned response's, settles only once the other ends.
 * A stream that has failed rejects, but its error has already been reported.
 */
const cancel = (stream: { cancel(): Promise<void> } | null): void => void stream?.cancel().catch(() => {});

function chunksOfStream(stream: ReadableStream<Uint8Array>, size: number | null = null): Chunks {
  const reader = stream.getReader();
  return { size, next: async () => (await reader.read()).value, close: async () => cancel(reader) };
}

function chunksOfBlob(blob: Blob): Chunks {
  let rest = chunksOfStream(blob.stream());
  const seek = (position: number) => {
    rest.close();
    rest = chunksOfStream(blob.slice(position).stream());
  };
  return { size: blob.size, next: () => rest.next(), close: () => rest.close(), seek };
}

/** Frees the buffer of some bytes now, where the engine can. Left to the collector, tens of megabytes pile up. */
export function freeBytes(bytes: Uint8Array | undefined): void {
  (bytes?.buffer as { transfer?(length: number): unknown } | undefined)?.transfer?.(0);
}

function freeingEachChunk(chunks: Chunks): Chunks {
  let last: Uint8Array | undefined;
  const next = async () => {
    freeBytes(last);
    last = await chunks.next();
    return last;
  };
  return { ...chunks, next };
}

async function chunksOf(caller: string, source: Source, signal: AbortSignal | null): Promise<Chunks> {
  const location = locationOf(source);
  if (location !== null) {
    const path = disk?.pathOf(location) ?? null;
    return disk && path !== null ? disk.openChunks(path) : chunksOf(caller, await fetch(location, { signal }), signal);
  }
  if (ArrayBuffer.isView(source))
    return chunksOfBytes(new Uint8Array(source.buffer, source.byteOffset, source.byteLength));
  const given = Object(source);
  if ('byteLength' in given) return chunksOfBytes(new Uint8Array(given));
  if ('stream' in given && 'slice' in given) return chunksOfBlob(given);
  if ('stream' in given) return chunksOfStream(given.stream(), given.size);
  if ('getReader' in given) return chunksOfStream(given);
  if (!('body' in given)) {
    const hint = 'then' in given ? '; await it first' : '';
    refuse(caller, `${describe(source)} is not bytes, a Blob, a Response, a stream, a URL or a path${hint}`);
  }
  if (!given.ok) {
    cancel(given.body);
    throw new Error(`the server answered ${given.status} ${given.statusText}`.trim());
  }
  // Content-Length counts compressed bytes, and a page may not be told whether they are, so it is no guide to the size.
  const chunks = given.body ? chunksOfStream(given.body) : chunksOfBytes(new Uint8Array(0));
  // A download's chunks are ours alone, even if it was cloned. Those of a Response made by hand may be its maker's.
  return ['basic', 'cors'].includes(given.type) ? freeingEachChunk(chunks) : chunks;
}

export function concatenate(parts: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const joined = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

/** Who is reading what. Errors name both. */
export interface Reading {
  caller: string;
  signal: AbortSignal | null;
  /** The name of a file that is part of another, such as a shard. */
  part?: string;
}

export function fail({ caller, part }: Reading, problem: string, code: ErrorCode = 'INVALID_FILE'): never {
  throw new TensorweftError(code, `${caller}: ${part === undefined ? '' : `in ${describe(part)}, `}${problem}`);
}

/** Hands out a file's bytes in pieces of any size, so that it is never all in memory at once. */
export class ByteReader {
  #chunk: Uint8Array = new Uint8Array(0);
  #position = 0;

  constructor(
    readonly reading: Reading,
    private readonly chunks: Chunks,
  ) {}

  /** How many bytes have been read. */
  get position(): number {
    return this.#position;
  }

  /** How many bytes are left, if that is known. */
  get remaining(): number | null {
    return this.chunks.size === null ? null : this.chunks.size - this.#position;
  }

  /** Passes on the next `length` bytes as they arrive, and gives how many there were. */
  async stream(length: number, take: (piece: Uint8Array, offset: number) => void): Promise<number> {
    let done = 0;
    while (done < length) {
      const chunk = this.#chunk.length > 0 ? this.#chunk : await this.chunks.next();
      this.reading.signal?.throwIfAborted();
      if (!chunk) {
        // The last chunk may have been freed, and then even an empty view of it cannot be copied.
        this.#chunk = new Uint8Array(0);
        break;
      }
      const piece = chunk.subarray(0, length - done);
      this.#chunk = chunk.subarray(piece.length);
      this.#position += piece.length;
      take(piece, done);
      done += piece.length;
    }
    return done;
  }

  /** Passes over the next `length` bytes, and gives how many there were. */
  async skip(length: number): Promise<number> {
    if (!this.chunks.seek || length <= this.#chunk.length) return this.stream(length, () => {});
    const skipped = Math.min(length, this.remaining ?? length);
    this.#chunk = new Uint8Array(0);
    this.#position += skipped;
    this.chunks.seek(this.#position);
    return skipped;
  }

  /** The next `length` bytes, or fewer at the end. Memory is taken only as they arrive, whatever a header claims. */
  async read(length: number): Promise<Uint8Array> {
    const { remaining } = this;
    if (remaining !== null && remaining > CHUNK_BYTES && length >= remaining) {
      // All the rest of a large file, which joining would hold twice.
      const whole = new Uint8Array(remaining);
      return whole.subarray(0, await this.stream(remaining, (piece, offset) => whole.set(piece, offset)));
    }
    const parts: Uint8Array[] = [];
    await this.stream(length, (piece) => parts.push(new Uint8Array(piece)));
    return parts.length === 1 ? (parts[0] as Uint8Array) : concatenate(parts);
  }

  /** The same, but they are left to be read again. */
  async peek(length: number): Promise<Uint8Array> {
    const bytes = await this.read(length);
    this.unread(bytes);
    return bytes;
  }

  /** Puts back the bytes that were read last. */
  unread(bytes: Uint8Array): void {
    this.#chunk = concatenate([bytes, this.#chunk]);
    this.#position -= bytes.length;
  }
}

/** Opens a file for as long as `use` takes. An abort rejects with its reason, even while a read is stalled. */
export async function withReader<T>(
  reading: Reading,
  source: Source,
  use: (reader: ByteReader) => Promise<T>,
): Promise<T> {
  const { caller, signal } = reading;
  const explain = (cause: Error): never => {
    signal?.throwIfAborted();
    if (cause instanceof TensorweftError) throw cause;
    const name = locationOf(source)?.replace(/^data:.*/s, 'the data URL') ?? reading.part ?? 'the file';
    throw new TensorweftError('LOAD_FAILED', `${caller}: could not read ${name}: ${cause?.message}`, { cause });
  };
  signal?.throwIfAborted();
  const { size, next, seek, close } = await chunksOf(caller, source, signal).catch(explain);
  // A failure to close must not hide the result, or an earlier error.
  const release = () => close().catch(() => {});
  signal?.addEventListener('abort', release);
  try {
    signal?.throwIfAborted();
    return await use(new ByteReader(reading, { size, next: () => next().catch(explain), seek, close }));
  } finally {
    signal?.removeEventListener('abort', release);
    await release();
  }
}
