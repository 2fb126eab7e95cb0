// Guards: checks that the JavaScript state which a traced function read is unchanged, so that its trace may be replayed.
import { Handle, isMap } from './lifetime.js';

/** Marks the objects that a compiled function may take as arguments: they are immutable, or guard their own state. */
export const GUARDED = Symbol('guarded');

/** The most values, in arrays and objects under one property, that each call will compare. The rest are constants. */
const MAX_NESTED_VALUES = 1024;

type Check = () => boolean;

/** What the function being traced has read and written, if there is one. */
let recording: Recording | undefined;

export const isTracing = (): boolean => recording !== undefined;

export function areSame(first: ArrayLike<unknown>, second: ArrayLike<unknown>): boolean {
  if (first.length !== second.length) return false;
  for (let i = 0; i < first.length; i++) if (!Object.is(first[i], second[i])) return false;
  return true;
}

/** The keys and values directly inside an object. */
function contentsOf(value: object): ArrayLike<unknown> {
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value)) return value as ArrayLike<unknown>;
  if (isMap(value)) return [...value.keys(), ...value.values()];
  return value instanceof Set ? [...value] : [...Object.keys(value), ...Object.values(value)];
}

/** The checks on one object. If its writes are counted, they run again only after a write. */
class ObjectGuard {
  readonly checks = new Map<unknown, Check>();
  private passedAt = -1;

  constructor(private readonly watcher: Watcher | undefined) {}

  holds(): boolean {
    if (this.passedAt === this.watcher?.writes) return true;
    for (const check of this.checks.values()) if (!check()) return false;
    this.passedAt = this.watcher?.writes ?? -1;
    return true;
  }
}

const KEYS = Symbol('keys');
const ABSENT = Symbol('absent');
/** The watcher of each `Observed` object, by both its proxy and its target. */
const watchers = new WeakMap<object, Watcher>();
const alwaysHolds: Check = () => true;

class Recording {
  readonly guards = new Map<object, ObjectGuard>();
  /** Arrays and objects, each with a copy of its contents. */
  readonly snapshots = new Map<object, unknown[]>();
  /** The function would make these afresh in every call, so they need no guards. */
  readonly created = new Set<object>();

  /** Only the first use of `key` counts: later ones see what the function itself did. Says whether this was it. */
  add(owner: object, key: unknown, check: Check): boolean {
    if (this.created.has(owner)) return false;
    const guard = this.guards.get(owner) ?? new ObjectGuard(watchers.get(owner));
    if (guard.checks.has(key)) return false;
    this.guards.set(owner, guard);
    guard.checks.set(key, check);
    return true;
  }

  /** Plain arrays and objects cannot report their writes, so every call compares their contents. */
  snapshot(root: unknown): void {
    const reached = [root];
    for (const value of reached) {
      if (typeof value !== 'object' || value === null) continue;
      if (value instanceof Handle || GUARDED in value || this.snapshots.has(value)) continue;
      const contents = contentsOf(value);
      if (reached.length + contents.length > MAX_NESTED_VALUES) continue;
      const copy = Array.from(contents);
      this.snapshots.set(value, copy);
      reached.push(...copy);
    }
  }

  finish(): Check {
    const guards = [...this.guards.values()];
    const [objects, copies] = [[...this.snapshots.keys()], [...this.snapshots.values()]];
    return () =>
      guards.every((guard) => guard.holds()) &&
      objects.every((object, i) => areSame(contentsOf(object), copies[i] as unknown[]));
  }
}

/** Runs the function being traced. It gives its result, and a check that what the function read is unchanged. */
export function recordGuards<T>(body: () => T): [result: T, isUnchanged: Check] {
  const started = new Recording();
  recording = started;
  Reflect.set(Watcher.prototype, 'get', Watcher.prototype.guardedGet);
  try {
    return [body(), started.finish()];
  } finally {
    recording = undefined;
    Reflect.set(Watcher.prototype, 'get', undefined);
  }
}

/**
 * Gives `read()`, and makes the trace under way, if any, depend on it. If `owner` is `Observed`, the value must change
 * only when one of its properties is assigned.
 */
export function guard<T>(owner: object, key: unknown, read: () => T): T {
  const value = read();
  if (recording?.add(owner, key, () => Object.is(read(), value))) recording.snapshot(value);
  return value;
}

/** The same for a list that `read` makes afresh, whose items are compared. */
export function guardList(owner: object, key: unknown, read: () => unknown[]): void {
  if (!recording) return;
  const items = read();
  recording.add(owner, key, () => areSame(read(), items));
}

/** Counts the writes to an `Observed` object, and guards what a trace reads of it. */
class Watcher implements ProxyHandler<object> {
  writes = 0;
  readonly proxy: object;

  constructor(readonly target: object) {
    this.proxy = new Proxy(target, this);
  }

  /** This is the `get` trap only during a trace, because a trap doubles the cost of every read. */
  guardedGet(target: object, key: PropertyKey, receiver: unknown): unknown {
    this.guardProperty(key);
    return Reflect.get(target, key, receiver);
  }

  has(target: object, key: PropertyKey): boolean {
    if (recording) this.guardProperty(key);
    return Reflect.has(target, key);
  }

  getOwnPropertyDescriptor(target: object, key: PropertyKey): PropertyDescriptor | undefined {
    if (recording) this.guardProperty(key);
    return Reflect.getOwnPropertyDescriptor(target, key);
  }

  ownKeys(target: object): (string | symbol)[] {
    guardList(this.proxy, KEYS, () => Object.keys(target));
    return Reflect.ownKeys(target);
  }

  set(target: object, key: PropertyKey, value: unknown, receiver: unknown): boolean {
    this.countWrite(key);
    return Reflect.set(target, key, value, receiver);
  }

  defineProperty(target: object, key: PropertyKey, descriptor: PropertyDescriptor): boolean {
    this.countWrite(key);
    return Reflect.defineProperty(target, key, descriptor);
  }

  deleteProperty(target: object, key: PropertyKey): boolean {
    this.countWrite(key);
    return Reflect.deleteProperty(target, key);
  }

  private countWrite(key: PropertyKey): void {
    this.writes++;
    recording?.add(this.proxy, key, alwaysHolds);
  }

  /** A getter is not run: what it reads is guarded in turn. The library's symbols hold state that it guards itself. */
  private guardProperty(key: PropertyKey): void {
    if (typeof key === 'symbol') return;
    const { target } = this;
    guard(this.proxy, key, () => {
      const own = Reflect.getOwnPropertyDescriptor(target, key);
      return own ? (own.get ?? own.value) : ABSENT;
    });
  }
}

/**
 * The base of objects whose properties a compiled function may read. An instance is a proxy, since nothing else sees a
 * subclass's fields being read, replaced or added.
 */
export class Observed {
  constructor() {
    const watcher = new Watcher(this);
    watchers.set(watcher.proxy, watcher).set(this, watcher);
    recording?.created.add(watcher.proxy);
    // biome-ignore lint/correctness/noConstructorReturn: subclasses then put their fields, private ones too, on the proxy.
    return watcher.proxy as this;
  }

  /** @internal */
  get [GUARDED](): true {
    return true;
  }
}

/** The object behind the proxy. Reading it is quicker, and guards nothing. */
export const unobserved = <T extends Observed>(object: T): T => (watchers.get(object)?.target ?? object) as T;

/** The proxy, even when given its target, as Node's REPL does. Only the proxy has the private fields. */
export const observed = <T extends Observed>(object: T): T => (watchers.get(object)?.proxy ?? object) as T;

/** Caches a function of an object's own properties until one is written. A trace bypasses the cache, to see the reads. */
export function cachedUntilWrite<Owner extends Observed, T>(compute: (owner: Owner) => T): (owner: Owner) => T {
  const cache = new WeakMap<Owner, { writes: number; value: T }>();
  return (owner) => {
    const writes = watchers.get(owner)?.writes;
    if (recording || writes === undefined) return compute(owner);
    const cached = cache.get(owner);
    if (cached?.writes === writes) return cached.value;
    const value = compute(owner);
    cache.set(owner, { writes, value });
    return value;
  };
}
