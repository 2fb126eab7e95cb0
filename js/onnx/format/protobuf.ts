// Decodes messages by a table of their fields, from bytes or as they stream in.
import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';
import { TensorweftError } from '../../index.js';
import { fail, malformed } from '../errors.js';

/** Protocol Buffers' own limit. Larger models keep their weights in external files. */
const MAX_BYTES = 2 ** 31 - 1;
/** A subgraph is three messages deep in its parent, so this allows 32 levels of control flow. */
const MAX_DEPTH = 104;
/** It bounds the time and memory of decoding. Tensors' packed elements and the items of lists do not count. */
const MAX_FIELDS = 2_000_000;
/** A tree ensemble has about a dozen items for each node. */
export const MAX_LIST_ITEMS = 50_000_000;

/** `bytes` also takes numbers, and leaves them encoded. */
type Kind = 'int' | 'float' | 'string' | 'bytes' | (() => Schema);

/**
 * A field's name, kind and form. A list is a repeated number or string that may have millions of items. A streamed
 * message is too large to hold whole before decoding.
 */
type Field = readonly [name: string, kind: Kind, form?: 'repeated' | 'list' | 'streamed'];

/** A message's fields, by number. The others are skipped. */
export type Schema = Record<number, Field>;

type Message = Record<string, unknown>;

/** Bytes in order. `read` gives fewer than `length` only at the end, and they are valid until the next read. */
export interface ByteStream {
  readonly position: number;
  read(length: number): Promise<Uint8Array>;
  /** Reports that the stream is at least `end` bytes long. */
  expect(end: number): void;
}

const text = new TextDecoder();

function emptyMessage(schema: Schema): Message {
  const message: Message = {};
  for (const number in schema) {
    const [name, , form] = schema[number] as Field;
    if (form === 'repeated' || form === 'list') message[name] = [];
  }
  return message;
}

function store(message: Message, [name, , form]: Field, value: unknown): void {
  if (form === 'repeated') (message[name] as unknown[]).push(value);
  else message[name] = value;
}

/** Runs a decoding step, and reports any error from the protobuf library as a damaged file. */
export function decoding<T>(step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw error instanceof TensorweftError ? error : damaged((error as Error).message);
  }
}

const damaged = (detail: string): never => malformed(`this is not an ONNX model, or it is damaged (${detail})`);

/** The wire type of one value of a kind. Numbers may also be packed, as one length-delimited run. */
const wireOf = (kind: Kind): WireType =>
  kind === 'int' ? WireType.Varint : kind === 'float' ? WireType.Bit32 : WireType.LengthDelimited;

/** Most integers take a byte or two, and so need no BigInt. */
function readInteger(reader: BinaryReader, bytes: Uint8Array): number {
  const [low = 0x80, high = 0x80] = [bytes[reader.pos], bytes[reader.pos + 1]];
  return low < 0x80 || high < 0x80 ? reader.uint32() : Number(reader.int64());
}

export class Decoder {
  #fields = 0;
  #listItems = 0;
  readonly #lastStrings = new Map<number, string>();

  /** `consume` sees each member of the field named `consumed` as soon as it is whole. Its bytes last only that long. */
  constructor(
    private readonly consumed: string,
    private readonly consume: (member: unknown) => void,
  ) {}

  /** The message that takes up the stream until position `end`, or all of it. */
  async stream(source: ByteStream, schema: Schema, end?: number): Promise<Message> {
    const message = emptyMessage(schema);
    const exactly = async (length: number): Promise<Uint8Array> => {
      const bytes = await source.read(length);
      return bytes.length === length ? bytes : malformed('the file ends early; download it again');
    };
    const varint = async (start: Uint8Array): Promise<Uint8Array> => {
      const bytes = [...start];
      while (bytes.length < 10 && (bytes.at(-1) ?? 0x80) >= 0x80) bytes.push(...(await exactly(1)));
      return Uint8Array.from(bytes);
    };
    const NOTHING = new Uint8Array(0);

    while (source.position < (end ?? Infinity)) {
      const first = await (end === undefined ? source.read(1) : exactly(1));
      if (first.length === 0) break;
      const tag = await varint(first);
      const [number, wire] = decoding(() => new BinaryReader(tag).tag());
      const field = schema[number];
      let payload = await (wire === WireType.Bit32
        ? exactly(4)
        : wire === WireType.Bit64
          ? exactly(8)
          : varint(NOTHING));
      if (wire === WireType.LengthDelimited) {
        const length = Number(decoding(() => new BinaryReader(payload).uint64()));
        if (source.position + length > (end ?? Infinity)) damaged('a field overruns its message');
        if (source.position + length > MAX_BYTES)
          fail('LIMIT_EXCEEDED', 'a model can have 2 GiB, besides external data');
        if (field?.[2] === 'streamed' && typeof field[1] === 'function') {
          this.#count();
          source.expect(source.position + length);
          store(message, field, await this.stream(source, field[1](), source.position + length));
          continue;
        }
        payload = await exactly(length);
      }
      const isConsumed = field?.[0] === this.consumed;
      decoding(() => this.#accept(message, field, wire, isConsumed ? payload : new Uint8Array(payload), 2));
      if (isConsumed) this.consume((message[this.consumed] as unknown[]).at(-1));
    }
    return source.position > (end ?? Infinity) ? damaged('a field overruns its message') : message;
  }

  #count(): void {
    if (++this.#fields > MAX_FIELDS) fail('LIMIT_EXCEEDED', `a model can have at most ${MAX_FIELDS} fields`);
  }

  #decode(bytes: Uint8Array, schema: Schema, depth: number): Message {
    if (depth > MAX_DEPTH) fail('LIMIT_EXCEEDED', 'graphs and types can nest at most 32 deep');
    const message = emptyMessage(schema);
    for (const reader = new BinaryReader(bytes); reader.pos < reader.len; ) {
      const [number, wire] = reader.tag();
      const field = schema[number];
      if (field?.[2] === 'list') {
        this.#readItems(message[field[0]] as unknown[], field, wire, reader, bytes);
        continue;
      }
      const payload = wire === WireType.LengthDelimited ? reader.bytes() : reader.skip(wire, number);
      this.#accept(message, field, wire, payload, depth);
    }
    return message;
  }

  /** Reads one item of a list, or a packed run of them, from the reader of `bytes`. */
  #readItems(list: unknown[], field: Field, wire: WireType, reader: BinaryReader, bytes: Uint8Array): void {
    const [name, kind] = field;
    if (++this.#listItems > MAX_LIST_ITEMS) {
      fail('LIMIT_EXCEEDED', `a model's attributes can have at most ${MAX_LIST_ITEMS} items`);
    }
    if (wire === wireOf(kind)) {
      if (kind !== 'string') list.push(kind === 'int' ? readInteger(reader, bytes) : reader.float());
      else list.push(this.#recurring(reader.bytes()));
      return;
    }
    if (wire !== WireType.LengthDelimited) damaged(`${name} has the wrong type`);
    const run = reader.bytes();
    for (const packed = new BinaryReader(run); packed.pos < packed.len; ) {
      this.#readItems(list, field, wireOf(kind), packed, run);
    }
  }

  /** A list's string. A tree's few modes recur millions of times, so the last string of each length is reused. */
  #recurring(bytes: Uint8Array): string {
    const last = this.#lastStrings.get(bytes.length);
    if (last && bytes.every((byte, index) => byte < 0x80 && byte === last.charCodeAt(index))) return last;
    const decoded = text.decode(bytes);
    this.#lastStrings.set(bytes.length, decoded);
    return decoded;
  }

  #accept(message: Message, field: Field | undefined, wire: WireType, payload: Uint8Array, depth: number): void {
    this.#count();
    if (wire === WireType.StartGroup || wire === WireType.EndGroup) damaged('it has a group');
    if (!field) return;
    const [name, kind] = field;
    if (kind !== 'bytes' && wire !== wireOf(kind) && wire !== WireType.LengthDelimited)
      damaged(`${name} has the wrong type`);

    if (kind === 'bytes') store(message, field, payload);
    else if (kind === 'string') store(message, field, text.decode(payload));
    else if (typeof kind === 'function') store(message, field, this.#decode(payload, kind(), depth + 1));
    else {
      for (const reader = new BinaryReader(payload); reader.pos < reader.len; ) {
        if (reader.pos > 0) this.#count();
        store(message, field, kind === 'int' ? Number(reader.int64()) : reader.float());
      }
    }
  }
}
