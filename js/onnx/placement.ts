// Decides which nodes work out shapes on the host, and which compute on the device.
import { type Graph, type Id, type Node, OMITTED, type Port } from './graph.js';
import { isPure } from './operator.js';
import { isFloating } from './values.js';
import type { Weights } from './weights.js';

export interface Placement {
  /** The nodes that take literals and give literals. */
  onHost: Set<Node>;
  /** The values that are literals whenever the graph runs. */
  known: Set<Id>;
}

/** The inputs of a node whose elements JavaScript needs. */
export const readsOf = ({ operator, inputs }: Node): Id[] =>
  (operator.reads ?? []).map((index) => inputs[index] ?? OMITTED).filter((id) => id !== OMITTED);

/** Whether an input could be a size, an axis or a list of them. */
function couldBeShape({ info: { kind, dtype, shape, optional } }: Port): boolean {
  return kind === 'tensor' && !optional && dtype !== null && !isFloating(dtype) && (shape?.length ?? 0) <= 1;
}

/** Follows literals through a graph from `sources`, by way of the nodes that `admits`. */
function spread(
  nodes: Node[],
  sources: Id[],
  isKnown: (id: Id) => boolean,
  admits: (node: Node) => boolean,
): Placement {
  const [onHost, known] = [new Set<Node>(), new Set(sources)];
  for (const node of nodes) {
    const takesLiterals = node.inputs.every((id) => id === OMITTED || known.has(id) || isKnown(id));
    if (!node.operator.measures && !(takesLiterals && isPure(node.operator) && admits(node))) continue;
    onHost.add(node);
    for (const id of node.outputs) known.add(id);
  }
  return { onHost, known };
}

/**
 * The host takes whatever follows from shapes and small constants alone. It takes a node that could give a large
 * tensor, or an input of the graph, only if a shape depends on it. `outerKnown` are an enclosing graph's literals.
 */
export function place({ inputs, nodes }: Graph, weights: Weights, outerKnown: (id: Id) => boolean): Placement {
  const isKnown = (id: Id) => weights.literal(id) !== undefined || outerKnown(id);
  const candidates = inputs.filter(couldBeShape).map(({ id }) => id);
  const possible = spread(nodes, candidates, isKnown, () => true).onHost;

  const needed = new Set(nodes.flatMap(readsOf));
  const isNeeded = (node: Node) => node.outputs.some((id) => id !== OMITTED && needed.has(id));
  for (const node of nodes.toReversed()) {
    if (possible.has(node) && isNeeded(node) && !node.operator.measures) for (const id of node.inputs) needed.add(id);
  }
  const sources = candidates.filter((id) => needed.has(id));
  return spread(nodes, sources, isKnown, (node) => !node.operator.grows || isNeeded(node));
}
