// Flattens arguments and results into a list of tensors, and the structure around them.
import { Complex } from '../complex.js';
import { describe, TensorweftError } from '../errors.js';
import { areSame, GUARDED } from '../runtime/guards.js';
import { HandleGroup, isMap, isPlainObject } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';

const MAX_DEPTH = 32;
/** The largest typed array that is compared by value. Each cached trace keeps a copy, and each call reads it. */
const MAX_COMPARED_BYTES = 64 * 1024;

/** A placeholder for the tensor at `index` in the flat list. */
class Slot {
  constructor(readonly index: number) {}
}

const isContainer = (value: unknown): boolean =>
  !(value instanceof Tensor) &&
  (Array.isArray(value) || isPlainObject(value) || isMap(value) || value instanceof HandleGroup);

/** A named tuple is an array with further properties. */
const isPlainList = (value: unknown): value is unknown[] =>
  Array.isArray(value) && Reflect.ownKeys(value).length === value.length + 1;

/** A copy of the arrays, plain objects, Maps and quantised tensors in a value, with everything else replaced by `leaf`. */
function mapLeaves(
  value: unknown,
  leaf: (value: unknown) => unknown,
  onKeys?: (keys: unknown[], container: unknown) => void,
  depth = 0,
): unknown {
  if (!isContainer(value)) return leaf(value);
  if (depth > MAX_DEPTH) {
    throw new TensorweftError(
      'LIMIT_EXCEEDED',
      `compile: a value contains itself, or is nested over ${MAX_DEPTH} deep`,
    );
  }
  const inner = (member: unknown) => mapLeaves(member, leaf, onKeys, depth + 1);
  if (isMap(value)) {
    onKeys?.([Map, value.size, ...value.keys()], value);
    return new Map([...value].map(([key, member]) => [key, inner(member)]));
  }
  if (isPlainList(value)) {
    onKeys?.([Array, value.length], value);
    return value.map(inner);
  }
  const isList = Array.isArray(value);
  const keys = Reflect.ownKeys(value as object).filter((key) => !isList || key !== 'length');
  onKeys?.([isList ? Array : value instanceof HandleGroup ? value.constructor : Object, -keys.length, ...keys], value);
  const copy = isList ? [] : Object.create(Object.getPrototypeOf(value));
  for (const key of keys) {
    const enumerable = Object.prototype.propertyIsEnumerable.call(value, key);
    const member = inner((value as Record<PropertyKey, unknown>)[key]);
    Object.defineProperty(copy, key, { value: member, enumerable, writable: true, configurable: true });
  }
  return copy;
}

const bytesOf = (view: ArrayBufferView) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

/** Whether a container's class is derived from Array or Map, in any realm. A copy would lose its private state. */
function isSubclassed(container: unknown): boolean {
  const prototype = Object.getPrototypeOf(container);
  return Array.isArray(container) ? !Array.isArray(prototype) : isMap(container) && !isPlainObject(prototype);
}

/** Whether an object can change in ways that neither its identity nor a guard would show. */
const isOpaque = (value: unknown): boolean =>
  typeof value === 'object' && value !== null && !(value instanceof Tensor || GUARDED in value);

/** A value, split into its dense tensors and everything else. */
export class Structure<T> {
  readonly tensors: Tensor[] = [];
  readonly typedArrays: ArrayBufferView[] = [];
  /** A description of the first part that `matches` cannot compare, if there is one. */
  incomparable: string | undefined;
  /** The cache key: equal, item by item, for values that differ only in their tensors and typed arrays. */
  private readonly tokens: unknown[] = [];
  private readonly template: unknown;
  private isFlatList: boolean | undefined;
  private savedBytes: Uint8Array[] = [];

  constructor(value: T) {
    const slots = new Map<Tensor, Slot>();
    const leaf = (item: unknown) => {
      if (item instanceof Tensor && item.layout === 'strided') {
        const slot = slots.get(item) ?? new Slot(this.tensors.push(item) - 1);
        slots.set(item, slot);
        this.tokens.push(Slot, slot.index);
        return slot;
      }
      if (ArrayBuffer.isView(item)) {
        if (item.byteLength > MAX_COMPARED_BYTES)
          this.incomparable ??= `${describe(item)} of over ${MAX_COMPARED_BYTES} bytes`;
        this.typedArrays.push(item);
        this.tokens.push(ArrayBuffer, item.constructor);
      } else if (item instanceof Complex) {
        this.tokens.push(Complex, item.real, item.imag);
      } else {
        this.addToken(item);
      }
      return item;
    };
    this.template = mapLeaves(value, leaf, (keys, container) => {
      if (isSubclassed(container)) this.incomparable ??= `a ${Object(container).constructor?.name}`;
      for (const key of keys) this.addToken(key);
    });
  }

  private addToken(token: unknown): void {
    if (isOpaque(token)) this.incomparable ??= describe(token);
    this.tokens.push(token);
  }

  get hasSparseTensor(): boolean {
    return this.tokens.some((token) => token instanceof Tensor);
  }

  /** Copies the typed arrays' present contents, for `matches` to compare. */
  saveTypedArrays(): void {
    this.savedBytes = this.typedArrays.map((view) => bytesOf(view).slice());
  }

  /** Whether `other` differs only in its dense tensors from this value, as it was at `saveTypedArrays`. */
  matches(other: Structure<T>): boolean {
    return (
      areSame(this.tokens, other.tokens) &&
      other.typedArrays.every((view, i) => areSame(bytesOf(view), this.savedBytes[i] as Uint8Array))
    );
  }

  /** The value again, with other tensors in it. */
  filledWith(tensors: readonly Tensor[]): T {
    const { template } = this;
    const fill = (item: unknown) => (item instanceof Slot ? tensors[item.index] : item);
    // Every replay fills its result, and listing an array's keys costs more than a small program.
    this.isFlatList ??= isPlainList(template) && !template.some(isContainer);
    return (this.isFlatList ? (template as unknown[]).map(fill) : mapLeaves(template, fill)) as T;
  }

  /** Takes the tensors out, so that caching the structure does not keep them alive. */
  takeTensors(): Tensor[] {
    return this.tensors.splice(0);
  }
}
