import type { Tensor } from '../index.js';
import type { Call } from './call.js';
import type { Literal, Value } from './values.js';

/** Computes a node's only output, or all of them. It may return its inputs, but must not write to them. */
export type Lowering = (call: Call) => Tensor | Literal | (Value | undefined)[];

/** How an operator is computed, and what the planner needs to know about it. */
export interface Operator {
  lower: Lowering;
  /** The inputs whose elements JavaScript reads, such as a shape or an axis. */
  hostInputs?: readonly number[];
  /** The inputs that a trainable model does not train. Host inputs are never trained either. */
  frozen?: readonly number[];
  /** The operator reads only its input's shape, and returns a literal. */
  shapeOnly?: boolean;
  /** Small inputs can give a large result, so the operator is not constant-folded and runs on the device. */
  expands?: boolean;
  /** The operator is random or returns sequences, so it is neither constant-folded nor run on the host. */
  unfoldable?: boolean;
  /** The operator's shapes or control flow depend on its inputs' elements, so it cannot be compiled. */
  eager?: boolean;
}

export type Operators = Record<string, Operator | Lowering>;

export const withHostInputs = (hostInputs: readonly number[], lower: Lowering): Operator => ({ hostInputs, lower });

/** An operator whose host inputs give the size of its result. */
export const generator = (hostInputs: readonly number[], lower: Lowering): Operator => ({
  hostInputs,
  lower,
  expands: true,
});

/** Whether the operator is deterministic, returns only tensors and has no subgraph. */
export const isPure = ({ unfoldable, eager }: Operator): boolean => !unfoldable && !eager;
