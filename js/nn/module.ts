import { describe, TensorweftError } from '../errors.js';
import { noGrad } from '../grad-mode.js';
import type { RemovableHandle } from '../hooks.js';
import { type Arguments, byName, refuse } from '../ops/parameters.js';
import { QuantizedTensor } from '../quantized.js';
import { guard, guardList, isTracing, Observed, observed, unobserved } from '../runtime/guards.js';
import { DISPOSE, disposerOf } from '../runtime/lifetime.js';
import { NativeFunction } from '../runtime/message.js';
import { type Destination, resolveDestination, type Tensor, TRACKING } from '../tensor.js';
import { isFloating } from '../types.js';
import {
  addHook,
  type BackwardHook,
  type BackwardPreHook,
  type ForwardHook,
  type ForwardPreHook,
  type HookKind,
} from './hooks.js';
import { loadState } from './load-state.js';
import { aFunction, checkOption, options, text, toggle } from './options.js';
import { isPlaceholder, makePlaceholder } from './placeholders.js';
import { savedEntries } from './quantized-state.js';
import { type Slot, TAKES_QUANTIZED_WEIGHT, tensorsOf } from './slots.js';
import { Buffer, Parameter } from './state.js';
import { PREFIXED, StateCheck, type StateDict, toStateDict, type WeightsLike } from './state-dict.js';
import { warnOfStrays } from './strays.js';

/** The keys that a lenient `loadStateDict` passed over. */
export interface IncompatibleKeys {
  missingKeys: string[];
  unexpectedKeys: string[];
}

// Internal methods are keyed by symbols, so that a subclass may give its members any names.
export const SUBMODULES = Symbol('submodules');
export const DESCRIBE_CHILDREN = Symbol('describeChildren');

/** The methods that are newer than the first release. A child of a container may have one of these names. */
export const SHADOWABLE = [
  'getSubmodule',
  'registerForwardHook',
  'registerForwardPreHook',
  'registerFullBackwardHook',
  'registerFullBackwardPreHook',
];

const LOADING = [toggle('strict', true), toggle('assign', false), byName(PREFIXED[0])] as const;
const NAMING = [byName(PREFIXED[0])] as const;
export const ZEROING = [toggle('setToNone', true)] as const;
const LISTING = [...PREFIXED, toggle('recurse', true)] as const;
const RECURSING = [toggle('recurse', true)] as const;
const MODE = [toggle('mode', true)] as const;
const TARGET = [text('target')] as const;
const HOOKING = [toggle('prepend', false)] as const;
const relocate = new NativeFunction('relocate', 'to', ['input', 'dtype', 'device']);
/** Not a private field, which is slow to read on a proxy. */
const inEvalMode = new WeakSet<Module>();
const disposeOfMember = disposerOf("its module's dispose()");

type Named<T> = [name: string, value: T];

const dotted = (prefix: string, name: string): string => (prefix ? `${prefix}.${name}` : name);
const unnamed = <T>(entries: Named<T>[]): T[] => entries.map(([, value]) => value);

/** Each value once, under its first name. */
function distinct<T>(entries: Named<T>[]): Named<T>[] {
  const seen = new Set<T>();
  return entries.filter(([, value]) => !seen.has(value) && seen.add(value));
}

/**
 * A module's own properties of one type. A trace depends on just this list, where `Object.entries(module)` would make it
 * depend on every property.
 */
export function ownMembers<T>(module: Module, type: abstract new (...args: never) => T): Named<T>[] {
  const list = () => Object.entries(unobserved(module)).filter(([, value]) => value instanceof type);
  if (isTracing()) guardList(module, type, () => list().flat());
  return list();
}

/** Each module under each of its names, a parent before its children. */
function walk(module: Module, prefix = '', outer: Module[] = []): Named<Module>[] {
  if (outer.includes(module)) {
    const message = `Module: '${prefix}' is a module that it lies inside; keep a link to a parent in a #private field`;
    throw new TensorweftError('INVALID_ARGUMENT', message);
  }
  const inner = module[SUBMODULES]().flatMap(([name, child]) => walk(child, dotted(prefix, name), [...outer, module]));
  return [[prefix, module], ...inner];
}

/** The members of one type, under each of their names. */
function members<T extends Tensor>(modules: Named<Module>[], type: new (...args: never) => T): Named<T>[] {
  // A loop, because `zeroGrad` runs this in every step, and flatMap is slower.
  const found: Named<T>[] = [];
  for (const [prefix, module] of modules)
    for (const [name, value] of ownMembers(module, type)) found.push([dotted(prefix, name), value]);
  return found;
}

/** The parameters that a value is or holds. A link from `holder` to a module that it lies inside counts for none. */
function parametersOf(value: unknown, holder: Module): Parameter[] {
  if (!(value instanceof Module)) return value instanceof Parameter ? [value] : [];
  const modules = walk(value);
  return unnamed(modules).includes(holder) ? [] : unnamed(members(modules, Parameter));
}

/** Every place that holds a parameter, a buffer or a quantised weight, in the order of the state keys. */
export function slotsOf(module: Module): Slot[] {
  return walk(module).flatMap(([ownerName, owner]) =>
    [...ownMembers(owner, QuantizedTensor), ...ownMembers(owner, Parameter), ...ownMembers(owner, Buffer)].map(
      ([property, member]) => ({ key: dotted(ownerName, property), owner, ownerName, property, member }),
    ),
  );
}

const persistentSlots = (module: Module) =>
  slotsOf(module).filter(({ member }) => !(member instanceof Buffer) || member.persistent);

function register(caller: string, module: Module, kind: HookKind, hook: unknown, args: unknown[]): RemovableHandle {
  checkOption(caller, aFunction()('hook'), hook);
  return addHook(module, kind, hook as never, options(caller, HOOKING, args).prepend);
}

/** `zeroGrad`, for modules and optimisers. */
export function zeroGradients(parameters: Tensor[], args: readonly unknown[]): void {
  const { setToNone } = options('zeroGrad', ZEROING, args);
  for (const parameter of parameters) {
    if (setToNone) parameter.grad = null;
    else noGrad(() => parameter.grad?.zero_());
  }
}

/**
 * The base of every network. Its members are the parameters, buffers, quantised weights and modules among its own properties, and their
 * property names are their state keys.
 */
export abstract class Module extends Observed {
  /** Whether dropout and normalisation behave as in training. */
  get training(): boolean {
    return guard(this, MODE, () => !inEvalMode.has(unobserved(this)));
  }

  set training(mode: boolean) {
    checkOption('train', MODE[0], mode);
    if (mode) inEvalMode.delete(unobserved(this));
    else inEvalMode.add(unobserved(this));
  }

  /** Computes the module's result. */
  // biome-ignore lint/suspicious/noExplicitAny: a caller that knows only that this is a module must be able to call it.
  abstract forward(...inputs: any[]): any;

  /** @internal The modules among the own properties, in order, with repeats. */
  [SUBMODULES](): Named<Module>[] {
    return ownMembers(this, Module);
  }

  /** @internal */
  [TAKES_QUANTIZED_WEIGHT](): boolean {
    return false;
  }

  /** The modules that are this one's own properties, with their names. */
  namedChildren(): [string, Module][] {
    return distinct(this[SUBMODULES]());
  }

  /** The modules that are this one's own properties. */
  children(): Module[] {
    return unnamed(this.namedChildren());
  }

  /** This module, whose name is `prefix`, and all those inside it. */
  namedModules(...args: Arguments<typeof NAMING>): [string, Module][] {
    return distinct(walk(this, options('namedModules', NAMING, args).prefix));
  }

  /** This module and all those inside it. */
  modules(): Module[] {
    return unnamed(this.namedModules());
  }

  /** The module inside this one that has a dotted name, such as 'layers.0.conv'. */
  getSubmodule(...args: Arguments<typeof TARGET>): Module {
    const { target } = options('getSubmodule', TARGET, args);
    return (target === '' ? [] : target.split('.')).reduce((parent: Module, name) => {
      const children = new Map(parent[SUBMODULES]());
      const known = children.size > 0 ? `it has ${[...children.keys()].join(', ')}` : 'it has none';
      const problem = `in ${describe(target)}, ${parent.constructor.name} has no module ${describe(name)}; ${known}`;
      return children.get(name) ?? refuse('getSubmodule', problem);
    }, this);
  }

  /** Each parameter, under its first state key. */
  namedParameters(...args: Arguments<typeof LISTING>): [string, Parameter][] {
    const { prefix, recurse } = options('namedParameters', LISTING, args);
    const modules: Named<Module>[] = recurse ? walk(this, prefix) : [[prefix, this]];
    const found = distinct(members(modules, Parameter));
    if (recurse) warnOfStrays(unnamed(modules), unnamed(found), parametersOf);
    return found;
  }

  /** Each parameter, once. */
  parameters(...args: Arguments<typeof RECURSING>): Parameter[] {
    return unnamed(this.namedParameters(options('parameters', RECURSING, args)));
  }

  /** Each buffer, under its first name. */
  namedBuffers(...args: Arguments<typeof LISTING>): [string, Buffer][] {
    const { prefix, recurse } = options('namedBuffers', LISTING, args);
    return distinct(members(recurse ? walk(this, prefix) : [[prefix, this]], Buffer));
  }

  /** Each buffer, once. */
  buffers(...args: Arguments<typeof RECURSING>): Buffer[] {
    return unnamed(this.namedBuffers(options('buffers', RECURSING, args)));
  }

  /** Calls `visit` on every module inside this one, and then on this one. */
  apply(visit: (module: Module) => void): this {
    for (const child of this.children()) child.apply(visit);
    visit(this);
    return this;
  }

  /** Calls `hook` before each `forward`. If it returns a tensor or an array, those become the arguments. */
  registerForwardPreHook(hook: ForwardPreHook, ...args: Arguments<typeof HOOKING>): RemovableHandle {
    return register('registerForwardPreHook', this, 'beforeForward', hook, args);
  }

  /** Calls `hook` after each `forward`. If it returns a tensor, an array or a plain object, that becomes the result. */
  registerForwardHook<Output = Tensor>(hook: ForwardHook<Output>, ...args: Arguments<typeof HOOKING>): RemovableHandle {
    return register('registerForwardHook', this, 'afterForward', hook, args);
  }

  /** Calls `hook` with the gradients of the results, before they flow into the module. It may return others. */
  registerFullBackwardPreHook(hook: BackwardPreHook, ...args: Arguments<typeof HOOKING>): RemovableHandle {
    return register('registerFullBackwardPreHook', this, 'beforeBackward', hook, args);
  }

  /** Calls `hook` with the gradients of the arguments and of the results. It may return others for the arguments. */
  registerFullBackwardHook(hook: BackwardHook, ...args: Arguments<typeof HOOKING>): RemovableHandle {
    return register('registerFullBackwardHook', this, 'afterBackward', hook, args);
  }

  /** Sets `training` here and in every module inside. */
  train(...args: Arguments<typeof MODE>): this {
    const { mode } = options('train', MODE, args);
    this.training = mode;
    for (const child of this.children()) child.train(mode);
    return this;
  }

  /** `train(false)`. */
  eval(): this {
    return this.train(false);
  }

  /** Thaws or freezes every parameter. */
  requiresGrad_(...args: Arguments<typeof TRACKING>): this {
    const { requiresGrad } = options('requiresGrad_', TRACKING, args);
    for (const parameter of this.parameters()) parameter.requiresGrad = requiresGrad;
    return this;
  }

  /** Moves all members, or converts the floating parameters and buffers. Each stays the same object. */
  to(...destination: Destination[]): this {
    const { dtype, device } = resolveDestination(destination);
    if (dtype && !isFloating(dtype)) {
      const message = `to: a module can be converted only to a floating dtype, not ${dtype}`;
      throw new TensorweftError('INVALID_DTYPE', message);
    }
    for (const { member } of slotsOf(this)) {
      for (const tensor of tensorsOf(member)) {
        const converts = dtype && isFloating(tensor.dtype) && !(member instanceof QuantizedTensor);
        const target = [converts ? dtype : tensor.dtype, device ?? tensor.device] as const;
        if (isPlaceholder(tensor)) makePlaceholder(tensor, ...target);
        else relocate.call([tensor, ...target]);
      }
    }
    return this;
  }

  /** Drops every parameter's gradient, or if `setToNone` is false, fills it with zeros. */
  zeroGrad(...args: Arguments<typeof ZEROING>): void {
    zeroGradients(this.parameters(), args);
  }

  /** New handles for the elements of every parameter, persistent buffer and quantised weight. */
  stateDict(...args: Arguments<typeof PREFIXED>): StateDict {
    const { prefix } = options('stateDict', PREFIXED, args);
    return toStateDict(
      persistentSlots(this).flatMap(({ key, member }) => savedEntries(key, member)),
      prefix,
    );
  }

  /**
   * Copies `state`, or the part of it whose keys start with `prefix`, into the members. With `assign`, the members
   * share its tensors instead, and take their dtypes and devices. If any shape differs, or when `strict` any key, it
   * lists them all in an error and changes nothing.
   */
  loadStateDict(state: WeightsLike, ...args: Arguments<typeof LOADING>): IncompatibleKeys {
    const { strict, prefix, assign } = options('loadStateDict', LOADING, args);
    const check = new StateCheck(state, prefix);
    loadState(persistentSlots(this), check, strict, assign);
    return { missingKeys: check.missingKeys, unexpectedKeys: check.unexpectedKeys };
  }

  /** What `toString` shows besides the children. */
  extraRepr(): string {
    return '';
  }

  /** @internal A line, or an indented block, for each child. */
  [DESCRIBE_CHILDREN](): string[] {
    return this[SUBMODULES]().map(([name, child]) => `(${name}): ${child}`);
  }

  /** The tree of modules, laid out as PyTorch prints it. */
  override toString(): string {
    const [own, children] = [this.extraRepr(), this[DESCRIBE_CHILDREN]()];
    const block = `\n${(own ? [own, ...children] : children).join('\n')}`.replaceAll('\n', '\n  ');
    return `${this.constructor.name}(${children.length > 0 ? `${block}\n` : own})`;
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return observed(this).toString();
  }

  /** Disposes of every parameter, gradient, buffer and quantised weight. */
  dispose(): void {
    for (const { member } of slotsOf(this)) tensorsOf(member).forEach(disposeOfMember);
  }

  [DISPOSE](): void {
    this.dispose();
  }
}

/** For intersections. In `Module & { forward(x: Tensor): Tensor }`, the `forward` of `Module` would match every call. */
export declare abstract class StrictModule extends Module {
  abstract override forward(...inputs: never[]): unknown;
}
