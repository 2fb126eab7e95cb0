// Runs a single node.
import { scope, Tensor } from '../index.js';
import { Call, type Subgraph } from './call.js';
import { malformed, shapeText, within } from './errors.js';
import { describeNode, type Node, OMITTED } from './graph.js';
import { HOST, Literal, share, type Target, type Value } from './values.js';

export function describeValue(value: Value | undefined): string {
  if (Array.isArray(value)) return `a sequence of ${value.length}`;
  return value ? `${value.dtype} ${shapeText(value.shape)}` : 'nothing';
}

/** A node's outputs, as new handles, or as literals on the host. An omitted output is null. */
export function evaluate(
  node: Node,
  inputs: readonly (Value | undefined)[],
  target: Target,
  findSubgraph?: (name: string) => Subgraph | undefined,
): Value[] {
  try {
    return scope(() => {
      const result = node.operator.lower(new Call(node, inputs, target, findSubgraph));
      const results = Array.isArray(result) ? result : [result];
      return node.outputs.map((id, index) => {
        const value = id === OMITTED ? null : results[index];
        if (value === undefined) return malformed(`there is no output ${index}`);
        return target === HOST && value instanceof Tensor ? Literal.of(value) : share(value, target);
      });
    });
  } catch (error) {
    const given = inputs.length > 0 ? ` of ${inputs.slice(0, 8).map(describeValue).join(', ')}` : '';
    throw within(describeNode(node) + given, error);
  }
}
