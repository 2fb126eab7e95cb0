// Replaces subgraphs with single nodes, by the rules in rules/. Kernel fusion is left to `compile`.
import { type Attribute, countUses, type Graph, graphsIn, type Id, type Node } from './graph.js';
import { internalNode } from './ops/index.js';
import { Matcher } from './pattern.js';
import { COMPOSITE_RULES } from './rules/composites.js';
import { INTEGER_RULES } from './rules/integer-products.js';
import { dequantisesWeight, QUANTISED_WEIGHT_RULES } from './rules/quantised-weights.js';
import type { Rule } from './rules/rule.js';
import { foldConstants, removeDeadNodes } from './simplify.js';
import type { Weights } from './weights.js';

/** Applies the rules to every node. A replacement that a larger match covers becomes dead, and is removed. */
function applyRules(rules: Rule[], root: Graph, weights: Weights, newId: () => Id): void {
  const constants = new Map<string, Node>();

  /** The nodes that take the place of `node`, if a rule applies to it. */
  function replacement(node: Node, matcher: Matcher): Node[] {
    const made: Node[] = [];
    type Parts = [op: string, inputs: Id[], attributes?: Record<string, Attribute>];
    const nodeOf = (...[op, inputs, attributes]: Parts): Node => ({
      ...internalNode(op, inputs, [newId()], attributes),
      name: node.name,
    });
    const add = (...parts: Parts) => {
      made.push(nodeOf(...parts));
      return made.at(-1)?.outputs[0] as Id;
    };
    const constant = (...parts: Parts) => {
      const key = JSON.stringify(parts);
      if (!constants.has(key)) constants.set(key, nodeOf(...parts));
      return constants.get(key)?.outputs[0] as Id;
    };
    const emit = Object.assign(add, { constant });
    for (const [pattern, replace, options] of rules) {
      for (const match of matcher.matches(pattern, node, options?.sharing)) {
        replace(match, emit);
        const last = made.at(-1);
        if (last) return [...made.slice(0, -1), { ...last, outputs: node.outputs }];
      }
    }
    return [node];
  }

  const uses = countUses(root);
  for (const graph of graphsIn(root)) {
    const matcher = new Matcher(graph, uses, weights);
    graph.nodes = graph.nodes.flatMap((node) => replacement(node, matcher));
  }
  root.nodes = [...constants.values(), ...root.nodes];
  removeDeadNodes(root);
}

/** Patterns match only folded constants, and their replacements add more nodes to fold, so the two take turns. */
export function fuseAndFold(root: Graph, weights: Weights, retained: ReadonlySet<Id>, newId: () => Id): void {
  foldConstants(root, weights, retained, (node) => dequantisesWeight(node, weights));
  for (const rules of [QUANTISED_WEIGHT_RULES, [...COMPOSITE_RULES, ...INTEGER_RULES]]) {
    applyRules(rules, root, weights, newId);
    foldConstants(root, weights, retained);
  }
}
