// A model's graphs, with value names resolved to ids and functions inlined.
import type { DType } from '../index.js';
import { malformed, quoted } from './errors.js';
import type { Operator } from './operator.js';

/** A value's number, which is unique over all of a model's graphs. */
export type Id = number;

/** An input or an output that a node leaves out. */
export const OMITTED: Id = 0;

export type Attribute = number | string | readonly number[] | readonly string[];

export interface Node {
  op: string;
  name: string;
  operator: Operator;
  /** The version of the operator's domain. */
  opset: number;
  inputs: Id[];
  outputs: Id[];
  attributes: ReadonlyMap<string, Attribute>;
  graphs: ReadonlyMap<string, Graph>;
}

/** What a model says of one of its inputs or outputs. */
export interface ValueInfo {
  name: string;
  /**
   * A sequence is an array of tensors, which `dtype` and `shape` then describe. The others have no dtype: `Strings`, a
   * `Map` as an input, and an array of them as an output.
   */
  kind: 'tensor' | 'sequence' | 'strings' | 'map' | 'maps';
  dtype: DType | null;
  /** Each dimension's size, or its name or null if it can vary. It is null if the rank can vary too. */
  shape: (number | string | null)[] | null;
  /** Whether an input can be left out, or an output can be null. */
  optional: boolean;
}

export interface Port {
  id: Id;
  info: ValueInfo;
}

export interface Graph {
  inputs: Port[];
  outputs: Port[];
  nodes: Node[];
}

export const describeNode = ({ op, name }: Node): string => (name ? `${op} ${quoted(name)}` : op);

/** A node's inputs, and every value that its subgraphs use. */
export function usesOf(node: Node): Id[] {
  if (node.graphs.size === 0) return node.inputs;
  const inner = [...node.graphs.values()].flatMap(({ nodes, outputs }) => [
    nodes.flatMap(usesOf),
    outputs.map(({ id }) => id),
  ]);
  return [...new Set([node.inputs, ...inner].flat())];
}

/** A graph and all those inside it, the outer ones first. */
export function graphsIn(root: Graph): Graph[] {
  const graphs = [root];
  for (const { nodes } of graphs) for (const node of nodes) graphs.push(...node.graphs.values());
  return graphs;
}

export function producersOf(nodes: readonly Node[]): Map<Id, Node> {
  const producers = new Map(nodes.flatMap((node) => node.outputs.map((id) => [id, node] as const)));
  producers.delete(OMITTED);
  return producers;
}

/** How many times each value is an input or a graph's output, anywhere. */
export function countUses(root: Graph): Map<Id, number> {
  const counts = new Map<Id, number>();
  const count = (id: Id) => counts.set(id, (counts.get(id) ?? 0) + 1);
  for (const { nodes, outputs } of graphsIn(root)) {
    for (const node of nodes) node.inputs.forEach(count);
    for (const { id } of outputs) count(id);
  }
  return counts;
}

/** Keeps the file's order where that is valid. Tools that edit models often leave nodes unsorted. */
export function topologicalSort(nodes: readonly Node[]): Node[] {
  const producers = producersOf(nodes);
  const [started, ordered] = [new Set<Node>(), new Set<Node>()];
  const pending = nodes.toReversed();
  for (let node = pending.at(-1); node; node = pending.at(-1)) {
    if (started.has(node)) {
      ordered.add(pending.pop() as Node);
      continue;
    }
    started.add(node);
    for (const id of usesOf(node)) {
      const producer = producers.get(id);
      if (!producer || ordered.has(producer)) continue;
      if (started.has(producer)) malformed(`${describeNode(node)} depends on its own result`);
      pending.push(producer);
    }
  }
  return [...ordered];
}
