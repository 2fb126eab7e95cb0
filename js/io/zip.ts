// Zip archives, which hold the arrays of a .npz file and the storages of a PyTorch one.
import { inflateSync, ZipPassThrough } from 'fflate';
import { describe } from '../errors.js';
import { checkTotal, MAX_BYTES } from './elements.js';
import { type ByteReader, fail, type Reading } from './source.js';

// The signature of each kind of record, and the offsets of its fields.
const END = { signature: 0x06054b50, count: 10, directory: 16, length: 22 };
const LOCATOR_64 = { signature: 0x07064b50, end: 8, length: 20 };
const END_64 = { signature: 0x06064b50, count: 32, directory: 48 };
const LISTING = {
  signature: 0x02014b50,
  flags: 8,
  method: 10,
  checksum: 16,
  packedSize: 20,
  size: 24,
  nameLength: 28,
  extraLength: 30,
  commentLength: 32,
  header: 42,
  name: 46,
};
const HEADER = { signature: 0x04034b50, nameLength: 26, extraLength: 28, name: 30 };

const MAX_COMMENT_BYTES = 0xffff;
const IN_ZIP64 = 0xffffffff;
const ZIP64_FIELD = 1;
const NAME_IS_UTF8 = 1 << 11;
const [STORED, DEFLATED] = [0, 8];

/** One file in an archive. */
export interface ZipEntry {
  name: string;
  /** Its size once it is inflated. */
  size: number;
  checksum: number;
  isDeflated: boolean;
  /** Its bytes as they are in the archive. */
  packed: Uint8Array;
}

function checksumOf(bytes: Uint8Array): number {
  const stream = new ZipPassThrough('');
  stream.ondata = () => {};
  stream.push(bytes, true);
  return stream.crc >>> 0;
}

/** Reads the central directory. fflate does not: it would copy each file, and it verifies nothing. */
class Directory {
  private readonly view: DataView;

  constructor(
    private readonly reading: Reading,
    private readonly archive: Uint8Array,
  ) {
    this.view = new DataView(archive.buffer, archive.byteOffset, archive.length);
  }

  entries(): ZipEntry[] {
    const entries: ZipEntry[] = [];
    let [count, at] = this.locate();
    for (; count > 0; count--) {
      entries.push(this.entryAt(at));
      const lengths = [LISTING.nameLength, LISTING.extraLength, LISTING.commentLength];
      at += lengths.reduce((total, field) => total + this.number(at + field, 2), LISTING.name);
    }
    // A damaged count must not hide the last files.
    if (this.number(at, 4) === LISTING.signature) this.failAsDamaged();
    return entries;
  }

  private failAsDamaged(): never {
    return fail(this.reading, "the zip archive's directory is damaged; download or save it again");
  }

  private bytes(at: number, length: number): Uint8Array {
    return at >= 0 && at + length <= this.archive.length
      ? this.archive.subarray(at, at + length)
      : this.failAsDamaged();
  }

  private number(at: number, length: 2 | 4 | 8): number {
    this.bytes(at, length);
    if (length === 8) return Number(this.view.getBigUint64(at, true));
    return length === 4 ? this.view.getUint32(at, true) : this.view.getUint16(at, true);
  }

  /** The number of files, and where their listings start. */
  private locate(): [count: number, at: number] {
    let end = this.archive.length - END.length;
    const first = Math.max(0, end - MAX_COMMENT_BYTES);
    while (end >= first && this.number(end, 4) !== END.signature) end--;
    if (end < first) fail(this.reading, 'the zip archive is cut short or damaged; download or save it again');
    const locator = end - LOCATOR_64.length;
    if (locator < 0 || this.number(locator, 4) !== LOCATOR_64.signature)
      return [this.number(end + END.count, 2), this.number(end + END.directory, 4)];
    const end64 = this.number(locator + LOCATOR_64.end, 8);
    if (this.number(end64, 4) !== END_64.signature) this.failAsDamaged();
    return [this.number(end64 + END_64.count, 8), this.number(end64 + END_64.directory, 8)];
  }

  /** A listing's size, packed size and header offset. Those that need 64 bits are in an extra field, in that order. */
  private extentAt(at: number): [size: number, packedSize: number, header: number] {
    const values = [LISTING.size, LISTING.packedSize, LISTING.header].map((field) => this.number(at + field, 4));
    let field = at + LISTING.name + this.number(at + LISTING.nameLength, 2);
    for (
      const end = field + this.number(at + LISTING.extraLength, 2);
      field < end;
      field += 4 + this.number(field + 2, 2)
    ) {
      if (this.number(field, 2) !== ZIP64_FIELD) continue;
      const wide = [...values.keys()].filter((index) => values[index] === IN_ZIP64);
      for (const [place, index] of wide.entries()) values[index] = this.number(field + 4 + 8 * place, 8);
    }
    return values as [number, number, number];
  }

  private entryAt(at: number): ZipEntry {
    if (this.number(at, 4) !== LISTING.signature) this.failAsDamaged();
    const [size, packedSize, header] = this.extentAt(at);
    const spelling = this.bytes(at + LISTING.name, this.number(at + LISTING.nameLength, 2));
    // Each name is stored twice. A damaged one must not make a file pass for one to skip.
    const repeated = this.bytes(header + HEADER.name, this.number(header + HEADER.nameLength, 2));
    if (this.number(header, 4) !== HEADER.signature || String(spelling) !== String(repeated)) this.failAsDamaged();

    const isUtf8 = this.number(at + LISTING.flags, 2) & NAME_IS_UTF8;
    const name = isUtf8
      ? new TextDecoder().decode(spelling)
      : Array.from(spelling, (byte) => String.fromCharCode(byte)).join('');
    const method = this.number(at + LISTING.method, 2);
    if (method !== STORED && method !== DEFLATED)
      fail(
        this.reading,
        `${describe(name)} is compressed by a method other than deflate; download or save the file again`,
      );
    const start = header + HEADER.name + repeated.length + this.number(header + HEADER.extraLength, 2);
    const checksum = this.number(at + LISTING.checksum, 4);
    return { name, size, checksum, isDeflated: method === DEFLATED, packed: this.bytes(start, packedSize) };
  }
}

/** Reads a whole archive, and lists its files. Nothing is inflated, so that their sizes can be checked first. */
export async function readZip(reader: ByteReader): Promise<ZipEntry[]> {
  checkTotal(reader.reading, reader.remaining ?? 0);
  return new Directory(reader.reading, await reader.read(MAX_BYTES)).entries();
}

/** A file's bytes. Those of a stored one are a view of the archive. */
export function unpack(
  reading: Reading,
  { name, size, checksum, isDeflated, packed }: ZipEntry,
  verifies = true,
): Uint8Array {
  let bytes = packed;
  try {
    if (isDeflated) bytes = inflateSync(packed, { out: new Uint8Array(size) });
  } catch (cause) {
    fail(reading, `the zip archive is cut short or damaged (${(cause as Error).message}); download or save it again`);
  }
  if (verifies && checksum !== checksumOf(bytes))
    fail(reading, `${describe(name)} fails its checksum; download or save the file again`);
  return bytes;
}

/** macOS adds a metadata file for each real one: `__MACOSX/._x.npy` from the Finder, or `._x.npy` from a foreign disk. */
export function withoutAppleDoubles(entries: ZipEntry[]): ZipEntry[] {
  const names = new Set(entries.map(({ name }) => name));
  const isDouble = (name: string) =>
    name.startsWith('__MACOSX/') || (/(^|\/)\._[^/]*$/.test(name) && names.has(name.replace(/\._([^/]*)$/, '$1')));
  return entries.filter(({ name }) => !isDouble(name));
}
