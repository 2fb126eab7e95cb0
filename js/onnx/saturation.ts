// 'webgl' holds int64 in 32 bits, but models use constants such as INT64_MAX to mean "no bound". This pass saturates
// them where that cannot change a result, and checks at run time where it could.
import { dtypeOf } from './format/schema.js';
import { type Graph, type Id, type Node, OMITTED } from './graph.js';
import { internalNode } from './ops/index.js';
import type { Placement } from './placement.js';
import { wideIntegersOf } from './values.js';
import type { Weights } from './weights.js';

/** The constants beyond 32 bits that a value may hold. */
type Wide = readonly bigint[];

/** Which inputs of an operator may be saturated (all, by default), and what its first output may then hold. */
interface Rule {
  inputs?: readonly number[];
  result(inputs: Wide[]): Wide;
  /** The operator tells values apart, so no two constants may saturate to the same one. */
  compares?: boolean;
}

/** Arithmetic on a wide constant can give anything, so its result counts as several values at each end. */
const UNKNOWN: Wide = [-(2n ** 63n), -(2n ** 62n), 2n ** 62n, 2n ** 63n - 1n];

const union = (inputs: Wide[]): Wide => [...new Set(inputs.flat())];
const isHigh = (value: bigint): boolean => value > 0n;
const isLow = (value: bigint): boolean => value < 0n;

/** A minimum is too high only if all its inputs are, and a maximum is too low only if all its inputs are. */
function extremum(inputs: Wide[], loses: (value: bigint) => boolean): Wide {
  return inputs.every((each) => each.some(loses)) ? union(inputs) : union(inputs).filter((value) => !loses(value));
}

function clipped([x = [], min, max]: (Wide | undefined)[]): Wide {
  const raised = min ? extremum([x, min], isLow) : x;
  return max ? extremum([raised, max], isHigh) : raised;
}

const sameRule = (ops: string, rule: Rule) => ops.split(' ').map((op) => [op, rule] as const);

const RULES = new Map<string, Rule>([
  ['Min', { result: (inputs) => extremum(inputs, isHigh) }],
  ['Max', { result: (inputs) => extremum(inputs, isLow) }],
  ['Clip', { result: clipped }],
  ['ConstantOfShape', { inputs: [1], result: union }],
  ['Pad', { inputs: [0, 2], result: union }],
  ...sameRule('Where Concat', { result: union }),
  ...sameRule('Expand Flatten Gather GatherElements GatherND ReduceMax ReduceMin', { inputs: [0], result: union }),
  ...sameRule('Reshape Slice Squeeze Tile Transpose Unsqueeze', { inputs: [0], result: union }),
  ...sameRule('ArgMax ArgMin Equal Greater GreaterOrEqual Less LessOrEqual', { compares: true, result: () => [] }),
]);

function ruleFor({ op, attributes }: Node, held: Wide): Rule | undefined {
  const scatters =
    op.startsWith('Scatter') && ['none', 'min', 'max'].includes(String(attributes.get('reduction') ?? 'none'));
  if (op === 'Cast' && dtypeOf(Number(attributes.get('to'))) === 'int64') return { result: union };
  const rule = scatters ? { inputs: [0, 2], result: union } : RULES.get(op);
  return rule?.compares && [isHigh, isLow].some((side) => held.filter(side).length > 1) ? undefined : rule;
}

export class Saturation {
  /** It spans all of a model's graphs, since a subgraph can use an enclosing graph's values. */
  readonly #wide = new Map<Id, Wide>();

  constructor(
    private readonly weights: Weights,
    private readonly newId: () => Id,
  ) {}

  /** `graph` with the nodes that saturate and check, or `graph` itself if it needs none. */
  apply(graph: Graph, { onHost }: Placement, isLiteral: (id: Id) => boolean): Graph {
    const nodes: Node[] = [];
    const through = (op: string, id: Id): Id => {
      const output = this.newId();
      nodes.push(internalNode(op, [id], [output]));
      return output;
    };
    // A literal is exact, and uploading one that does not fit is refused. Only device values need the check.
    const exact = (id: Id): Id => (this.#wideIn(id).length > 0 && !isLiteral(id) ? through('CheckInt32', id) : id);
    const saturated = (id: Id): Id =>
      this.#wideIn(id).length > 0 && isLiteral(id) ? through('SaturateInt32', id) : id;

    for (const node of graph.nodes) {
      // Slice clamps its bounds to the input's size, so saturating them changes nothing.
      const matters = (index: number) => !node.operator.shapeOnly && (node.op !== 'Slice' || index === 0);
      const held = node.inputs.map((id, index) => (matters(index) ? this.#wideIn(id) : []));
      if (held.every((each) => each.length === 0)) {
        nodes.push(node);
        continue;
      }
      const rule = ruleFor(node, union(held));
      const accepts = (index: number) => rule !== undefined && (rule.inputs?.includes(index) ?? true);
      if (onHost.has(node)) {
        nodes.push(node);
        for (const id of node.outputs) this.#wide.set(id, rule?.compares ? [] : rule ? union(held) : UNKNOWN);
        continue;
      }
      const inputs = node.inputs.map((id, index) =>
        !matters(index) ? id : accepts(index) ? saturated(id) : exact(id),
      );
      nodes.push({ ...node, inputs });
      // An omitted bound of Clip bounds nothing, which is what a copy of the first input does.
      const operands = held.map((each, index) =>
        !accepts(index) ? [] : inputs[index] === OMITTED ? (held[0] ?? []) : each,
      );
      if (rule) this.#wide.set(node.outputs[0] ?? OMITTED, rule.result(operands));
    }
    const outputs = graph.outputs.map((port) => ({ ...port, id: exact(port.id) }));
    return nodes.length > graph.nodes.length ? { ...graph, nodes, outputs } : graph;
  }

  #wideIn(id: Id): Wide {
    return id === OMITTED ? [] : (this.#wide.get(id) ?? wideIntegersOf(this.weights.literal(id)));
  }
}
