import type { Graph, Id } from './graph.js';
import { isPure } from './operator.js';

/** Common operators whose results never share their inputs' elements. Leaving one out costs a copy, at worst. */
const FRESH = new Set(['Add', 'Concat', 'Conv', 'Div', 'Gemm', 'LayerNormalization', 'Linear', 'MatMul', 'Mul', 'Sub']);

/**
 * The outputs that may be views of a weight, and so must be copied before a caller can write to them. A view is of a
 * node's first input, unless a subgraph or a sequence has passed it along.
 */
export function outputsViewingWeights({ nodes, outputs }: Graph, isWeight: (id: Id) => boolean): Set<Id> {
  const views = new Set<Id>();
  const isView = (id: Id) => isWeight(id) || views.has(id);
  for (const { op, operator, inputs, outputs } of nodes) {
    if (FRESH.has(op) || (isPure(operator) && !inputs.slice(0, 1).some(isView))) continue;
    for (const id of outputs) views.add(id);
  }
  return new Set(outputs.map(({ id }) => id).filter(isView));
}
