// Arguments and results as a list of tensors, and the structure around them.
import { TensorweftError } from '../errors.js';
import { isMap, isPlainObject } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';

const MAX_DEPTH = 32;

/** Where a tensor stood. */
class Slot {
  constructor(readonly index: number) {}
}

/** A copy of the arrays, plain objects and Maps in a value, with everything else replaced by `leaf`. */
function mapLeaves(
  value: unknown,
  leaf: (value: unknown) => unknown,
  onKeys?: (keys: unknown[]) => void,
  depth = 0,
): unknown {
  const isList = Array.isArray(value);
  if (!isList && !isPlainObject(value) && !isMap(value)) return leaf(value);
  if (depth > MAX_DEPTH) {
    throw new TensorweftError(
      'LIMIT_EXCEEDED',
      `compile: a value contains itself, or is nested over ${MAX_DEPTH} deep`,
    );
  }
  const inner = (member: unknown) => mapLeaves(member, leaf, onKeys, depth + 1);
  if (isMap(value)) {
    onKeys?.([Map, value.size, ...value.keys()]);
    return new Map([...value].map(([key, member]) => [key, inner(member)]));
  }
  if (isList && Reflect.ownKeys(value).length === value.length + 1) {
    onKeys?.([Array, value.length]);
    return value.map(inner);
  }
  // A named tuple is an array with further properties.
  const keys = Reflect.ownKeys(value as object).filter((key) => !isList || key !== 'length');
  onKeys?.([isList ? Array : Object, -keys.length, ...keys]);
  const copy = isList ? [] : Object.create(Object.getPrototypeOf(value));
  for (const key of keys) {
    const enumerable = Object.prototype.propertyIsEnumerable.call(value, key);
    const member = inner((value as Record<PropertyKey, unknown>)[key]);
    Object.defineProperty(copy, key, { value: member, enumerable, writable: true, configurable: true });
  }
  return copy;
}

/** A value taken apart into its dense tensors and the rest. */
export class Structure<T> {
  readonly tensors: Tensor[] = [];
  /** Equal, item by item, for values that differ only in those tensors. */
  private readonly tokens: unknown[] = [];
  private readonly frame: unknown;

  constructor(value: T) {
    const slots = new Map<Tensor, Slot>();
    const leaf = (item: unknown) => {
      if (ArrayBuffer.isView(item)) {
        this.tokens.push(item.constructor, new Uint8Array(item.buffer, item.byteOffset, item.byteLength).join());
        return item;
      }
      if (!(item instanceof Tensor && item.layout === 'strided')) {
        this.tokens.push(item);
        return item;
      }
      const slot = slots.get(item) ?? new Slot(this.tensors.push(item) - 1);
      slots.set(item, slot);
      this.tokens.push(Slot, slot.index);
      return slot;
    };
    this.frame = mapLeaves(value, leaf, (keys) => this.tokens.push(...keys));
  }

  get hasSparseTensor(): boolean {
    return this.tokens.some((token) => token instanceof Tensor);
  }

  isLike({ tokens }: Structure<T>): boolean {
    return tokens.length === this.tokens.length && tokens.every((token, i) => Object.is(token, this.tokens[i]));
  }

  /** The value again, with other tensors in it. */
  filledWith(tensors: readonly Tensor[]): T {
    return mapLeaves(this.frame, (item) => (item instanceof Slot ? tensors[item.index] : item)) as T;
  }

  /** Takes the tensors out, so that keeping the structure does not keep them. */
  takeTensors(): Tensor[] {
    return this.tensors.splice(0);
  }
}
