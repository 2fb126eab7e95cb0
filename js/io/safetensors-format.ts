// The format: an 8-byte length, that many bytes of JSON that describe each tensor, and then the tensors' bytes.
import { describe, TensorweftError } from '../errors.js';
import { isCount } from '../nn/options.js';
import { isPlainObject } from '../runtime/lifetime.js';
import { checkShape, failAsTruncated, type Stored, storedBytes, type TensorInfo } from './elements.js';
import { beginningOf, failAsLookalike } from './lookalikes.js';
import { type ByteReader, fail, type Reading } from './source.js';

export const MAX_HEADER_BYTES = 100_000_000;
export const METADATA_KEY = '__metadata__';

const CODES: Partial<Record<Stored, string>> = {
  bool: 'BOOL',
  uint8: 'U8',
  int8: 'I8',
  uint16: 'U16',
  int16: 'I16',
  uint32: 'U32',
  int32: 'I32',
  uint64: 'U64',
  int64: 'I64',
  float16: 'F16',
  bfloat16: 'BF16',
  float32: 'F32',
  float64: 'F64',
  complex64: 'C64',
};
const TYPES = new Map<unknown, Stored>(Object.entries(CODES).map(([stored, code]) => [code, stored as Stored]));

/** Text by name, which a file can carry beside its tensors. */
export type Metadata = Record<string, string>;

export interface Entry {
  key: string;
  /** The key, as errors quote it. */
  name: string;
  /** The file's name for the dtype. */
  code: unknown;
  shape: number[];
  begin: number;
  end: number;
}

export const isMetadata = (value: unknown): value is Metadata =>
  isPlainObject(value) && Object.values(value).every((each) => typeof each === 'string');
export const inFileOrder = <Each extends Entry>(entries: Each[]): Each[] =>
  [...entries].sort((a, b) => a.begin - b.begin || a.end - b.end);

const areCounts = (values: unknown): values is number[] => Array.isArray(values) && values.every(isCount);
const failAsDamaged = (reading: Reading, problem: string): never =>
  fail(reading, `${problem}; download or save the file again`);

export function parseJsonObject(reading: Reading, bytes: Uint8Array, what: string): Record<string, unknown> {
  try {
    const value = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
    if (isPlainObject(value)) return value;
  } catch {}
  return failAsDamaged(reading, `${what} is not a JSON object`);
}

function parseEntry(reading: Reading, key: string, description: unknown): Entry {
  const name = `'${key.slice(0, 200)}'`;
  const { dtype: code, shape, data_offsets: offsets } = Object(description);
  if (!areCounts(shape) || !areCounts(offsets) || offsets.length !== 2)
    return failAsDamaged(reading, `${name} has no valid shape and offsets`);
  const [begin, end] = offsets as [number, number];
  return { key, name, code, shape, begin, end };
}

/** Refuses a tensor that cannot be loaded. One that is not asked for is not checked, and so may have any dtype. */
function checkEntry(reading: Reading, entry: Entry): Entry & TensorInfo {
  const { name, code, shape, begin, end } = entry;
  const stored =
    TYPES.get(code) ??
    fail(
      reading,
      `${name} has the unsupported dtype ${describe(code)}; convert it to float16 or float32 in Python`,
      'UNSUPPORTED',
    );
  checkShape(reading, entry);
  if (storedBytes({ ...entry, stored }) === end - begin) return { ...entry, stored };
  return failAsDamaged(
    reading,
    `${name} has ${end - begin} bytes, which is not a ${stored} tensor of shape [${shape.join(', ')}]`,
  );
}

/** Whether a file is JSON, as an index of shards is. No header's length has 8 bytes that are all text. */
export async function isJson(reader: ByteReader): Promise<boolean> {
  const beginning = await beginningOf(reader);
  return /^(\xef\xbb\xbf)?\s*\{/.test(beginning) && !beginning.slice(0, 8).includes('\0');
}

interface Header {
  /** All the tensors, in the header's order. Their bytes are known to cover the data exactly. */
  entries: Entry[];
  /** Those of them that are to be loaded. */
  chosen: (Entry & TensorInfo)[];
  metadata: Metadata;
}

export async function readHeader(reader: ByteReader, choose = (entries: Entry[]) => entries): Promise<Header> {
  const { reading } = reader;
  const beginning = await beginningOf(reader);
  if (!/^.{7}\0\s*\{/s.test(beginning)) {
    failAsLookalike(
      reader,
      beginning,
      `this is not safetensors, or it is cut short: it starts with ${JSON.stringify(beginning.slice(0, 24))}`,
    );
  }
  const prefix = await reader.read(8);
  const length = Number(new DataView(prefix.buffer).getBigUint64(0, true));
  if (length > MAX_HEADER_BYTES) {
    fail(
      reading,
      `the header claims ${length} bytes, but the limit is ${MAX_HEADER_BYTES}; download the file again, or save it in shards`,
      'LIMIT_EXCEEDED',
    );
  }
  const json = await reader.read(length);
  if (json.length < length) failAsTruncated(reading, 'its header');

  const header = parseJsonObject(reading, json, 'the header');
  const metadata = header[METADATA_KEY] ?? {};
  if (!isMetadata(metadata)) return failAsDamaged(reading, 'the metadata is not text by name');
  const entries = Object.entries(header)
    .filter(([key]) => key !== METADATA_KEY)
    .map(([key, description]) => parseEntry(reading, key, description));
  const chosen = choose(entries).map((entry) => checkEntry(reading, entry));
  const misplaced = inFileOrder(entries).find(
    ({ begin, end }, index, all) => begin !== (all[index - 1]?.end ?? 0) || end < begin,
  );
  return misplaced
    ? failAsDamaged(reading, `the bytes of ${misplaced.name} overlap others or follow a gap`)
    : { entries, chosen, metadata };
}

/** A tensor that is ready to be written. */
export interface Encoded {
  key: string;
  stored: Stored;
  shape: number[];
  bytes: Uint8Array;
}

/** A file, in parts. The widest elements come first, so that a reader that maps the file finds all of them aligned. */
export function encodeFile(tensors: Encoded[], metadata: Metadata | null): Uint8Array[] {
  const width = ({ stored }: Encoded) => storedBytes({ name: '', stored, shape: [] });
  const ordered = [...tensors].sort((a, b) => width(b) - width(a));
  let end = 0;
  const offsets = new Map<string, number[]>();
  for (const { key, bytes } of ordered) {
    offsets.set(key, [end, end + bytes.length]);
    end += bytes.length;
  }
  const entries = tensors.map(({ key, stored, shape }) => [
    key,
    { dtype: CODES[stored], shape, data_offsets: offsets.get(key) },
  ]);
  const json = new TextEncoder().encode(
    JSON.stringify(Object.fromEntries([...(metadata ? [[METADATA_KEY, metadata]] : []), ...entries])),
  );

  const length = 8 * Math.ceil(json.length / 8);
  if (length > MAX_HEADER_BYTES) {
    throw new TensorweftError(
      'LIMIT_EXCEEDED',
      `saveSafetensors: the header would have ${length} bytes, but the limit is ${MAX_HEADER_BYTES}; shorten the metadata`,
    );
  }
  const header = new Uint8Array(8 + length).fill(' '.charCodeAt(0));
  new DataView(header.buffer).setBigUint64(0, BigInt(length), true);
  header.set(json, 8);
  return [header, ...ordered.map(({ bytes }) => bytes)];
}
