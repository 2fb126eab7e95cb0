// Decodes messages by a table of their fields, from bytes or as they stream in.
import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';
import { TensorweftError } from '../../index.js';
import { fail, malformed } from '../errors.js';

/** Protocol Buffers' own limit. Larger models keep their weights in external files. */
const MAX_BYTES = 2 ** 31 - 1;
/** A subgraph is three messages deep in its parent, so this allows 32 levels of control flow. */
const MAX_DEPTH = 104;
/** It bounds the time and memory of decoding. Tensors' elements, when packed, do not count. */
const MAX_FIELDS = 2_000_000;

/** `bytes` also takes numbers, and leaves them encoded. */
type Kind = 'int' | 'float' | 'string' | 'bytes' | (() => Schema);

/** A field's name and kind; whether it repeats; and whether it is too large to hold whole before decoding. */
type Field = readonly [name: string, kind: Kind, form?: 'repeated' | 'streamed'];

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
    if (form === 'repeated') message[name] = [];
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

export class Decoder {
  #fields = 0;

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
      const payload = wire === WireType.LengthDelimited ? reader.bytes() : reader.skip(wire, number);
      this.#accept(message, schema[number], wire, payload, depth);
    }
    return message;
  }

  #accept(message: Message, field: Field | undefined, wire: WireType, payload: Uint8Array, depth: number): void {
    this.#count();
    if (wire === WireType.StartGroup || wire === WireType.EndGroup) damaged('it has a group');
    if (!field) return;
    const [name, kind] = field;
    const own = kind === 'int' ? WireType.Varint : kind === 'float' ? WireType.Bit32 : WireType.LengthDelimited;
    if (kind !== 'bytes' && wire !== own && wire !== WireType.LengthDelimited) damaged(`${name} has the wrong type`);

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
