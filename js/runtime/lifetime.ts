// Who releases each handle: dispose(), the scope that made it, or failing both, the garbage collector.
import { describe, TensorweftError } from '../errors.js';
import { native } from './native.js';
import { notePile, nudgeCollector } from './pressure.js';

const collector = new FinalizationRegistry<number>((handle) => native('dispose').module.release(handle));

// Where `using` is compiled for an engine that lacks it, compilers fall back to this name.
export const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for('Symbol.dispose');

/** The part of a tensor that holds its place in the wasm module. */
export class Handle {
  /** @internal Negative once disposed. */
  handle: number;
  /** @internal */
  owner: Scope | 'collector' | null = null;

  protected constructor(handle: number) {
    this.handle = handle;
  }

  /** Releases this handle. Its elements are freed once no view, gradient or graph needs them. */
  dispose(): void {
    if (this.handle >= 0) native('dispose').module.release(surrender(this));
  }

  [DISPOSE](): void {
    this.dispose();
  }
}

class Scope {
  private tensors: Handle[] = [];
  private sweepAt = 1024;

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

/** How many more unscoped tensors it takes to look at the memory in use. */
const PILE_STEP = 8;
let lookAtPile = PILE_STEP;

function handOver(): void {
  handOverQueued = false;
  for (const tensor of unscoped.take()) keepOne(tensor);
  lookAtPile = PILE_STEP;
  nudgeCollector();
}

function queueHandOver(): void {
  if (handOverQueued) return;
  handOverQueued = true;
  Promise.resolve().then(handOver);
}

function keepOne(tensor: Handle): void {
  if (tensor.owner === 'collector' || tensor.handle < 0) return;
  tensor.owner = 'collector';
  collector.register(tensor, tensor.handle, tensor);
}

function disown(tensor: Handle): void {
  if (tensor.owner === 'collector') collector.unregister(tensor);
  else tensor.owner?.forget(tensor);
  tensor.owner = null;
}

/** Makes a live tensor the current scope's. */
export function track(tensor: Handle): Handle {
  disown(tensor);
  current.adopt(tensor);
  if (current !== unscoped) return tensor;
  queueHandOver();
  if (unscoped.size >= lookAtPile) {
    lookAtPile = unscoped.size + PILE_STEP;
    notePile(unscoped.size);
  }
  return tensor;
}

/** Takes the handle from a tensor, which counts as disposed from then on. */
export function surrender(tensor: Handle): number {
  const { handle } = tensor;
  disown(tensor);
  tensor.handle = -1;
  return handle;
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
function tensorsIn(root: unknown): Handle[] {
  if (root instanceof Handle) return [root];
  const reached = new Set([root]);
  for (const value of reached) {
    const members =
      Array.isArray(value) || isPlainObject(value) ? Object.values(value) : isMap(value) ? value.values() : [];
    for (const member of members) if (typeof member === 'object') reached.add(member);
  }
  return [...reached].filter((value) => value instanceof Handle);
}

/** Refuses a promise from a callback whose effect would end before the promise did. */
export function requireSynchronous<T>(caller: string, result: T): T {
  if (typeof (result as PromiseLike<unknown> | undefined)?.then === 'function') {
    throw new TensorweftError(
      'INVALID_ARGUMENT',
      `${caller}: the function returned a promise; await outside ${caller}()`,
    );
  }
  return result;
}

/**
 * Runs `body` and disposes of every tensor that it made, even if it throws. Those that it returns, alone or inside
 * arrays, plain objects and Maps, join the enclosing scope instead.
 */
export function scope<T>(body: () => T): T {
  if (typeof body !== 'function') {
    throw new TensorweftError('INVALID_ARGUMENT', `scope: expected a function, but got ${describe(body)}`);
  }
  const outer = current;
  const inner = new Scope();
  current = inner;
  try {
    const result = requireSynchronous('scope', body());
    current = outer;
    for (const tensor of tensorsIn(result)) if (tensor.owner === inner) track(tensor);
    return result;
  } finally {
    current = outer;
    for (const tensor of inner.take()) tensor.dispose();
  }
}

/** Takes a tensor, or all those inside a value, out of every scope. They last until disposed or garbage collected. */
export function keep<T>(value: T): T {
  for (const tensor of tensorsIn(value)) {
    keepOne(tensor);
    queueHandOver();
  }
  return value;
}
