// The types of the transforms' results. `Settings` is the list of arguments that follow the function.
import type { Tensor } from '../tensor.js';
import type { Ints } from '../types.js';
import type { TreeOf } from './tree.js';

/** The `argnums` among a transform's settings. */
export type Argnums<Settings extends readonly unknown[]> = Settings[0] extends { argnums: infer N }
  ? N
  : Settings[0] extends Ints
    ? Settings[0]
    : 0;

/** Whether a transform's settings have `hasAux`. */
export type HasAux<Settings extends readonly unknown[]> = true extends {
  [I in keyof Settings]: Settings[I] extends true | { hasAux: true } ? true : false;
}[number]
  ? true
  : false;

/** The argument that `argnums` picks, or an array of those that it does. */
export type Picked<Args extends unknown[], N> = N extends readonly number[]
  ? { [I in keyof N]: Args[N[I] & number] }
  : Args[N & number];

/** The part of a function's result that is differentiated. */
export type Main<Result, Settings extends readonly unknown[]> =
  HasAux<Settings> extends true ? (Result extends readonly [infer First, unknown] ? First : Tensor) : Result;

/** The second part of a result [result, aux]. */
export type Aux<Result> = Result extends readonly [unknown, infer Second]
  ? Second
  : Result extends readonly (infer Item)[]
    ? Item
    : never;

/** `Value`, or with `hasAux`, [Value, aux]. */
export type WithAux<Value, Result, Settings extends readonly unknown[]> =
  HasAux<Settings> extends true ? [Value, Aux<Result>] : Value;

/** A tensor for each of those in the arguments that `argnums` picks. */
export type Gradient<Args extends unknown[], Settings extends readonly unknown[]> = TreeOf<
  Picked<Args, Argnums<Settings>>
>;

/** A `Gradient` for each tensor in the function's result. */
export type Jacobian<Args extends unknown[], Result, Settings extends readonly unknown[]> = WithAux<
  TreeOf<Main<Result, Settings>, Gradient<Args, Settings>>,
  Result,
  Settings
>;
