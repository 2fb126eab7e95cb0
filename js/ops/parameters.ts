// Ops' parameters. One declaration gives a parameter's name and default at run time, and also its static type.
import type { Complex } from '../complex.js';
import { TensorweftError } from '../errors.js';
import { followingDefault } from '../runtime/defaults.js';
import { Handle, isPlainObject } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { Device, DType, Ints, Operand, Scalar } from '../types.js';

export interface Parameter<Name extends string = string, Type = unknown, Optional extends boolean = boolean> {
  readonly name: Name;
  readonly optional: Optional;
  readonly fallback?: Type;
  /** Whether it is variadic, so that `zeros(2, 3)` means `zeros([2, 3])`. */
  readonly spreads?: boolean;
  /** Whether it is keyword-only. If so, all later parameters are too. */
  readonly byName?: boolean;
  /** Whether its value can be a plain object, which would otherwise be taken for the object of named arguments. */
  readonly takesObject?: boolean;
  /** Its name in another of PyTorch's overloads. */
  readonly alias?: string;
}

export type Parameters = readonly Parameter[];
type TypeOf<P> = P extends Parameter<string, infer Type> ? Type : never;
type ItemOf<P> = Extract<TypeOf<P>, readonly unknown[]>[number];

/** Every parameter's value, by name. */
export type Values<P extends Parameters> = { [Each in P[number] as Each['name']]: TypeOf<Each> };

type Named<P extends Parameters, Extra = unknown> = object &
  Extra & {
    [Each in P[number] as Each['optional'] extends true ? never : Each['name']]: TypeOf<Each>;
  } & { [Each in P[number] as Each['optional'] extends true ? Each['name'] : never]?: TypeOf<Each> };

/**
 * Every valid argument list: some arguments by position, and the rest by name in a trailing object, with any `Extra`
 * names.
 */
export type Arguments<P extends Parameters, Extra = unknown> = P extends readonly [
  infer First extends Parameter,
  ...infer Rest extends Parameters,
]
  ?
      | (P[number]['optional'] extends true ? [] : never)
      | [Named<P, Extra>]
      | (First extends { alias: infer Alias extends string } ? [Record<Alias, TypeOf<First>> & Named<Rest>] : never)
      | (First extends { byName: true }
          ? never
          : [TypeOf<First> | (First['optional'] extends true ? undefined : never), ...Arguments<Rest, Extra>])
      | (First extends { spreads: true } ? ItemOf<First>[] | [...ItemOf<First>[], Named<Rest, Extra>] : never)
  : [] | (unknown extends Extra ? never : [Extra]);

/** What an op takes by name besides its parameters. */
export interface Out {
  /** The tensor to write the result to, or one tensor for each result. */
  out?: Tensor | readonly Tensor[] | null;
}

export interface Kind<Type> {
  <const Name extends string>(name: Name): Parameter<Name, Type, false>;
  <const Name extends string>(name: Name, fallback: Type): Parameter<Name, Type, true>;
  <const Name extends string>(name: Name, fallback: null): Parameter<Name, Type | null, true>;
}

/** Returns a function that declares parameters of type `Type`. A parameter is required unless it is given a default. */
export function kind<Type>(): Kind<Type> {
  return ((name: string, ...fallback: unknown[]) => ({
    name,
    optional: fallback.length > 0,
    fallback: fallback[0],
  })) as Kind<Type>;
}

export const tensor = kind<Tensor>();
export const tensors = kind<readonly Tensor[]>();
export const operand = kind<Operand | Complex>();
export const scalar = kind<Scalar | Complex>();
export const number = kind<number>();
export const numberOrComplex = kind<number | Complex>();
export const ints = kind<Ints>();
export const flag = kind<boolean>();

export const spread = <const Name extends string>(name: Name) => ({ ...ints(name), spreads: true as const });

export const spreadTensors = <const Name extends string>(name: Name) => ({ ...tensors(name), spreads: true as const });

/**
 * Makes a parameter keyword-only. Used where PyTorch has an earlier parameter that we lack, to keep its position free.
 */
export const byName = <P extends Parameter>(parameter: P) => ({ ...parameter, byName: true as const });

export const fusedActivation = kind<'relu' | 'relu6' | 'sigmoid' | 'tanh' | 'silu' | 'hardswish' | 'gelu'>()(
  'activation',
  null,
);
export const input = tensor('input');
export const other = operand('other');
export const dim = number('dim');
export const keepdim = flag('keepdim', false);
export const dtype = kind<DType>()('dtype', null);
export const floatDtype = followingDefault(kind<DType>()('dtype', 'float32'));
export const device = followingDefault(kind<Device>()('device', 'cpu'));
export const anyDevice = kind<Device>()('device', null);
export const requiresGrad = flag('requiresGrad', false);

export function refuse(caller: string, problem: string): never {
  throw new TensorweftError('INVALID_ARGUMENT', `${caller}: ${problem}`);
}

/** Matches a call's positional and named arguments to `parameters`, and fills in defaults. It overwrites `args`. */
export function resolve(caller: string, parameters: Parameters, args: unknown[]): unknown[] {
  const last = args[args.length - 1];
  const named =
    !(last instanceof Handle) &&
    isPlainObject(last) &&
    !(args.length === 1 && parameters[0]?.takesObject && !(parameters[0].name in last))
      ? (args.pop() as Record<string, unknown>)
      : undefined;
  for (let i = 0; i < args.length; i++) {
    const parameter = parameters[i];
    if (parameter?.spreads && !Array.isArray(args[i])) args.push(args.splice(i));
    else if (parameter?.byName) refuse(caller, `${parameter.name} can be given only by name, in a trailing object`);
  }
  if (args.length > parameters.length)
    refuse(caller, `takes at most ${parameters.length} arguments, but got ${args.length}`);

  for (const key in named) {
    const index = parameters.findIndex(({ name, alias }) => name === key || alias === key);
    if (index < 0)
      refuse(caller, `there is no parameter '${key}'; there are ${parameters.map(({ name }) => name).join(', ')}`);
    if (args[index] !== undefined) refuse(caller, `${key} was given both by position and by name`);
    args[index] = named[key];
  }
  for (let i = 0; i < parameters.length; i++) {
    if (args[i] !== undefined) continue;
    const { name, optional, fallback } = parameters[i] as Parameter;
    args[i] = optional ? fallback : refuse(caller, `${name} is missing`);
  }
  return args;
}

/** Like `resolve`, but returns the values keyed by parameter name. */
export function bind<const P extends Parameters>(caller: string, parameters: P, args: readonly unknown[]): Values<P> {
  const values = resolve(caller, parameters, [...args]);
  return Object.fromEntries(parameters.map(({ name }, index) => [name, values[index]])) as Values<P>;
}
