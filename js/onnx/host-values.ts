// Strings and maps, which only JavaScript holds. Inside a graph, a string is an integer that numbers it, and a map is a
// tensor of its entries, so the planner and the devices know nothing of either.
import { describe } from '../errors.js';
import { type DType, type Tensor, tensor } from '../index.js';
import { fail, quoted } from './errors.js';
import type { ValueInfo } from './graph.js';
import { product, range } from './lists.js';

/** A tensor of strings, in row-major order. */
export interface Strings {
  data: readonly string[];
  shape: readonly number[];
}

/** What a tensor inside a graph stands for. */
export type HostType =
  | { kind: 'strings' }
  /** The tensor has a row of keys and a row of values. */
  | { kind: 'map'; hasStringKeys: boolean; dtype: DType }
  /** The tensor has a column for each label, and a row for each map. */
  | { kind: 'maps'; labels: readonly (string | number)[] };

/** Numbers strings in the order in which it meets them, after those of `base`, which it leaves unchanged. */
export class StringTable {
  readonly #codes = new Map<string, number>();
  readonly #strings: string[] = [];
  readonly #first: number;

  constructor(private readonly base?: StringTable) {
    this.#first = base ? base.#strings.length : 0;
  }

  codeOf(text: string): number {
    const known = (this.base ? this.base.#codes.get(text) : undefined) ?? this.#codes.get(text);
    if (known !== undefined) return known;
    const code = this.#first + this.#strings.push(text) - 1;
    this.#codes.set(text, code);
    return code;
  }

  stringOf(code: number): string {
    return (code < this.#first ? this.base?.stringOf(code) : this.#strings[code - this.#first]) as string;
  }
}

function encodeStrings(name: string, feed: unknown, table: StringTable): Tensor {
  const given = Array.isArray(feed) ? { data: feed, shape: [feed.length] } : (feed as Partial<Strings>);
  const { data, shape } = given;
  const expected = `the input ${quoted(name)} must be strings, as an array or as { data, shape }`;
  if (!Array.isArray(data) || !Array.isArray(shape)) fail('INVALID_ARGUMENT', `${expected}, but is ${describe(feed)}`);
  if (product(shape) !== data.length) fail('SHAPE_MISMATCH', `${expected}, but has ${data.length} for [${shape}]`);
  const codes = Int32Array.from(data, (each) =>
    typeof each === 'string'
      ? table.codeOf(each)
      : fail('INVALID_ARGUMENT', `${expected}, but holds ${describe(each)}`),
  );
  return tensor(codes, 'int32', 'cpu', shape);
}

function encodeMap(name: string, feed: unknown, hasStringKeys: boolean, table: StringTable): Tensor {
  const refuse = (problem: string) =>
    fail(
      'INVALID_ARGUMENT',
      `the input ${quoted(name)} must be a Map from ${hasStringKeys ? 'strings' : 'integers'} to numbers, but ${problem}`,
    );
  // `instanceof` would miss a Map from another realm.
  if (Object.prototype.toString.call(feed) !== '[object Map]') refuse(`is ${describe(feed)}`);
  const entries = [...(feed as Map<unknown, unknown>)];
  const isKey = (key: unknown) => (hasStringKeys ? typeof key === 'string' : Number.isSafeInteger(key));
  for (const [key, value] of entries) {
    if (!isKey(key) || typeof value !== 'number') refuse(`maps ${describe(key)} to ${describe(value)}`);
  }
  const keys = entries.map(([key]) => (typeof key === 'string' ? table.codeOf(key) : key));
  const rows = Float64Array.from([...keys, ...entries.map(([, value]) => value)] as number[]);
  return tensor(rows, 'float64', 'cpu', [2, entries.length]);
}

function decode(type: HostType, encoded: Tensor, table: StringTable): Strings | Map<string | number, number>[] {
  const [elements, { shape }] = [encoded.toTypedArray() as Int32Array | Float32Array, encoded];
  encoded.dispose();
  if (type.kind !== 'maps') return { data: Array.from(elements, (code) => table.stringOf(code)), shape };
  const { labels } = type;
  return range(0, shape[0] ?? 0).map(
    (row) => new Map(labels.map((label, column) => [label, elements[row * labels.length + column] as number])),
  );
}

/** One run's conversions, which share the numbers of any strings that the model does not know. */
export interface Conversion {
  /** The feeds, with new tensors in place of strings and maps. */
  encode<Feeds extends object>(feeds: Feeds): Feeds;
  /** The outputs, with strings and maps in place of their tensors, which it disposes of. */
  decode(outputs: Record<string, unknown>): Record<string, unknown>;
}

const UNCHANGED: Conversion = { encode: (feeds) => feeds, decode: (outputs) => outputs };

/** The inputs and outputs of a model that are not tensors, by name. */
export class HostPorts {
  readonly strings = new StringTable();
  readonly inputs = new Map<string, HostType>();
  readonly outputs = new Map<string, HostType>();

  /** A port as its user sees it. It is a copy, since a caller may well fill in a shape's names to make a feed. */
  describe(info: ValueInfo, side: 'inputs' | 'outputs'): ValueInfo {
    return { ...info, kind: this[side].get(info.name)?.kind ?? info.kind, shape: info.shape?.slice() ?? null };
  }

  beginRun(): Conversion {
    if (this.inputs.size + this.outputs.size === 0) return UNCHANGED;
    const table = new StringTable(this.strings);
    const encodeFeed = ([name, feed]: [string, unknown]) => {
      const type = this.inputs.get(name);
      if (!type || feed === null || feed === undefined) return [name, feed];
      return [
        name,
        type.kind === 'map' ? encodeMap(name, feed, type.hasStringKeys, table) : encodeStrings(name, feed, table),
      ];
    };
    const decodeOutput = ([name, value]: [string, unknown]) => {
      const type = this.outputs.get(name);
      return [name, type ? decode(type, value as Tensor, table) : value];
    };
    return {
      // Anything but an object of feeds goes on unchanged, to be refused as usual.
      encode: (feeds) =>
        [...this.inputs.keys()].some((name) => Object.hasOwn(feeds ?? {}, name))
          ? Object.fromEntries(Object.entries(feeds).map(encodeFeed))
          : feeds,
      decode: (outputs) => Object.fromEntries(Object.entries(outputs).map(decodeOutput)),
    };
  }
}
