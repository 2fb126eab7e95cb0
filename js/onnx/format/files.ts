// The files of one model, read in order, with their progress.
import type { Progress } from '../../io/loading.js';
import { type ByteReader, freeBytes } from '../../io/source.js';
import type { ByteStream } from './protobuf.js';

const BYTES_BETWEEN_REPORTS = 1 << 18;
/**
 * Touching new memory costs more than copying into it, so the reads that fit share one buffer of this size. It is also
 * the size from which glibc always returns a freed block to the system.
 */
const SHARED_BYTES = 1 << 25;

/** Counts bytes over all of a model's files. */
export class ProgressMeter {
  loaded = 0;
  total = 0;
  #reported = 0;

  constructor(private readonly listener: ((progress: Progress) => void) | null) {}

  advance(bytes: number): void {
    this.loaded += bytes;
    if (this.loaded - this.#reported >= BYTES_BETWEEN_REPORTS) this.report();
  }

  report(): void {
    this.#reported = this.loaded;
    this.total = Math.max(this.total, this.loaded);
    this.listener?.({ loaded: this.loaded, total: this.total });
  }
}

export class FileStream implements ByteStream {
  position = 0;
  #shared: Uint8Array | undefined;
  /** The last read's own buffer, if it needed one. */
  #large: Uint8Array | undefined;

  constructor(
    private readonly reader: ByteReader,
    private readonly meter: ProgressMeter,
  ) {}

  expect(end: number): void {
    this.meter.total = this.meter.loaded + (this.reader.remaining ?? end - this.position);
  }

  async read(length: number): Promise<Uint8Array> {
    const { remaining } = this.reader;
    this.#shared ??= new Uint8Array(Math.min(SHARED_BYTES, remaining ?? Infinity));
    this.#replaceLarge(undefined);
    let bytes = this.#shared;
    const count = await this.stream(length, (piece, offset) => {
      const end = offset + piece.length;
      if (end > bytes.length) {
        // A damaged file can claim any length, so the buffer grows by doubling unless the file's size is known.
        const filled = bytes.subarray(0, offset);
        bytes = new Uint8Array(Math.min(length, Math.max(remaining ?? 0, 2 * end)));
        bytes.set(filled);
        this.#replaceLarge(bytes);
      }
      bytes.set(piece, offset);
    });
    return bytes.subarray(0, count);
  }

  stream(length: number, take?: (piece: Uint8Array, offset: number) => void): Promise<number> {
    return this.reader.stream(length, (piece, offset) => {
      take?.(piece, offset);
      this.position += piece.length;
      this.meter.advance(piece.length);
    });
  }

  #replaceLarge(bytes: Uint8Array | undefined): void {
    freeBytes(this.#large);
    this.#large = bytes;
  }
}
