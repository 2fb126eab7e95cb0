// Exporters write an If wherever a shape decides what an op does, as for every `squeeze(dim)`. Its condition is part of
// a segment's cache key, so it can be compiled with the steps around it, and need not cut the segment in two.
import { evaluateInTask } from './evaluate.js';
import { graphsIn, type Id, type Node, usesOf } from './graph.js';
import type { FindSubgraph, Step } from './step.js';
import { finish } from './task.js';
import type { Weights } from './weights.js';

/** A larger branch may be a whole decoder, which must stay free to pause, and to be split into parts. */
const MOST_NODES = 64;

const nodesInside = ({ graphs }: Node): Node[] => [...graphs.values()].flatMap(graphsIn).flatMap(({ nodes }) => nodes);

/** Whether a node is a small If whose condition is a literal. */
export const isShapeBranch = (node: Node, isKnown: (id: Id) => boolean): boolean =>
  node.op === 'If' && node.inputs.length === 1 && node.inputs.every(isKnown) && nodesInside(node).length <= MOST_NODES;

/** Such a node as an ordinary step, whose inputs include the values that its branches capture. */
export function branchStep(node: Node, weights: Weights, findSubgraph: FindSubgraph): Step {
  const own = new Set(nodesInside(node).flatMap(({ outputs }) => outputs));
  const inputs = usesOf(node).filter((id) => !own.has(id));
  const operator = { lower: node.operator.lower, unfoldable: true };
  return {
    node: { ...node, inputs, operator, graphs: new Map() },
    isOnHost: false,
    frees: [],
    evaluate(values) {
      const frame = weights.values.slice();
      for (const [index, id] of inputs.entries()) frame[id] = values[index];
      return finish(evaluateInTask(node, values.slice(0, 1), weights.target, (name) => findSubgraph(name, frame)));
    },
  };
}
