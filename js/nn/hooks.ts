// Hooks on modules. Users call `forward` directly, so a hooked module gets an own `forward` that wraps its class's.
import { CustomFunction, type FunctionContext } from '../custom-function.js';
import { describe, TensorweftError } from '../errors.js';
import { isGradEnabled } from '../grad-mode.js';
import type { RemovableHandle } from '../hooks.js';
import { isTracing } from '../runtime/guards.js';
import { DISPOSE, inCallersScope, isPlainObject } from '../runtime/lifetime.js';
import { nativeFunction } from '../runtime/message.js';
import { Tensor } from '../tensor.js';
import type { Module } from './module.js';

/** For `registerForwardPreHook`. `args` are as `forward` was given them. */
export type ForwardPreHook = (module: Module, args: [Tensor, ...Tensor[]]) => unknown;
/** For `registerForwardHook`. */
export type ForwardHook<Output = Tensor> = (module: Module, args: [Tensor, ...Tensor[]], output: Output) => unknown;
/** A gradient for each argument or result. It is null for one that is not a tensor, or that needs none. */
export type Gradients = [Tensor | null, ...(Tensor | null)[]];
/** For `registerFullBackwardPreHook`. */
export type BackwardPreHook = (module: Module, gradOutput: Gradients) => unknown;
/** For `registerFullBackwardHook`. */
export type BackwardHook = (module: Module, gradInput: Gradients, gradOutput: Gradients) => unknown;

type Hook = (module: Module, ...values: unknown[]) => unknown;
type Forward = (this: Module, ...args: unknown[]) => unknown;

/** The kinds that users register. A `preparation` is the library's own, and can be traced. */
const USERS_KINDS = ['beforeForward', 'afterForward', 'beforeBackward', 'afterBackward'] as const;
export type HookKind = (typeof USERS_KINDS)[number] | 'preparation';

const giveUpTrace = nativeFunction<[reason: string], void>('give_up_trace', 'compile');

/** Whether a hook's result is meant to replace what it was given. An arrow function often returns a count or a Map. */
const isReplacement = (value: unknown): boolean =>
  value instanceof Tensor || Array.isArray(value) || isPlainObject(value);
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [value]);
const needsGradient = (value: unknown): boolean => value instanceof Tensor && value.requiresGrad;

type Tap = (gradients: unknown[]) => unknown[];

/** The identity, whose gradients pass through a `Tap`. */
class Tapped extends CustomFunction {
  static forward(context: FunctionContext, tap: Tap, ...tensors: Tensor[]): Tensor[] {
    context.tap = tap;
    return tensors;
  }

  static backward(context: FunctionContext, ...gradients: Tensor[]): (Tensor | null)[] {
    return [null, ...((context.tap as Tap)(gradients) as (Tensor | null)[])];
  }
}

/** `tap`, for the gradients of the values at `places` among `length`. It holds no tensor, since the graph holds it. */
const tapAt =
  (places: number[], length: number, tap: Tap): Tap =>
  (gradients) => {
    const replaced = tap(Array.from({ length }, (_, place) => gradients[places.indexOf(place)] ?? null));
    return places.map((place) => replaced[place] ?? null);
  };

/** `values`, with the gradients of those that need one passing through `tap`. */
function tapped(values: unknown[], tap: Tap): unknown[] {
  const places = [...values.keys()].filter((place) => needsGradient(values[place]));
  if (places.length === 0) return values;
  const results = Tapped.apply(tapAt(places, values.length, tap), ...places.map((place) => values[place] as Tensor));
  return values.map((value, place) => results[places.indexOf(place)] ?? value);
}

/** The backward hooks' view of one call of `forward`. */
class BackwardPass {
  /** Between the two taps. */
  private gradOutput: unknown[] | null = null;
  private argumentCount = 0;
  private hasTappedArguments = false;

  constructor(private readonly hooks: Hooks) {}

  tapArguments(args: unknown[]): unknown[] {
    this.argumentCount = args.length;
    this.hasTappedArguments = args.some(needsGradient);
    return tapped(args, this.onGradInput);
  }

  tapOutput(output: unknown): unknown {
    const results = tapped(listOf(output), this.onGradOutput);
    return Array.isArray(output) ? results : results[0];
  }

  private readonly onGradOutput: Tap = (gradients) => {
    const gradOutput = this.through('beforeBackward', gradients);
    this.gradOutput = gradOutput;
    // No gradient will reach the arguments, but the hooks are still due.
    if (!this.hasTappedArguments) this.onGradInput(Array(this.argumentCount).fill(null));
    return gradOutput;
  };

  private readonly onGradInput: Tap = (gradients) => {
    const { gradOutput } = this;
    this.gradOutput = null;
    // A second derivative reaches the arguments without passing the results.
    return gradOutput ? this.through('afterBackward', gradients, gradOutput) : gradients;
  };

  private through(kind: HookKind, gradients: unknown[], ...others: unknown[][]): unknown[] {
    const { module } = this.hooks;
    return inCallersScope(gradients, () =>
      this.hooks.of(kind).reduce((given, hook) => {
        const result = hook(module, given, ...others);
        if (!Array.isArray(result)) return given;
        if (result.length === given.length && result.every((each) => each === null || each instanceof Tensor))
          return result;
        const wanted = `a gradient or null for each of ${given.length}`;
        const problem = `a hook of ${module.constructor.name} gave ${describe(result)}, but must give ${wanted}`;
        throw new TensorweftError('AUTOGRAD', `backward: ${problem}`);
      }, gradients),
    );
  }
}

/** One module's hooks, in the order in which they run. */
class Hooks {
  entries: { kind: HookKind; hook: Hook }[] = [];
  /** The module's own `forward` before it was wrapped. Most modules have only their class's. */
  private readonly ownForward: PropertyDescriptor | undefined;
  private wrapper: Forward | undefined;

  constructor(readonly module: Module) {
    this.ownForward = Object.getOwnPropertyDescriptor(module, 'forward');
  }

  of(kind: HookKind): Hook[] {
    return this.entries.filter((entry) => entry.kind === kind).map(({ hook }) => hook);
  }

  /** Sets the hooks. Each change makes a new `forward`, which is how compiled functions notice it. */
  update(entries: Hooks['entries']): void {
    const { module } = this;
    this.entries = entries;
    // The user has wrapped the wrapper, so it must stay.
    if (this.wrapper && module.forward !== this.wrapper) return;
    if (entries.length > 0) {
      this.wrapper = (...args) => this.forward(args);
      Object.defineProperty(module, 'forward', { value: this.wrapper, writable: true, configurable: true });
      return;
    }
    hooksOf.delete(module);
    if (this.ownForward) Object.defineProperty(module, 'forward', this.ownForward);
    else Reflect.deleteProperty(module, 'forward');
  }

  /** Whether the module's `forward` is an own property, apart from the wrapper. */
  get replacesForward(): boolean {
    return this.ownForward !== undefined || this.module.forward !== this.wrapper;
  }

  private forward(given: unknown[]): unknown {
    const { module } = this;
    const has = (kind: HookKind) => this.entries.some((entry) => entry.kind === kind);
    if (isTracing() && USERS_KINDS.some(has)) giveUpTrace('calls a module that has hooks');

    for (const prepare of this.of('preparation')) prepare(module);
    let args = given;
    for (const hook of this.of('beforeForward')) {
      const result = inCallersScope(args, () => hook(module, args));
      if (isReplacement(result)) args = listOf(result);
    }
    const backward = (has('beforeBackward') || has('afterBackward')) && isGradEnabled() ? new BackwardPass(this) : null;
    if (backward) args = backward.tapArguments(args);

    const unhooked: Forward = this.ownForward?.value ?? Object.getPrototypeOf(module).forward;
    let output = unhooked.apply(module, args);
    for (const hook of this.of('afterForward')) {
      const result = inCallersScope([args, output], () => hook(module, args, output));
      if (isReplacement(result)) output = result;
    }
    return backward ? backward.tapOutput(output) : output;
  }
}

const hooksOf = new WeakMap<Module, Hooks>();

export function addHook(module: Module, kind: HookKind, hook: Hook, prepend = false): RemovableHandle {
  const hooks = hooksOf.get(module) ?? new Hooks(module);
  const entry = { kind, hook };
  hooksOf.set(module, hooks);
  hooks.update(prepend ? [entry, ...hooks.entries] : [...hooks.entries, entry]);
  const remove = () => {
    if (hooks.entries.includes(entry)) hooks.update(hooks.entries.filter((each) => each !== entry));
  };
  return { remove, [DISPOSE]: remove } as RemovableHandle;
}

export function removeHook(module: Module, hook: Hook): void {
  const hooks = hooksOf.get(module);
  hooks?.update(hooks.entries.filter((entry) => entry.hook !== hook));
}

/** Whether a module has a `forward` of its own, other than the wrapper that runs its hooks. */
export const hasOwnForward = (module: Module): boolean =>
  hooksOf.get(module)?.replacesForward ?? Object.hasOwn(module, 'forward');

/** Gives `copy`, whose properties are those of `original`, the same hooks. */
export function copyHooks(original: Module, copy: Module): void {
  const hooks = hooksOf.get(original);
  if (!hooks) return;
  Reflect.deleteProperty(copy, 'forward');
  for (const { kind, hook } of hooks.entries) addHook(copy, kind, hook);
}
