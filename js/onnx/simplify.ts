// Load-time graph passes: identity elimination, dead-code elimination and constant folding.
import { scope, Tensor, TensorweftError } from '../index.js';
import { evaluate } from './evaluate.js';
import { countUses, type Graph, graphsIn, type Id, type Node, OMITTED, usesOf } from './graph.js';
import { isPure } from './operator.js';
import { HOST, is32Bit, Literal, staysOnHost, type Value, wideIntegersOf } from './values.js';
import type { Weights } from './weights.js';

/** Replaces each use of an Identity's or a Constant's output with its input. */
export function removeIdentities(root: Graph): void {
  const sources = new Map<Id, Id>();
  const resolve = (id: Id): Id => sources.get(id) ?? id;
  for (const graph of graphsIn(root)) {
    graph.nodes = graph.nodes.filter((node) => {
      node.inputs = node.inputs.map(resolve);
      const [[input = OMITTED], [output = OMITTED, ...others]] = [node.inputs, node.outputs];
      const copies = (node.op === 'Identity' || node.op === 'Constant') && others.length === 0;
      return !(copies && input !== OMITTED && output !== OMITTED && sources.set(output, input));
    });
    for (const port of graph.outputs) port.id = resolve(port.id);
  }
}

/** Removes the nodes that no output depends on, and omits the results that nothing uses. */
export function removeDeadNodes(root: Graph): void {
  for (const graph of graphsIn(root).reverse()) {
    const live = new Set(graph.outputs.map(({ id }) => id));
    const kept = graph.nodes.toReversed().filter((node) => {
      node.outputs = node.outputs.map((id) => (live.has(id) ? id : OMITTED));
      if (node.outputs.every((id) => id === OMITTED)) return false;
      for (const id of usesOf(node)) live.add(id);
      return true;
    });
    graph.nodes = kept.reverse();
  }
}

function isFoldable({ operator, inputs }: Node, weights: Weights): boolean {
  return isPure(operator) && !operator.expands && inputs.every((id) => id === OMITTED || weights.isFixed(id));
}

/** A node's results. One that fails in a subgraph is left for the run, since its branch may never be taken. */
function fold(node: Node, weights: Weights, isInSubgraph: boolean): Value[] | undefined {
  const inputs = node.inputs.map((id) => weights.values[id]);
  const target = inputs.some((value) => value instanceof Tensor) ? weights.target : HOST;
  // `Saturation` has yet to decide what these become on the device.
  const isWide = (id: Id) => wideIntegersOf(weights.literal(id)).length > 0;
  const isData = (index: number) => !node.operator.hostInputs?.includes(index);
  if (is32Bit(target.device) && node.inputs.some((id, index) => isData(index) && isWide(id))) return undefined;
  try {
    return scope(() =>
      evaluate(node, inputs, target).map((value) =>
        value instanceof Literal && !staysOnHost(value, weights.target) ? value.toTensor(weights.target) : value,
      ),
    );
  } catch (error) {
    if (isInSubgraph && error instanceof TensorweftError) return undefined;
    throw error;
  }
}

/**
 * Evaluates the nodes whose inputs are all constants, except those that it `spares`. Each constant is freed as soon as
 * nothing else needs it.
 */
export function foldConstants(
  root: Graph,
  weights: Weights,
  retained: ReadonlySet<Id>,
  spares?: (node: Node) => boolean,
): void {
  const uses = countUses(root);
  const dropIfUnused = (id: Id) => uses.get(id) || retained.has(id) || weights.drop(id);
  for (const id of weights.values.keys()) if (weights.isFixed(id)) dropIfUnused(id);

  for (const graph of graphsIn(root)) {
    graph.nodes = graph.nodes.filter((node) => {
      const results = isFoldable(node, weights) && !spares?.(node) && fold(node, weights, graph !== root);
      if (!results) return true;
      for (const [index, value] of results.entries()) {
        if (value) weights.set(node.outputs[index] as Id, value);
      }
      for (const id of node.inputs) {
        uses.set(id, (uses.get(id) ?? 1) - 1);
        dropIfUnused(id);
      }
      return false;
    });
  }
}
