import type { Tensor } from '../index.js';
import type { Call } from './call.js';
import type { Literal, Value } from './values.js';

/** Computes a node's only output, or all of them. It may return its inputs, but must not write to them. */
export type Lowering = (call: Call) => Tensor | Literal | (Value | undefined)[];

/** How an operator is computed, and what planning needs to know of it. */
export interface Operator {
  lower: Lowering;
  /** The inputs whose elements JavaScript needs, such as a shape or an axis. */
  reads?: readonly number[];
  /** The inputs that are not to be trained, besides those. */
  frozen?: readonly number[];
  /** It looks only at its input's shape, and gives a literal. */
  measures?: boolean;
  /** Small inputs can give a large result, which belongs on the device. */
  grows?: boolean;
  /** It cannot be worked out ahead of time or on the host: it is random, or it gives sequences. */
  opaque?: boolean;
  /** Its shapes or its work depend on its inputs' elements, so it cannot be compiled. */
  eager?: boolean;
}

export type Operators = Record<string, Operator | Lowering>;

/** An operator that needs the elements of some of its inputs. */
export const reading = (reads: readonly number[], lower: Lowering): Operator => ({ reads, lower });

/** One that also makes a tensor of a size that those inputs give. */
export const generating = (reads: readonly number[], lower: Lowering): Operator => ({ reads, lower, grows: true });

/** Whether the same inputs always give the same tensors, with no help from a subgraph. */
export const isPure = ({ opaque, eager }: Operator): boolean => !opaque && !eager;
