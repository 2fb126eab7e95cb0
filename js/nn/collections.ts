// The bases of the containers: modules whose members are handed to them, and keep their order.
import { describe, TensorweftError } from '../errors.js';
import { refuse } from '../ops/parameters.js';
import { cachedUntilWrite, guardList, isTracing } from '../runtime/guards.js';
import { isMap, isPlainObject } from '../runtime/lifetime.js';
import { Tensor } from '../tensor.js';
import { Module, ownMembers, SHADOWABLE, SUBMODULES } from './module.js';
import { Parameter } from './state.js';

/** Values by name, in an object or a Map. */
export type ByName<T> = Readonly<Record<string, T>> | ReadonlyMap<string, T>;

export const isByName = (value: unknown): value is ByName<unknown> => isMap(value) || isPlainObject(value);
export const pairsOf = <T>(items: ByName<T>) => (isMap(items) ? [...items] : Object.entries(items)) as [string, T][];

const TYPES = { module: Module, parameter: Parameter };
type Kind = keyof typeof TYPES;

const KIND = Symbol('kind');
/** The names in the order that they were added. Properties would put those that are integers first. */
const ORDER = Symbol('order');
const ITEMS = Symbol('items');
const HOLDS = Symbol('holds');
export const PUT = Symbol('put');

abstract class Container<T> extends Module {
  /** @internal */
  readonly [KIND]: Kind;
  /** @internal */
  readonly [ORDER]: string[] = [];

  constructor(kind: Kind) {
    super();
    this[KIND] = kind;
  }

  /** The number of items held. */
  get length(): number {
    return this[ITEMS]().length;
  }

  /** @internal */
  [ITEMS](): [string, T][] {
    if (isTracing()) guardList(this, ORDER, () => [...this[ORDER]]);
    const items = new Map(ownMembers<unknown>(this, TYPES[this[KIND]]) as [string, T][]);
    const names = new Set([...this[ORDER].filter((name) => items.has(name)), ...items.keys()]);
    return Array.from(names, (name) => [name, items.get(name) as T]);
  }

  /** @internal */
  override [SUBMODULES](): [string, Module][] {
    return this[KIND] === 'module' ? (this[ITEMS]() as [string, Module][]) : super[SUBMODULES]();
  }

  /** @internal */
  protected [HOLDS](name: string): boolean {
    return Object.hasOwn(this, name) && Reflect.get(this, name) instanceof TYPES[this[KIND]];
  }

  /** @internal A plain tensor becomes a parameter. */
  protected [PUT](name: string, item: unknown): void {
    const [caller, kind] = [this.constructor.name, this[KIND]];
    if (!(item instanceof (kind === 'module' ? Module : Tensor))) refuse(caller, `${describe(item)} is not a ${kind}`);
    const isHeld = this[HOLDS](name);
    const isTaken = name in this && !isHeld && !SHADOWABLE.includes(name);
    if (typeof name !== 'string' || !/^[^.]+$/.test(name) || isTaken) {
      refuse(caller, `${describe(name)} cannot name a ${kind}: a name is a string with no dot, and is not a method's`);
    }
    Reflect.set(this, name, item instanceof Tensor && !(item instanceof Parameter) ? new Parameter(item) : item);
    if (!isHeld) this[ORDER].push(name);
  }
}

const itemsOf = cachedUntilWrite((list: Container<unknown>) => list[ITEMS]().map(([, item]) => item));

/** A container whose items are its members '0', '1' and so on. */
export abstract class List<T, Given = T> extends Container<T> {
  [index: number]: T;

  /** Adds an item at the end. */
  append(item: Given): this {
    this[PUT](String(this.length), item);
    return this;
  }

  /** Adds items at the end. */
  extend(items: Iterable<Given>): this {
    if (!(Symbol.iterator in Object(items)) || items instanceof Tensor)
      refuse(this.constructor.name, `${describe(items)} is not an array of ${this[KIND]}s`);
    for (const item of [...items]) this.append(item);
    return this;
  }

  /** The item at a position, counted from the end if negative. */
  at(index: number): T {
    const found = [...this].at(index);
    if (found) return found;
    const message = `${this.constructor.name}: there is no ${this[KIND]} ${describe(index)} among ${this.length}`;
    throw new TensorweftError('INDEX_OUT_OF_RANGE', message);
  }

  [Symbol.iterator](): IterableIterator<T> {
    return (itemsOf(this) as T[]).values();
  }
}

/** A container whose items are its members of any names. */
export abstract class Dict<T, Given = T> extends Container<T> {
  constructor(kind: Kind, items: ByName<Given>) {
    super(kind);
    if (!isByName(items)) refuse(new.target.name, `${describe(items)} is not an object or a Map of ${kind}s`);
    for (const [name, item] of pairsOf<Given>(items)) this[PUT](name, item);
  }

  /** Whether there is an item of this name. */
  has(name: string): boolean {
    return this[HOLDS](name);
  }

  /** The item of this name. */
  get(name: string): T {
    if (this.has(name)) return Reflect.get(this, name) as T;
    return refuse(
      this.constructor.name,
      `there is no ${this[KIND]} ${describe(name)}; there are ${this.keys().join(', ')}`,
    );
  }

  /** Adds or replaces an item. */
  set(name: string, item: Given): this {
    this[PUT](name, item);
    return this;
  }

  /** Removes an item, and gives it. */
  pop(name: string): T {
    const item = this.get(name);
    Reflect.deleteProperty(this, name);
    this[ORDER].splice(0, Infinity, ...this.keys());
    return item;
  }

  /** The names, in the order that they were added. */
  keys(): string[] {
    return this.items().map(([name]) => name);
  }

  /** The items, in the same order. */
  values(): T[] {
    return this.items().map(([, item]) => item);
  }

  /** Each name with its item. */
  items(): [string, T][] {
    return this[ITEMS]();
  }
}

/** The type of a dictionary's properties, from the type of the object that it was made of. */
export type Properties<Given> =
  Given extends ReadonlyMap<string, unknown> ? unknown : string extends keyof Given ? unknown : Given;
