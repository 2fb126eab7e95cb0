// Load-time passes that keep a decoding step from copying its cache of keys and values.
import { countUses, type Graph, graphsIn, type Id, type Node, producersOf } from './graph.js';
import { sameItems } from './lists.js';
import { internalNode } from './ops/index.js';
import { Matcher, type Pattern } from './pattern.js';
import { removeDeadNodes } from './simplify.js';
import type { Weights } from './weights.js';

/** Transformers' cache starts by joining `past` to nothing, which exporters write as a Concat of one input. */
function bypassLoneConcats({ nodes }: Graph): void {
  const producers = producersOf(nodes);
  const sourceOf = (id: Id): Id => {
    const producer = producers.get(id);
    return producer?.op === 'Concat' && producer.inputs.length === 1 ? (producer.inputs[0] as Id) : id;
  };
  // Other consumers could return a view, and so a view of a feed where the model gives a copy.
  for (const node of nodes)
    if (node.op === 'Concat' || node.operator.shapeOnly) node.inputs = node.inputs.map(sourceOf);
}

/** A Concat that extends one of the model's inputs, and is an output, is an append to a cache. */
function markAppends(graph: Graph, feeds: ReadonlySet<Id>): void {
  const results = new Set(graph.outputs.map(({ id }) => id));
  graph.nodes = graph.nodes.map((node) => {
    const { op, name, inputs, outputs, attributes } = node;
    const isAppend =
      op === 'Concat' && inputs.length === 2 && feeds.has(inputs[0] as Id) && results.has(outputs[0] as Id);
    return isAppend ? { ...internalNode('AppendToCache', inputs, outputs), op, name, attributes } : node;
  });
}

/** Transformers' `repeat_kv`, which copies each head of keys or values for every query head that shares it. */
const repeated = (heads: string): Pattern => [
  'Reshape',
  ['Expand', ['Unsqueeze', heads], `${heads}Groups`],
  `${heads}Shape`,
];
const GROUPED_ATTENTION: Pattern = [
  'FusedAttention',
  'query',
  ['Transpose', repeated('key')],
  repeated('value'),
  'mask',
];
const GROUPED_INPUTS = ['query', 'key', 'value', 'mask', 'keyGroups', 'keyShape', 'valueGroups', 'valueShape'];

function withGroupedHeads(node: Node, matcher: Matcher): Node {
  const [match] = matcher.matches(GROUPED_ATTENTION, node);
  if (!match) return node;
  const is = (list: unknown, ...items: number[]) => Array.isArray(list) && sameItems(list, items);
  const [allowzero = 0, other = 0] = match.nodes('Reshape').map(({ attributes }) => attributes.get('allowzero'));
  const isRepeatKv =
    allowzero === other &&
    match.nodes('Transpose').every(({ attributes }) => is(attributes.get('perm'), 0, 1, 3, 2)) &&
    match.nodes('Unsqueeze').every((each) => is(match.attributeOrInput(each, 'axes', 1), 2)) &&
    match.nodes('Reshape').every(({ inputs }) => inputs.length === 2);
  if (!isRepeatKv) return node;
  const inputs = GROUPED_INPUTS.map((name) => match.id(name));
  const attributes = { ...Object.fromEntries(node.attributes), allowzero };
  return { ...internalNode('GroupedAttention', inputs, node.outputs, attributes), name: node.name };
}

/** To be run after `fuse`, which finds the attention. */
export function avoidCacheCopies(root: Graph, weights: Weights): void {
  const [uses, feeds] = [countUses(root), new Set(root.inputs.map(({ id }) => id))];
  for (const graph of graphsIn(root)) {
    const matcher = new Matcher(graph, uses, weights);
    graph.nodes = graph.nodes.map((node) => (node.op === 'FusedAttention' ? withGroupedHeads(node, matcher) : node));
    bypassLoneConcats(graph);
    if (weights.target.sharesOutputs) markAppends(graph, feeds);
  }
  removeDeadNodes(root);
}
