// The files of one model, read in order, with their progress.
import type { Progress } from '../../io/loading.js';
import { type ByteReader, concatenate } from '../../io/source.js';
import type { ByteStream } from './protobuf.js';

const BYTES_BETWEEN_REPORTS = 1 << 18;

/** Counts bytes over all of a model's files. */
export class Meter {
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

  constructor(
    private readonly reader: ByteReader,
    private readonly meter: Meter,
  ) {}

  expect(end: number): void {
    this.meter.total = this.meter.loaded + (this.reader.remaining ?? end - this.position);
  }

  async read(length: number): Promise<Uint8Array> {
    // A length may be a lie, so memory is taken ahead of the bytes only if they are sure to come.
    if (length <= (this.reader.remaining ?? 0)) {
      const bytes = new Uint8Array(length);
      return bytes.subarray(0, await this.stream(length, (piece, offset) => bytes.set(piece, offset)));
    }
    const parts: Uint8Array[] = [];
    await this.stream(length, (piece) => parts.push(new Uint8Array(piece)));
    return concatenate(parts);
  }

  stream(length: number, take?: (piece: Uint8Array, offset: number) => void): Promise<number> {
    return this.reader.stream(length, (piece, offset) => {
      take?.(piece, offset);
      this.position += piece.length;
      this.meter.advance(piece.length);
    });
  }
}
