import { TensorweftError } from '../errors.js';
import { noGrad } from '../grad-mode.js';
import { type Arguments, bind, flag } from '../ops/parameters.js';
import { DISPOSE, isMap } from '../runtime/lifetime.js';
import { NativeFunction } from '../runtime/message.js';
import { type Destination, resolveDestination, Tensor } from '../tensor.js';
import { Buffer, Parameter } from './state.js';

/** Tensors by their dotted names, as in PyTorch. */
export type StateDict = Record<string, Tensor>;

export interface IncompatibleKeys {
  missingKeys: string[];
  unexpectedKeys: string[];
}

const LOAD_OPTIONS = [flag('strict', true)] as const;
const relocate = new NativeFunction('relocate', 'to', ['input', 'dtype', 'device']);

/** Each value once, under its first name. */
function distinct<T>(entries: [string, T][]): [string, T][] {
  const seen = new Set<T>();
  return entries.filter(([, value]) => !seen.has(value) && seen.add(value));
}

/**
 * The base of every network. Its members are the parameters, buffers and modules among its own properties, and their
 * property names are their state keys.
 */
export abstract class Module {
  training = true;

  abstract forward(...inputs: never[]): unknown;

  /** The modules that are this one's own properties. */
  namedChildren(): [string, Module][] {
    return Object.entries(this).filter((entry): entry is [string, Module] => entry[1] instanceof Module);
  }

  children(): Module[] {
    return this.namedChildren().map(([, child]) => child);
  }

  /** This module and all those inside it. */
  modules(): Module[] {
    return [...new Set([this, ...this.children().flatMap((child) => child.modules())])];
  }

  namedParameters(): [string, Parameter][] {
    return distinct(members(this).filter((entry): entry is [string, Parameter] => entry[1] instanceof Parameter));
  }

  parameters(): Parameter[] {
    return this.namedParameters().map(([, parameter]) => parameter);
  }

  namedBuffers(): [string, Buffer][] {
    return distinct(members(this).filter((entry): entry is [string, Buffer] => entry[1] instanceof Buffer));
  }

  buffers(): Buffer[] {
    return this.namedBuffers().map(([, buffer]) => buffer);
  }

  /** Sets `training` here and in every module inside. */
  train(mode = true): this {
    this.training = mode;
    for (const child of this.children()) child.train(mode);
    return this;
  }

  eval(): this {
    return this.train(false);
  }

  /** Moves all parameters and buffers, or converts the floating ones. Each stays the same object. */
  to(...destination: Destination[]): this {
    const { dtype, device } = resolveDestination(destination);
    if (dtype && !dtype.startsWith('float')) {
      throw new TensorweftError(
        'INVALID_DTYPE',
        `to: a module can be converted only to a floating dtype, not ${dtype}`,
      );
    }
    for (const [, member] of members(this)) {
      relocate.call([
        member,
        dtype && member.dtype.startsWith('float') ? dtype : member.dtype,
        device ?? member.device,
      ]);
    }
    return this;
  }

  /** Drops every parameter's gradient. */
  zeroGrad(): void {
    for (const parameter of this.parameters()) parameter.grad = null;
  }

  /** New handles for the elements of every parameter and persistent buffer. */
  stateDict(): StateDict {
    return Object.assign(
      Object.create(null),
      Object.fromEntries(persistent(this).map(([key, value]) => [key, value.detach()])),
    );
  }

  /** Copies `state` into the members. If any shape differs, or when `strict` any key, it throws and changes nothing. */
  loadStateDict(state: StateDict | Map<string, Tensor>, ...options: Arguments<typeof LOAD_OPTIONS>): IncompatibleKeys {
    const { strict } = bind('loadStateDict', LOAD_OPTIONS, options);
    const given = isMap(state) ? state : new Map(Object.entries(state));
    const own = new Map(persistent(this));
    // PyTorch also excuses this counter, which older files lack.
    const missingKeys = [...own.keys()].filter((key) => !given.has(key) && !key.endsWith('num_batches_tracked'));
    const unexpectedKeys = [...given.keys()].filter((key) => !own.has(key));
    const pairs = [...own]
      .filter(([key]) => given.has(key))
      .map(([key, member]) => ({ key, member, source: given.get(key) }));

    const problems = pairs.flatMap(({ key, member, source }) => {
      if (!(source instanceof Tensor)) return `${key} is not a tensor`;
      const [wanted, found] = [member.shape.join(', '), source.shape.join(', ')];
      return wanted === found ? [] : `${key} has shape [${found}], but the module's has [${wanted}]`;
    });
    if (strict && missingKeys.length > 0) problems.push(`missing keys: ${missingKeys.join(', ')}`);
    if (strict && unexpectedKeys.length > 0) problems.push(`unexpected keys: ${unexpectedKeys.join(', ')}`);
    if (problems.length > 0) throw new TensorweftError('INVALID_ARGUMENT', `loadStateDict: ${problems.join('; ')}`);

    noGrad(() => {
      for (const { member, source } of pairs) member.copy_(source as Tensor);
    });
    return { missingKeys, unexpectedKeys };
  }

  /** Disposes of every parameter, gradient and buffer. */
  dispose(): void {
    for (const [, member] of members(this)) member.dispose();
  }

  [DISPOSE](): void {
    this.dispose();
  }
}

/** Every parameter and buffer in a module, under each of its names. */
function members(module: Module, prefix = ''): [string, Parameter | Buffer][] {
  const own = Object.entries(module).filter(([, value]) => value instanceof Parameter || value instanceof Buffer);
  return [
    ...own.map(([name, member]): [string, Parameter | Buffer] => [prefix + name, member]),
    ...module.namedChildren().flatMap(([name, child]) => members(child, `${prefix}${name}.`)),
  ];
}

function persistent(module: Module): [string, Tensor][] {
  return members(module).filter(([, member]) => !(member instanceof Buffer) || member.persistent);
}
