import { type Graph, graphsIn, type Id, OMITTED, usesOf } from './graph.js';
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

/** The values of which some graph's output may be a view, with the outputs themselves. */
export function valuesViewedByOutputs(root: Graph): Set<Id> {
  const viewed = new Set<Id>();
  for (const { nodes, outputs } of graphsIn(root).reverse()) {
    for (const { id } of outputs) viewed.add(id);
    for (const node of nodes.toReversed()) {
      if (NEVER_ALIASING.has(node.op) || node.operator.shapeOnly || !node.outputs.some((id) => viewed.has(id)))
        continue;
      for (const id of isPure(node.operator) ? node.inputs.slice(0, 1) : usesOf(node))
        if (id !== OMITTED) viewed.add(id);
    }
  }
  return viewed;
}
