// Who releases each handle: dispose(), the scope that made it, or failing both, the garbage collector.
import { describe, TensorweftError } from '../errors.js';
import { native } from './native.js';
import { noteEndOfRun, notePile } from './pressure.js';

/** How many handles are registered with the collector. */
let registered = 0;
const collector = new FinalizationRegistry<number>((handle) => {
  registered--;
  native('dispose').module._release_handle(handle);
});

// Where `using` is compiled for an engine that lacks it, compilers fall back to this name.
export const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for('Symbol.dispose');

/** Goes up whenever the library needs to tell the tensors made from now on from the older ones. */
let generation = 0;

/** The part of a tensor that refers to its C++ object. */
export class Handle {
  /** @internal Negative once disposed. */
  handle: number;
  /** @internal */
  owner: Scope | Loan | 'collector' | null = null;
  /** @internal Who disposed of it and how to prevent that, unless `dispose` was called directly. */
  disposal: string | null = null;
  /** @internal The generation in which it was made, or -1 once it has been given to `keep`. */
  generation = generation;

  protected constructor(handle: number) {
    this.handle = handle;
  }

  /** Releases this handle. Its elements are freed once no view, gradient or graph needs them. */
  dispose(): void {
    if (this.handle >= 0) native('dispose').module._release_handle(takeHandle(this));
  }

  [DISPOSE](): void {
    this.dispose();
  }
}

/** Gives a function that disposes of a tensor, so that using it afterwards is an error that names `who`. */
export function disposerOf(who: string, remedy?: string): (tensor: Handle) => void {
  const disposal = `by ${who}${remedy ? `; to use it later, ${remedy}` : ''}`;
  return (tensor) => {
    if (tensor.handle >= 0) tensor.disposal = disposal;
    tensor.dispose();
  };
}

/** Completes "it was disposed", for an error. */
export const explainDisposal = (tensor: Handle): string => tensor.disposal ?? 'by its dispose()';

class Scope {
  isOpen = true;
  private tensors: Handle[] = [];
  private sweepAt = 1024;

  /** `caller` is the scope around one that the library opened to run the user's code, and is null for `tw.scope`. */
  constructor(readonly caller: Scope | null = null) {}

  adopt(tensor: Handle): void {
    tensor.owner = this;
    if (this.tensors.push(tensor) < this.sweepAt) return;
    this.tensors = this.take();
    this.sweepAt = Math.max(1024, 2 * this.tensors.length);
  }

  /** An upper bound on the number of its tensors. */
  get size(): number {
    return this.tensors.length;
  }

  /** Most tensors that are disposed by hand were made just before, and can then be collected young. */
  forget(tensor: Handle): void {
    if (this.tensors[this.tensors.length - 1] === tensor) this.tensors.pop();
  }

  /** Empties the scope, giving the tensors that still belong to it. */
  take(): Handle[] {
    const owned = this.tensors.filter((tensor) => tensor.owner === this);
    this.tensors = [];
    return owned;
  }
}

// Finalizers never run during synchronous code, and registering one costs more than a small op. So unscoped tensors
// wait here, and only those still alive at the next microtask are handed to the collector.
const unscoped = new Scope();
let handOverQueued = false;
let current = unscoped;

/** The memory in use is checked once for this many new unscoped tensors. */
const CHECK_INTERVAL = 8;
let nextCheckAt = CHECK_INTERVAL;

function handOver(): void {
  handOverQueued = false;
  const survivors = unscoped.take();
  for (const tensor of survivors) keepOne(tensor);
  nextCheckAt = CHECK_INTERVAL;
  noteEndOfRun(registered, survivors.length > 0);
}

function queueHandOver(): void {
  if (handOverQueued) return;
  handOverQueued = true;
  Promise.resolve().then(handOver);
}

function keepOne(tensor: Handle): void {
  if (tensor.owner === 'collector' || tensor.handle < 0) return;
  if (!(tensor.owner instanceof Loan)) {
    collector.register(tensor, tensor.handle, tensor);
    registered++;
  }
  tensor.owner = 'collector';
}

function disown(tensor: Handle): void {
  if (tensor.owner instanceof Scope) tensor.owner.forget(tensor);
  else if (tensor.owner && collector.unregister(tensor)) registered--;
  tensor.owner = null;
}

/** Gives a live tensor to a scope, by default the current one. */
export function track(tensor: Handle, owner = current): Handle {
  disown(tensor);
  owner.adopt(tensor);
  if (owner !== unscoped) return tensor;
  queueHandOver();
  if (unscoped.size >= nextCheckAt) {
    nextCheckAt = unscoped.size + CHECK_INTERVAL;
    notePile(unscoped.size);
  }
  return tensor;
}

/**
 * The owner of a gradient or a batch, which the library hands out but later disposes of. The borrower can claim it as
 * if it were an op's result: with `keep`, or by returning it from the scope in which it was got.
 */
class Loan {
  isClaimed = false;
  /** Where it was last handed out or, once claimed, the scope that it was returned to. */
  scope = current;

  get hasLiveClaim(): boolean {
    return this.isClaimed && this.scope.isOpen;
  }
}

/** Takes a new tensor out of every scope, until `endLoan`. */
export function lend(tensor: Handle): void {
  keep(tensor).owner = new Loan();
}

/** Notes that a lent tensor is being handed out once more. */
export function renewLoan(tensor: Handle): void {
  if (tensor.owner instanceof Loan && !tensor.owner.hasLiveClaim) tensor.owner = new Loan();
}

/** Leaves a lent tensor to whoever has claimed it. If nobody has, it goes to `release`. */
export function endLoan(tensor: Handle, release: (tensor: Handle) => void): void {
  const loan = tensor.owner;
  if (!(loan instanceof Loan)) return;
  if (loan.hasLiveClaim) track(tensor, loan.scope);
  else release(tensor);
}

/** Takes the handle from a tensor, which counts as disposed from then on. */
export function takeHandle(tensor: Handle): number {
  const { handle } = tensor;
  disown(tensor);
  tensor.handle = -1;
  return handle;
}

/** A value that is made of several tensors, which scopes and `keep` treat as one. `compile` copies its own properties. */
export abstract class HandleGroup {
  /** @internal */
  abstract get handles(): Handle[];
}

/** Whether a value is an object literal, or one with no prototype, from this realm or another. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export const isMap = (value: unknown): value is Map<unknown, unknown> =>
  Object.prototype.toString.call(value) === '[object Map]';

/** The tensors in a value, found through arrays, plain objects and Maps. */
export function tensorsIn(root: unknown): Handle[] {
  if (root instanceof Handle) return [root];
  if (Array.isArray(root) && root.every((member) => member instanceof Handle)) return root;
  const reached = new Set([root]);
  for (const value of reached) {
    if (value instanceof HandleGroup) for (const handle of value.handles) reached.add(handle);
    const members =
      Array.isArray(value) || isPlainObject(value) ? Object.values(value) : isMap(value) ? value.values() : [];
    for (const member of members) if (typeof member === 'object') reached.add(member);
  }
  return [...reached].filter((value) => value instanceof Handle);
}

export const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';

/**
 * A function that returns `Result`, which must not be a promise. `Then` is inferred, and is for this check alone: a
 * condition on `Result` itself would reject every generic wrapper too.
 */
export type Synchronous<Result, Then = unknown> = (() => Result | { then: Then }) &
  (0 extends 1 & Then ? unknown : Then extends CallableFunction ? 'a function that is not async' : unknown);

/** Refuses a promise from a callback whose effect would end before the promise did. */
export function requireSynchronous<T>(caller: string, result: T): T {
  if (isThenable(result)) {
    throw new TensorweftError(
      'INVALID_ARGUMENT',
      `${caller}: the function returned a promise; await outside ${caller}()`,
    );
  }
  return result;
}

/** Gives a function like `scope`. Using a tensor that it disposed of is an error that names `who`. */
export function scopeOf(who: string, remedy: string, isImplicit = true): <T>(body: () => T) => T {
  const dispose = disposerOf(who, remedy);
  return (body) => {
    const outer = current;
    const inner = new Scope(isImplicit ? outer : null);
    current = inner;
    try {
      const result = requireSynchronous('scope', body());
      current = outer;
      for (const tensor of tensorsIn(result)) {
        const { owner } = tensor;
        if (owner === inner) track(tensor);
        else if (owner instanceof Loan && owner.scope === inner)
          Object.assign(owner, { scope: outer, isClaimed: true });
      }
      return result;
    } finally {
      current = outer;
      inner.isOpen = false;
      for (const tensor of inner.take()) dispose(tensor);
    }
  };
}

const plainScope = scopeOf('the scope that made it', 'return it from the scope, or give it to tw.keep()', false);

function requireFunction(caller: string, value: unknown): void {
  if (typeof value === 'function') return;
  throw new TensorweftError('INVALID_ARGUMENT', `${caller}: expected a function, but got ${describe(value)}`);
}

/**
 * Runs `body` and disposes of every tensor that it made, even if it throws. Those that it returns, alone or inside
 * arrays, plain objects and Maps, join the enclosing scope instead.
 */
export function scope<T, Then = unknown>(body: Synchronous<T, Then>): T {
  requireFunction('scope', body);
  return plainScope(body as () => T);
}

const disposeOfCarried = disposerOf('tw.carry, which replaced it', 'start the loop from its clone() or detach()');

/**
 * One step of a loop: `state = tw.carry(state, step)`. It runs `step(state)` in a scope, and then disposes of the
 * tensors in the old state that are not in the new one. If `step` throws, the old state is left as it is.
 */
export function carry<State>(state: State, step: (state: State) => State): State {
  requireFunction('carry', step);
  const before = [...tensorsIn(state)];
  const next = plainScope(() => requireSynchronous('carry', step(state)));
  if (next === undefined)
    throw new TensorweftError('INVALID_ARGUMENT', 'carry: the function must return the next state');
  const carried = new Set(tensorsIn(next));
  for (const tensor of before) if (!carried.has(tensor)) disposeOfCarried(tensor);
  return next;
}

/** Takes a tensor, or all those inside a value, out of every scope. They last until disposed or garbage collected. */
export function keep<T>(value: T): T {
  for (const tensor of tensorsIn(value)) {
    keepOne(tensor);
    tensor.generation = -1;
    queueHandOver();
  }
  return value;
}

function within<T>(entered: Scope, body: () => T): T {
  const outer = current;
  current = entered;
  try {
    return body();
  } finally {
    current = outer;
  }
}

/**
 * Runs a hook in the user's innermost scope, and moves the tensors that it is `given` there. Otherwise the library's
 * own scopes, such as a Sequential's, would dispose of whatever the hook stores.
 */
export function inCallersScope<T>(given: unknown, hook: () => T): T {
  const implicit = new Set<unknown>();
  let callers = current;
  for (; callers.caller; callers = callers.caller) implicit.add(callers);
  for (const tensor of tensorsIn(given)) if (implicit.has(tensor.owner)) track(tensor, callers);
  return within(callers, hook);
}

/** A scope that can be left and entered again, for work that waits between its synchronous parts. */
export class ResumableScope {
  private readonly inner = new Scope();

  /** `dispose` may come from `disposerOf`. */
  constructor(private readonly dispose = (tensor: Handle) => tensor.dispose()) {}

  enter<T>(body: () => T): T {
    return within(this.inner, body);
  }

  /** Disposes of its tensors. Those in `result` join the current scope instead. */
  close(result: unknown): void {
    for (const tensor of tensorsIn(result)) if (tensor.owner === this.inner) track(tensor);
    this.inner.isOpen = false;
    for (const tensor of this.inner.take()) this.dispose(tensor);
  }
}

/** Gives a function that finds the tensors in a value that were made after this call, and that nobody has kept. */
export function watchNewTensors(): (value: unknown) => Handle[] {
  const first = ++generation;
  return (value) => tensorsIn(value).filter((tensor) => tensor.generation >= first);
}
