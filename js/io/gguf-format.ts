// GGUF's header: a signature, a version, typed metadata, and each tensor's name, shape, type and offset. The tensors'
// bytes follow, from the next multiple of the alignment. Everything is little-endian.
import { describe } from '../errors.js';
import { isCount } from '../nn/options.js';
import { failAsTruncated } from './elements.js';
import { beginningOf, failAsLookalike } from './lookalikes.js';
import { type ByteReader, concatenate, fail, type Reading } from './source.js';

/** A value of a GGUF file's metadata. An integer is a bigint only if it is beyond ±2⁵³. */
export type GgufValue = number | bigint | boolean | string | GgufValue[];

export interface GgufEntry {
  key: string;
  /** The key, as errors quote it. */
  name: string;
  /** Outermost dimension first, as in PyTorch. The file lists them the other way round. */
  shape: number[];
  /** ggml's number for the type. */
  type: number;
  /** Where the bytes begin, counted from the start of the file. */
  begin: number;
}

const MAX_HEADER_BYTES = 100_000_000;
/** Each value costs a JavaScript array far more than the one byte that it may take in the file. */
const MAX_VALUES = 2 ** 23;
const MAX_NESTING = 8;
const DEFAULT_ALIGNMENT = 32;
const READ_AHEAD_BYTES = 1 << 16;

const STRING_TYPE = 8;
const ARRAY_TYPE = 9;
const UINT64_TYPE = 10;

const narrowed = (value: bigint): number | bigint => (Number.isSafeInteger(Number(value)) ? Number(value) : value);

type ScalarType = [bytes: number, get: (view: DataView, at: number) => GgufValue];
const UINT32: ScalarType = [4, (view, at) => view.getUint32(at, true)];
const UINT64: ScalarType = [8, (view, at) => narrowed(view.getBigUint64(at, true))];
const SCALAR_TYPES: Record<number, ScalarType> = {
  0: [1, (view, at) => view.getUint8(at)],
  1: [1, (view, at) => view.getInt8(at)],
  2: [2, (view, at) => view.getUint16(at, true)],
  3: [2, (view, at) => view.getInt16(at, true)],
  4: UINT32,
  5: [4, (view, at) => view.getInt32(at, true)],
  6: [4, (view, at) => view.getFloat32(at, true)],
  7: [1, (view, at) => view.getUint8(at) !== 0],
  [UINT64_TYPE]: UINT64,
  11: [8, (view, at) => narrowed(view.getBigInt64(at, true))],
  12: [8, (view, at) => view.getFloat64(at, true)],
};

export const failAsDamaged = (reading: Reading, problem: string): never =>
  fail(reading, `${problem}; download or convert the file again`);

/** Reads ahead in large pieces, because a vocabulary is hundreds of thousands of short strings. */
class HeaderParser {
  #bytes: Uint8Array = new Uint8Array(0);
  #view = new DataView(this.#bytes.buffer);
  #next = 0;
  #values = 0;
  /** A token may begin with a byte order mark, which is then part of it. */
  readonly #decoder = new TextDecoder('utf-8', { ignoreBOM: true });

  constructor(private readonly reader: ByteReader) {}

  /** Gives back what was read ahead. */
  finish(): void {
    this.reader.unread(this.#bytes.subarray(this.#next));
  }

  /** The number that a scalar of an integer type is, perhaps rounded. */
  async integer([bytes, get]: ScalarType): Promise<number> {
    if (!this.#has(bytes)) await this.#fetch(bytes);
    return Number(get(this.#view, this.#consume(bytes)));
  }

  /** The length of a list whose items each take at least `itemBytes`. */
  async length(itemBytes: number, type = UINT64): Promise<number> {
    const length = await this.integer(type);
    this.#checkRoom(length * itemBytes);
    this.#values += length;
    if (this.#values > MAX_VALUES) this.#failAsTooLarge(`${MAX_VALUES} values`);
    return length;
  }

  async string(): Promise<string> {
    const length = await this.integer(UINT64);
    if (!this.#has(length)) await this.#fetch(length);
    return this.#decoder.decode(this.#bytes.subarray(this.#consume(length), this.#next));
  }

  /** `count` values of one type. */
  async values(type: number, count: number, depth = 0): Promise<GgufValue[]> {
    const scalar = SCALAR_TYPES[type];
    if (scalar) {
      const [bytes, get] = scalar;
      if (!this.#has(count * bytes)) await this.#fetch(count * bytes);
      return Array.from({ length: count }, () => get(this.#view, this.#consume(bytes)));
    }
    if (type !== STRING_TYPE && type !== ARRAY_TYPE)
      failAsDamaged(this.reader.reading, `the metadata has no type ${type}`);
    if (type === ARRAY_TYPE && depth === MAX_NESTING) this.#failAsTooLarge(`${MAX_NESTING} levels of arrays`);
    const values: GgufValue[] = [];
    while (values.length < count) {
      values.push(
        await (type === STRING_TYPE
          ? this.string()
          : this.values(await this.integer(UINT32), await this.length(1), depth + 1)),
      );
    }
    return values;
  }

  #has(length: number): boolean {
    return this.#next + length <= this.#bytes.length;
  }

  /** Gives the position of the next `length` bytes, and moves past them. */
  #consume(length: number): number {
    this.#next += length;
    return this.#next - length;
  }

  /** Refuses a claim that the header has `length` more bytes, if it cannot be so. */
  #checkRoom(length: number): void {
    const { reading, position, remaining } = this.reader;
    const unread = length - (this.#bytes.length - this.#next);
    if (unread > (remaining ?? unread)) failAsTruncated(reading, 'its header');
    if (position + unread > MAX_HEADER_BYTES) this.#failAsTooLarge(`${MAX_HEADER_BYTES} bytes`);
  }

  async #fetch(length: number): Promise<void> {
    this.#checkRoom(length);
    const more = await this.reader.read(Math.max(length, READ_AHEAD_BYTES));
    this.#bytes = concatenate([this.#bytes.subarray(this.#next), more]);
    this.#view = new DataView(this.#bytes.buffer);
    this.#next = 0;
    if (!this.#has(length)) failAsTruncated(this.reader.reading, 'its header');
  }

  #failAsTooLarge(limit: string): never {
    const problem = `the header claims more than ${limit}, which is the limit; download the file again`;
    return fail(this.reader.reading, problem, 'LIMIT_EXCEEDED');
  }
}

function checkVersion(reading: Reading, version: number): void {
  if (version === 2 || version === 3) return;
  const found = version > 0 && version % 2 ** 24 === 0 ? 'big-endian' : `version ${version} of`;
  const problem = `this is ${found} GGUF, but only little-endian versions 2 and 3 can be read; convert the model again`;
  fail(reading, problem, 'UNSUPPORTED');
}

async function readEntry(parser: HeaderParser): Promise<GgufEntry> {
  const key = await parser.string();
  const sizes = await parser.values(UINT64_TYPE, await parser.length(8, UINT32));
  const [type, begin] = [await parser.integer(UINT32), await parser.integer(UINT64)];
  return { key, name: `'${key.slice(0, 200)}'`, shape: sizes.map(Number).reverse(), type, begin };
}

export async function readGgufHeader(
  reader: ByteReader,
): Promise<{ entries: GgufEntry[]; metadata: Record<string, GgufValue> }> {
  const { reading } = reader;
  const beginning = await beginningOf(reader);
  if (!beginning.startsWith('GGUF')) {
    const problem = /^(lmgg|fmgg|tjgg)/.test(beginning)
      ? 'this is a GGML file, the format before GGUF; convert the model again'
      : `this is not GGUF: it starts with ${JSON.stringify(beginning.slice(0, 24))}`;
    failAsLookalike(reader, beginning, problem);
  }
  await reader.skip(4);
  const parser = new HeaderParser(reader);
  checkVersion(reading, await parser.integer(UINT32));
  const [tensorCount, keyCount] = [await parser.length(24), await parser.length(13)];

  const metadata: Record<string, GgufValue> = Object.create(null);
  for (let i = 0; i < keyCount; i++) {
    const key = await parser.string();
    if (key in metadata) failAsDamaged(reading, `the metadata has ${describe(key)} twice`);
    [metadata[key]] = (await parser.values(await parser.integer(UINT32), 1)) as [GgufValue];
  }
  const entries = new Map<string, GgufEntry>();
  for (let i = 0; i < tensorCount; i++) {
    const entry = await readEntry(parser);
    if (entries.has(entry.key)) failAsDamaged(reading, `two tensors are named ${entry.name}`);
    entries.set(entry.key, entry);
  }
  parser.finish();

  const alignment = metadata['general.alignment'] ?? DEFAULT_ALIGNMENT;
  if (!isCount(alignment) || !Number.isInteger(Math.log2(alignment)))
    return failAsDamaged(reading, `the alignment is ${describe(alignment)}, which is not a power of two`);
  const dataStart = alignment * Math.ceil(reader.position / alignment);
  for (const entry of entries.values()) {
    if (entry.begin % alignment !== 0) failAsDamaged(reading, `the bytes of ${entry.name} are not aligned`);
    entry.begin += dataStart;
  }
  return { entries: [...entries.values()], metadata };
}
