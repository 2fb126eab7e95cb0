import { openFile } from '#platform';
import { describe } from '../errors.js';
import { TensorweftError } from '../index.js';

/** A file: its bytes, a Blob, a Response, its URL or, in Node.js, its path. */
export type Source = ArrayBuffer | ArrayBufferView | Blob | Response | URL | string;

/** Hands out a stream's bytes in pieces of any size, so that a whole file is never in memory at once. */
export class ByteReader {
  #chunk: Uint8Array;
  readonly #stream: ReadableStreamDefaultReader<Uint8Array> | undefined;

  constructor(source: Uint8Array | ReadableStream<Uint8Array>) {
    [this.#chunk, this.#stream] = 'getReader' in source ? [new Uint8Array(0), source.getReader()] : [source, undefined];
  }

  /** The next `length` bytes, or fewer at the end. Memory is taken only as they arrive, whatever a header claims. */
  async read(length: number): Promise<Uint8Array> {
    const parts: Uint8Array[] = [];
    let total = 0;
    for (;;) {
      const part = this.#chunk.subarray(0, length - total);
      this.#chunk = this.#chunk.subarray(part.length);
      if (part.length === length) return part;
      parts.push(part);
      total += part.length;
      const next = total < length ? (await this.#stream?.read())?.value : undefined;
      if (!next) break;
      this.#chunk = next;
    }
    const joined = new Uint8Array(total);
    let offset = 0;
    for (const part of parts) {
      joined.set(part, offset);
      offset += part.length;
    }
    return joined;
  }

  async close(): Promise<void> {
    // A stream that has failed rejects here too, but its error has already been reported.
    await this.#stream?.cancel().catch(() => {});
  }
}

export async function openSource(caller: string, source: Source): Promise<ByteReader> {
  if (ArrayBuffer.isView(source))
    return new ByteReader(new Uint8Array(source.buffer, source.byteOffset, source.byteLength));
  const opened =
    typeof source === 'string' || 'href' in Object(source) ? await openFile(String(source)) : Object(source);
  if ('byteLength' in opened) return new ByteReader(new Uint8Array(opened));
  if ('stream' in opened) return new ByteReader(opened.stream());
  if (opened.ok === false) throw new Error(`the server answered ${opened.status}`);
  if (opened.body) return new ByteReader(opened.body);
  throw new TensorweftError(
    'INVALID_ARGUMENT',
    `${caller}: ${describe(source)} is not bytes, a Blob, a Response, a URL or a path`,
  );
}
