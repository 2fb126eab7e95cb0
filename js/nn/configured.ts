// Base classes for the built-in modules. A module's options are declared and parsed like an op's parameters.
import { describe } from '../errors.js';
import { empty } from '../ops/creation.js';
import { type Arguments, device, type Parameters, refuse, type Values } from '../ops/parameters.js';
import { followingDefault } from '../runtime/defaults.js';
import { guard, unobserved } from '../runtime/guards.js';
import { scope } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { Device, DType } from '../types.js';
import { Module, type StrictModule, SUBMODULES } from './module.js';
import { checkOption, floatingDtype, options, toggle } from './options.js';
import { expandedScalar, isSkippingInit } from './placeholders.js';
import { Buffer, Parameter } from './state.js';

export const bias = toggle('bias', true);
/** Where a module's members are made, and in what dtype. */
export const placement = [device, followingDefault(floatingDtype('dtype', 'float32'))] as const;

/** Options used only to create members. They are not properties: `bias` names a member, and `to` changes the others. */
export interface FactoryOptions {
  bias: boolean;
  device: Device;
  dtype: Extract<DType, `${string}float${string}`>;
}

const FACTORY_OPTIONS = ['bias', 'device', 'dtype'];
const OPTIONS = Symbol('options');

/** The `bias`, `device` and `dtype` that a module was given. */
export function factoryOptions(module: Module): FactoryOptions {
  const { bias, device, dtype } = Reflect.get(module, OPTIONS);
  return { bias, device, dtype };
}

/** The class of a module whose options are properties. `Members` adds properties, or overrides their types. */
export type Configured<P extends Parameters, Members = unknown> = new (
  ...args: Arguments<P>
) => StrictModule & Omit<Values<P>, keyof FactoryOptions | keyof Members> & Members;

/** The base of a module with these options. `problem` validates them together, before anything is allocated. */
export function configured<const P extends Parameters>(
  parameters: P,
  problem?: (values: Values<P>) => string | false,
): Configured<P> {
  abstract class WithOptions extends Module {
    /** The API report reads the defaults from here. */
    static readonly parameters = parameters;
    readonly [OPTIONS]: Record<string, unknown>;

    constructor(...args: unknown[]) {
      super();
      const values = options(new.target.name, parameters, args);
      const violation = problem?.(values);
      if (violation) refuse(new.target.name, violation);
      this[OPTIONS] = values;
    }

    override extraRepr(): string {
      if (this[SUBMODULES]().length > 0) return '';
      return parameters
        .map(({ name }) => [name, name === 'bias' ? factoryOptions(this).bias : Reflect.get(this, name)])
        .filter(([, value]) => value !== null && value !== undefined)
        .map(([name, value]) => `${name}=${describe(value)}`)
        .join(', ');
    }
  }
  // Accessors, so that an option is checked when it is assigned, and compiled functions notice.
  for (const parameter of parameters.filter(({ name }) => !FACTORY_OPTIONS.includes(name))) {
    Object.defineProperty(WithOptions.prototype, parameter.name, {
      get(this: WithOptions) {
        const values = unobserved(this)[OPTIONS];
        return guard(this, parameter, () => values[parameter.name]);
      },
      set(this: WithOptions, value: unknown) {
        checkOption(this.constructor.name, parameter, value);
        this[OPTIONS][parameter.name] = value;
      },
    });
  }
  return WithOptions as unknown as Configured<P>;
}

type Rest<P> = P extends readonly [unknown, ...infer Others extends Parameters] ? Others : never;
type AnyOp = { (...args: never): unknown; parameters: Parameters };

/** The options that a module has now, by name. */
export const optionsOf = (module: Module, parameters: Parameters) =>
  Object.fromEntries(parameters.map(({ name }) => [name, Reflect.get(module, name)]));

/** A module with one input. */
export interface Unary {
  /** Applies the module to `input`. */
  forward(input: Tensor): Tensor;
}

/** A module from one tensor to one tensor. */
export interface Layer extends Module {
  forward(input: Tensor): Tensor;
}

/** The module for an op of one tensor. Its options are the op's other parameters, unless they are listed. */
export function wrapping<Op extends { parameters: Parameters }>(op: Op): Configured<Rest<Op['parameters']>, Unary>;
export function wrapping<const P extends Parameters, Members = Unary>(
  op: (...args: never) => unknown,
  parameters: P,
): Configured<P, Members>;
export function wrapping(op: unknown, parameters = (op as AnyOp).parameters.slice(1) as Parameters): unknown {
  return class extends (configured(parameters) as unknown as typeof Module) {
    forward(...args: unknown[]): unknown {
      if (args.length !== 1) refuse(this.constructor.name, `forward takes 1 argument, but got ${args.length}`);
      return (op as (...args: unknown[]) => unknown)(args[0], optionsOf(this, parameters));
    }
  };
}

/** Sets a new member's elements. */
export type Fill = (tensor: Tensor) => Tensor;

export const filledWith =
  (value: number): Fill =>
  (tensor) =>
    tensor.fill_(value);
/** Uniform within ±1 / √`inputs`: PyTorch's default for most weights. */
export const fanInUniform =
  (inputs: number): Fill =>
  (tensor) => {
    const bound = inputs > 0 ? inputs ** -0.5 : 0;
    return tensor.uniform_(-bound, bound);
  };

/** A parameter on the device, and in the dtype, that `module` was given. */
export function newParameter(module: Module, shape: readonly number[], fill: Fill): Parameter {
  const { device, dtype } = factoryOptions(module);
  return scope(
    () =>
      new Parameter(isSkippingInit() ? expandedScalar(shape, dtype, device) : fill(empty(shape, { device, dtype }))),
  );
}

/** The same, or null if `module` was told to have no biases. */
export const newBias = (module: Module, shape: readonly number[], fill: Fill): Parameter | null =>
  factoryOptions(module).bias ? newParameter(module, shape, fill) : null;

/** A buffer on the device that `module` was given. */
export function newBuffer(
  module: Module,
  shape: readonly number[],
  fill: Fill,
  dtype: DType = factoryOptions(module).dtype,
): Buffer {
  return scope(() => new Buffer(fill(empty(shape, { device: factoryOptions(module).device, dtype }))));
}
