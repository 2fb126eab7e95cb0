// Python's pickle format: a program for a stack machine. This one has no way to run code. What a file asks to call
// is only a name, which its `Builder` either knows or refuses.
import { describe } from '../errors.js';
import { fail, type Reading } from './source.js';

export const MAX_PICKLE_BYTES = 100_000_000;
const MAX_VALUES = 2 ** 23;
const MAX_INTEGER_BYTES = 256;

/** A class or a function of Python's, such as 'collections.OrderedDict'. */
export class Global {
  constructor(readonly name: string) {}
}

export interface Builder {
  /** Throws unless the name is allowed. */
  allow(name: string): void;
  call(name: string, args: unknown[]): unknown;
  /** The object that is stored outside the pickle under `id`. */
  persistent(id: unknown): unknown;
}

const STOP = 0x2e;
const UTF8 = new TextDecoder('utf-8', { ignoreBOM: true });

/**
 * Lists and tuples become arrays, dictionaries Maps, and bytes Uint8Arrays. An integer beyond ±2⁵³ is a bigint.
 */
export class Unpickler {
  private readonly view: DataView;
  private stack: unknown[] = [];
  /** The stacks that each MARK set aside. */
  private readonly marked: unknown[][] = [];
  private readonly memo = new Map<number, unknown>();
  private count = 0;
  /** After `load`, where the pickle ends. */
  position = 0;

  constructor(
    private readonly reading: Reading,
    private readonly source: Uint8Array,
    private readonly builder: Builder,
  ) {
    this.view = new DataView(source.buffer, source.byteOffset, source.length);
  }

  load(): unknown {
    for (let opcode = this.unsigned(1); opcode !== STOP; opcode = this.unsigned(1)) this.execute(opcode);
    return this.pop();
  }

  private execute(opcode: number): unknown {
    // biome-ignore format: a table, with each opcode's name in Python's pickletools.
    switch (opcode) {
      case 0x80: /* PROTO */ return this.take(1);
      case 0x95: /* FRAME */ return this.take(8);
      case 0x28: /* MARK */ return this.mark();
      case 0x30: /* POP */ return this.pop();
      case 0x31: /* POP_MARK */ return this.popToMark();

      case 0x4e: /* NONE */ return this.push(null);
      case 0x88: /* NEWTRUE */ return this.push(true);
      case 0x89: /* NEWFALSE */ return this.push(false);
      case 0x4b: /* BININT1 */ return this.push(this.unsigned(1));
      case 0x4d: /* BININT2 */ return this.push(this.unsigned(2));
      case 0x4a: /* BININT */ return this.push(this.unsigned(4) | 0);
      case 0x8a: /* LONG1 */ return this.push(this.integer(this.counted(1)));
      case 0x8b: /* LONG4 */ return this.push(this.integer(this.counted(4)));
      case 0x47: /* BINFLOAT */ return this.push(this.view.getFloat64(this.advance(8)));
      case 0x55: /* SHORT_BINSTRING */
      case 0x8c: /* SHORT_BINUNICODE */ return this.push(this.text(this.counted(1)));
      case 0x54: /* BINSTRING */
      case 0x58: /* BINUNICODE */ return this.push(this.text(this.counted(4)));
      case 0x43: /* SHORT_BINBYTES */ return this.push(this.counted(1).slice());
      case 0x42: /* BINBYTES */ return this.push(this.counted(4).slice());
      case 0x96: /* BYTEARRAY8 */ return this.push(this.counted(8).slice());

      case 0x29: /* EMPTY_TUPLE */
      case 0x5d: /* EMPTY_LIST */ return this.push([]);
      case 0x85: /* TUPLE1 */
      case 0x86: /* TUPLE2 */
      case 0x87: /* TUPLE3 */ return this.push(this.popSome(opcode - 0x84));
      case 0x74: /* TUPLE */ return this.push(this.popToMark());
      case 0x7d: /* EMPTY_DICT */ return this.push(new Map());
      case 0x8f: /* EMPTY_SET */ return this.push(new Set());
      case 0x91: /* FROZENSET */ return this.push(new Set(this.popToMark()));
      case 0x61: /* APPEND */ return this.append(this.popSome(1));
      case 0x65: /* APPENDS */
      case 0x90: /* ADDITEMS */ return this.append(this.popToMark());
      case 0x73: /* SETITEM */ return this.setItems(this.popSome(2));
      case 0x75: /* SETITEMS */ return this.setItems(this.popToMark());

      case 0x71: /* BINPUT */ return this.remember(this.unsigned(1));
      case 0x72: /* LONG_BINPUT */ return this.remember(this.unsigned(4));
      case 0x94: /* MEMOIZE */ return this.remember(this.memo.size);
      case 0x68: /* BINGET */ return this.recall(this.unsigned(1));
      case 0x6a: /* LONG_BINGET */ return this.recall(this.unsigned(4));

      case 0x63: /* GLOBAL */ return this.pushGlobal([this.line(), this.line()]);
      case 0x93: /* STACK_GLOBAL */ return this.pushGlobal(this.popSome(2));
      case 0x51: /* BINPERSID */ return this.push(this.builder.persistent(this.pop()));
      case 0x52: /* REDUCE */
      case 0x81: /* NEWOBJ */ return this.call(this.popSome(2));
      // The only attributes of an allowed object are the versions of a state dict's modules, which nothing here needs.
      case 0x62: /* BUILD */ return this.pop();
      default: return this.failAsDamaged(`has the opcode 0x${opcode.toString(16)}, which torch.save does not write`);
    }
  }

  private failAsDamaged(problem = 'is damaged'): never {
    return fail(this.reading, `the pickle ${problem}; download or save the file again`);
  }

  private failAsTooLarge(problem: string): never {
    return fail(this.reading, `the pickle ${problem}; save large lists of numbers as tensors`, 'LIMIT_EXCEEDED');
  }

  /** Moves past some bytes, and gives where they start. */
  private advance(length: number): number {
    const start = this.position;
    this.position += length;
    if (this.position > this.source.length) this.failAsDamaged('is cut short');
    if (this.position > MAX_PICKLE_BYTES) this.failAsTooLarge(`is over ${MAX_PICKLE_BYTES} bytes`);
    return start;
  }

  private take(length: number): Uint8Array {
    return this.source.subarray(this.advance(length), this.position);
  }

  private unsigned(length: number): number {
    const start = this.advance(length);
    let value = 0;
    for (let i = length - 1; i >= 0; i--) value = 256 * value + (this.source[start + i] as number);
    return value;
  }

  /** Bytes that follow their count. */
  private counted(countLength: number): Uint8Array {
    return this.take(this.unsigned(countLength));
  }

  private text(bytes: Uint8Array): string {
    return UTF8.decode(bytes);
  }

  private line(): string {
    const end = this.source.indexOf(0x0a, this.position);
    return end < 0 ? this.failAsDamaged('is cut short') : this.text(this.take(end + 1 - this.position)).slice(0, -1);
  }

  private integer(bytes: Uint8Array): number | bigint {
    if (bytes.length > MAX_INTEGER_BYTES) this.failAsTooLarge(`has an integer of over ${8 * MAX_INTEGER_BYTES} bits`);
    const value = BigInt.asIntN(
      8 * bytes.length,
      bytes.reduceRight((high, byte) => 256n * high + BigInt(byte), 0n),
    );
    return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }

  private countOne(): void {
    if (++this.count > MAX_VALUES) this.failAsTooLarge(`has over ${MAX_VALUES} values`);
  }

  private push(value: unknown): void {
    this.countOne();
    this.stack.push(value);
  }

  private popSome(count: number): unknown[] {
    return this.stack.length < count ? this.failAsDamaged() : this.stack.splice(-count);
  }

  private pop(): unknown {
    return this.popSome(1)[0];
  }

  private get top(): unknown {
    return this.stack.length > 0 ? this.stack.at(-1) : this.failAsDamaged();
  }

  private mark(): void {
    this.countOne();
    this.marked.push(this.stack);
    this.stack = [];
  }

  private popToMark(): unknown[] {
    const items = this.stack;
    this.stack = this.marked.pop() ?? this.failAsDamaged();
    return items;
  }

  private append(items: unknown[]): void {
    const { top } = this;
    if (Array.isArray(top)) for (const item of items) top.push(item);
    else if (top instanceof Set) for (const item of items) top.add(item);
    else this.failAsDamaged();
  }

  private setItems(items: unknown[]): void {
    const { top } = this;
    if (!(top instanceof Map) || items.length % 2 !== 0) this.failAsDamaged();
    for (let i = 0; i < items.length; i += 2) top.set(items[i], items[i + 1]);
  }

  private remember(slot: number): void {
    // Python numbers its slots in order, from 0 or 1, so there are never more of them than values.
    if (slot > this.count) this.failAsDamaged();
    this.memo.set(slot, this.top);
  }

  private recall(slot: number): void {
    this.push(this.memo.has(slot) ? this.memo.get(slot) : this.failAsDamaged());
  }

  private pushGlobal(parts: unknown[]): void {
    if (!parts.every((part) => typeof part === 'string')) this.failAsDamaged();
    const name = parts.join('.').replace(/^__builtin__\./, 'builtins.');
    this.builder.allow(name);
    this.push(new Global(name));
  }

  private call([callee, args]: unknown[]): void {
    if (!(callee instanceof Global) || !Array.isArray(args)) this.failAsDamaged(`calls ${describe(callee)}`);
    // A call may copy its arguments, and a few bytes can repeat it, so they count again.
    for (const each of args) {
      const length = Object(each).length ?? Object(each).size ?? 0;
      this.count += 1 + (typeof each === 'string' || ArrayBuffer.isView(each) ? length / 16 : length);
    }
    this.push(this.builder.call(callee.name, args));
  }
}
