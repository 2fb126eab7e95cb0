import { describe, TensorweftError } from '../../errors.js';
import { refuse } from '../../ops/parameters.js';
import { cachedUntilWrite, guardList, isTracing } from '../../runtime/guards.js';
import { isMap, isPlainObject, scopeOf } from '../../runtime/lifetime.js';
import type { Tensor } from '../../tensor.js';
import { DESCRIBE_CHILDREN, Module, SUBMODULES } from '../module.js';

type Layer = Module & { forward(input: Tensor): Tensor };
type ByName<T> = Readonly<Record<string, T>> | ReadonlyMap<string, T>;

/** The names in the order that they were added. Properties would put those that are integers first. */
const ORDER = Symbol('order');
const PUT = Symbol('put');

const pairsOf = <T>(modules: ByName<T>) => (isMap(modules) ? [...modules] : Object.entries(modules)) as [string, T][];

const holds = (owner: Module, name: string) => Object.hasOwn(owner, name) && Reflect.get(owner, name) instanceof Module;

/** A module whose children are handed to it, and keep their order. */
abstract class Container<T extends Module> extends Module {
  /** @internal */
  readonly [ORDER]: string[] = [];

  /** The number of modules held. */
  get length(): number {
    return this[SUBMODULES]().length;
  }

  /** @internal */
  override [SUBMODULES](): [string, T][] {
    if (isTracing()) guardList(this, ORDER, () => [...this[ORDER]]);
    const children = new Map(super[SUBMODULES]() as [string, T][]);
    const names = new Set([...this[ORDER].filter((name) => children.has(name)), ...children.keys()]);
    return Array.from(names, (name) => [name, children.get(name) as T]);
  }

  /** @internal */
  protected [PUT](name: string, module: T): void {
    const caller = this.constructor.name;
    if (!((module as unknown) instanceof Module)) refuse(caller, `${describe(module)} is not a module`);
    const isTaken = name in this && !holds(this, name);
    if (typeof name !== 'string' || !/^[^.]+$/.test(name) || isTaken) {
      refuse(caller, `${describe(name)} cannot name a module: a name is a string with no dot, and is not a method's`);
    }
    if (!(name in this)) this[ORDER].push(name);
    Reflect.set(this, name, module);
  }
}

const itemsOf = cachedUntilWrite((list: Module) => list[SUBMODULES]().map(([, module]) => module));

/** A container whose children are its members '0', '1' and so on. */
abstract class List<T extends Module> extends Container<T> {
  [index: number]: T;

  /** Adds a module at the end. */
  append(module: T): this {
    this[PUT](String(this.length), module);
    return this;
  }

  /** Adds modules at the end. */
  extend(modules: Iterable<T>): this {
    if (!(Symbol.iterator in Object(modules)))
      refuse(this.constructor.name, `${describe(modules)} is not an array of modules`);
    for (const module of [...modules]) this.append(module);
    return this;
  }

  /** The module at a position, counted from the end if negative. */
  at(index: number): T {
    const found = [...this].at(index);
    if (found) return found;
    const message = `${this.constructor.name}: there is no module ${describe(index)} among ${this.length}`;
    throw new TensorweftError('INDEX_OUT_OF_RANGE', message);
  }

  [Symbol.iterator](): IterableIterator<T> {
    return (itemsOf(this) as T[]).values();
  }
}

const scopeOfLayers = scopeOf('the Sequential in whose forward it was made', 'give it to tw.keep()');

/** Feeds each module's result to the next. The modules are numbered, or named by one object or Map of them. */
export class Sequential extends List<Layer> {
  constructor(...layers: Layer[] | [ByName<Layer>]) {
    super();
    const [first] = layers;
    if (layers.length > 1 || !(isMap(first) || isPlainObject(first))) this.extend(layers as Layer[]);
    else for (const [name, layer] of pairsOf(first as ByName<Layer>)) this[PUT](name, layer);
  }

  /** The last module's result. Those in between are disposed of. */
  forward(input: Tensor): Tensor {
    const layers = [...this];
    if (layers.length === 0) return input.to();
    return scopeOfLayers(() => layers.reduce((value, layer) => layer.forward(value), input));
  }
}

/** An array of modules. A plain array's items would not be members. */
export class ModuleList<T extends Module = Module> extends List<T> {
  constructor(modules: Iterable<T> = []) {
    super();
    this.extend(modules);
  }

  /** Throws: a list only holds modules. */
  forward(): never {
    return refuse('ModuleList', 'there is no forward; loop over the modules, or use Sequential');
  }

  /** @internal A run of modules that look alike is shown once. */
  override [DESCRIBE_CHILDREN](): string[] {
    const texts = Array.from(this, String);
    const starts = [...texts.keys()].filter((index) => texts[index] !== texts[index - 1]);
    return starts.map((start, run) => {
      const length = (starts[run + 1] ?? texts.length) - start;
      return `${length > 1 ? `(${start}-${start + length - 1}): ${length} x` : `(${start}):`} ${texts[start]}`;
    });
  }
}

/** Modules by name, which are also its properties. */
export class ModuleDict<T extends Module = Module> extends Container<T> {
  constructor(modules: ByName<T> = {}) {
    super();
    if (!isMap(modules) && !isPlainObject(modules))
      refuse('ModuleDict', `${describe(modules)} is not an object or a Map of modules`);
    for (const [name, module] of pairsOf<T>(modules)) this[PUT](name, module);
  }

  /** Whether there is a module of this name. */
  has(name: string): boolean {
    return holds(this, name);
  }

  /** The module of this name. */
  get(name: string): T {
    if (this.has(name)) return Reflect.get(this, name) as T;
    return refuse('ModuleDict', `there is no module ${describe(name)}; there are ${this.keys().join(', ')}`);
  }

  /** Adds or replaces a module. */
  set(name: string, module: T): this {
    this[PUT](name, module);
    return this;
  }

  /** Removes a module, and gives it. */
  pop(name: string): T {
    const module = this.get(name);
    Reflect.deleteProperty(this, name);
    this[ORDER].splice(0, Infinity, ...this.keys());
    return module;
  }

  /** The names, in the order that they were added. */
  keys(): string[] {
    return this.items().map(([name]) => name);
  }

  /** The modules, in the same order. */
  values(): T[] {
    return this.items().map(([, module]) => module);
  }

  /** Each name with its module. */
  items(): [string, T][] {
    return this[SUBMODULES]();
  }

  /** Throws: a dictionary only holds modules. */
  forward(): never {
    return refuse('ModuleDict', 'there is no forward; call that of one of its modules');
  }
}
