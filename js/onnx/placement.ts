// Assigns each node to the host, for shape arithmetic, or to the model's device.
import { isFloating } from '../types.js';
import { type Graph, type Id, type Node, OMITTED, type Port, usesOf } from './graph.js';
import { isPure } from './operator.js';
import type { Weights } from './weights.js';

export interface Placement {
  /** The nodes that take literals and give literals. */
  onHost: Set<Node>;
  /** The values that are literals whenever the graph runs. */
  known: Set<Id>;
}

/** The inputs of a node whose elements JavaScript needs. */
export const hostInputsOf = ({ operator, inputs }: Node): Id[] =>
  (operator.hostInputs ?? []).map((index) => inputs[index] ?? OMITTED).filter((id) => id !== OMITTED);

const rankOf = ({ info }: Port): number => info.shape?.length ?? 0;

/** Whether an input could be a size, an axis, a list of them, or a mask whose rows sum to lengths. */
function couldDecideShape(port: Port): boolean {
  const { kind, dtype, optional } = port.info;
  return kind === 'tensor' && !optional && dtype !== null && !isFloating(dtype) && rankOf(port) <= 2;
}

/** Propagates literals forward from `sources`, through the nodes that `admits` accepts. */
function propagate(
  nodes: Node[],
  sources: Id[],
  isKnown: (id: Id) => boolean,
  admits: (node: Node) => boolean,
): Placement {
  const [onHost, known] = [new Set<Node>(), new Set(sources)];
  for (const node of nodes) {
    const takesLiterals = node.inputs.every((id) => id === OMITTED || known.has(id) || isKnown(id));
    if (!node.operator.shapeOnly && !(takesLiterals && isPure(node.operator) && admits(node))) continue;
    onHost.add(node);
    for (const id of node.outputs) known.add(id);
  }
  return { onHost, known };
}

/**
 * A node runs on the host if it depends only on shapes and small constants. A node that could give a large tensor, or
 * that depends on a graph input, runs there only if a shape depends on it.
 */
function placeFrom(nodes: Node[], ports: Port[], isKnown: (id: Id) => boolean): Placement {
  const candidates = ports.map(({ id }) => id);
  const possible = propagate(nodes, candidates, isKnown, () => true).onHost;

  const needed = new Set(nodes.flatMap(hostInputsOf));
  const isNeeded = (node: Node) => node.outputs.some((id) => id !== OMITTED && needed.has(id));
  for (const node of nodes.toReversed()) {
    if (possible.has(node) && isNeeded(node) && !node.operator.shapeOnly) for (const id of node.inputs) needed.add(id);
  }
  const sources = candidates.filter((id) => needed.has(id));
  return propagate(nodes, sources, isKnown, (node) => !node.operator.expands || isNeeded(node));
}

/**
 * A matrix among the inputs stays on the host only if the device needs nothing of it but lengths. Otherwise each of its
 * values would be uploaded as a constant, and need a program of its own.
 */
export function place({ inputs, nodes }: Graph, weights: Weights, isOuterLiteral: (id: Id) => boolean): Placement {
  const isKnown = (id: Id) => weights.literal(id) !== undefined || isOuterLiteral(id);
  const ports = inputs.filter(couldDecideShape);
  const placement = placeFrom(nodes, ports, isKnown);
  const fromMatrices = new Set(ports.filter((port) => rankOf(port) === 2).map(({ id }) => id));
  const reachesDevice = nodes.some((node) => {
    if (node.operator.shapeOnly) return false;
    const data = node.inputs.filter((_, index) => !node.operator.hostInputs?.includes(index));
    const uses = (node.graphs.size > 0 ? usesOf(node) : data).some(
      (id) => fromMatrices.has(id) && placement.known.has(id),
    );
    if (uses) for (const id of node.outputs) fromMatrices.add(id);
    return uses && !placement.onHost.has(node);
  });
  const vectors = ports.filter((port) => rankOf(port) < 2);
  return reachesDevice ? placeFrom(nodes, vectors, isKnown) : placement;
}
