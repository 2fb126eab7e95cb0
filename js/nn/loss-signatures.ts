// TypeScript explains a failed call by its last overload. For the usual call of a loss, with its options by name, this
// adds one, so that a wrong `reduction` is answered with the right ones and not with the union in `Arguments`.
import type { Op } from '../ops/op.js';
import type { Parameter, Parameters } from '../ops/parameters.js';
import type { Tensor } from '../tensor.js';

type TypeOf<Each> = Each extends Parameter<string, infer Type> ? Type : never;

type Positional<P> = P extends readonly [infer First extends { optional: false }, ...infer Rest]
  ? [TypeOf<First>, ...Positional<Rest>]
  : [];

/** The required arguments by position, and then the others by name. */
export type UsualArguments<P extends Parameters> = [
  ...Positional<P>,
  { [Each in P[number] as Each['optional'] extends true ? Each['name'] : never]?: TypeOf<Each> },
];

export type LossOp<P extends Parameters> = Op<P> & ((...args: UsualArguments<P>) => Tensor);
