// Common subexpression elimination. Exporters spell out a shape, or a mask, again wherever it is used.
import { valuesViewedByOutputs } from './aliasing.js';
import { type Graph, graphsIn, type Id, type Node, OMITTED } from './graph.js';
import { isPure } from './operator.js';
import type { Weights } from './weights.js';

/** Equal for nodes that give the same outputs from the same inputs. */
export function functionOf({ op, opset, attributes, outputs }: Node): string {
  // JSON has only one zero, and no infinities.
  const exact = (_: string, value: unknown) => (typeof value === 'number' ? `${value} ${1 / value}` : value);
  return JSON.stringify([op, opset, [...attributes], outputs.map((id) => id === OMITTED)], exact);
}

/** Keeps only the first of the nodes in each graph that compute the same values. */
export function removeCommonSubexpressions(root: Graph, weights: Weights): void {
  const replacements = new Map<Id, Id>();
  const resolve = (id: Id): Id => replacements.get(id) ?? id;
  // Outputs must not come to share memory.
  const viewed = valuesViewedByOutputs(root);
  for (const graph of graphsIn(root)) {
    const originals = new Map<string, Node>();
    graph.nodes = graph.nodes.filter((node) => {
      node.inputs = node.inputs.map(resolve);
      const isConstant = node.inputs.every((id) => id === OMITTED || weights.values[id] !== undefined);
      // What is made from weights alone, and was too large to fold, should not live longer either.
      if (!isPure(node.operator) || isConstant || node.outputs.some((id) => viewed.has(id))) return true;
      const key = JSON.stringify([functionOf(node), node.inputs.map((id) => weights.literal(id)?.key ?? id)]);
      const original = originals.get(key);
      if (!original) return originals.set(key, node);
      for (const [index, id] of node.outputs.entries()) replacements.set(id, original.outputs[index] as Id);
      return false;
    });
  }
}
