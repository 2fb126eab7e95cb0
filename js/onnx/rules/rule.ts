// What a fusion rule is.
import type { Attribute, Id } from '../graph.js';
import type { Match, Pattern } from '../pattern.js';

type AddNode = (op: string, inputs: Id[], attributes?: Record<string, Attribute>) => Id;

/** Adds a node to the replacement and returns its output. The last node's output replaces the pattern's. */
export interface Emit extends AddNode {
  /** A value that is computed from constants, once, however many nodes in any graph ask for it. */
  constant: AddNode;
}

/**
 * A pattern, and how to replace it. It declines a match by emitting nothing. A rule that does not only save work sets
 * `sharing`, so that it also applies where other nodes use the match's intermediate values.
 */
export type Rule = [Pattern, (match: Match, emit: Emit) => unknown, { sharing: boolean }?];
