import type { Graph, Id } from './graph.js';
import { isPure } from './operator.js';

/** Common operators whose results never alias their inputs. An operator missing here costs one copy at worst. */
const NEVER_ALIASING = new Set([
  'Add',
  'Concat',
  'Conv',
  'Div',
  'Gemm',
  'LayerNormalization',
  'Linear',
  'MatMul',
  'Mul',
  'Sub',
]);

/**
 * The outputs that may be views of a weight, and so must be copied before a caller can write to them. A pure operator
 * can alias only its first input; one with a subgraph or a sequence can alias anything.
 */
export function outputsViewingWeights({ nodes, outputs }: Graph, isWeight: (id: Id) => boolean): Set<Id> {
  const views = new Set<Id>();
  const isView = (id: Id) => isWeight(id) || views.has(id);
  for (const { op, operator, inputs, outputs } of nodes) {
    if (NEVER_ALIASING.has(op) || (isPure(operator) && !inputs.slice(0, 1).some(isView))) continue;
    for (const id of outputs) views.add(id);
  }
  return new Set(outputs.map(({ id }) => id).filter(isView));
}
