// Load-time passes that keep a decoding step from copying its cache of keys and values, or its weights.
import { countUses, type Graph, graphsIn, type Id, type Node, OMITTED, producersOf } from './graph.js';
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

/** The nodes that take a cache from the model's inputs, and whose results include the longer one. */
function cacheNodesOf({ nodes, outputs }: Graph, feeds: ReadonlySet<Id>): Node[] {
  const results = new Set(outputs.map(({ id }) => id));
  const takesCache = ({ op, inputs }: Node) =>
    op === 'Concat'
      ? inputs.length === 2 && feeds.has(inputs[0] as Id)
      : op.endsWith('Attention') && inputs.some((id) => feeds.has(id));
  return nodes.filter((node) => takesCache(node) && node.outputs.some((id) => results.has(id)));
}

/**
 * `Linear` keeps a packed copy of its weight for products of several rows. A decoder has those only in its prompt, which
 * is too seldom to repay twice the memory. A compiled part still packs its weights if it needs to.
 */
function withoutPacking(node: Node, newId: () => Id): Node[] {
  const [x, weights, bias = OMITTED] = node.inputs as [Id, Id, Id?];
  const named = (op: string, inputs: Id[], outputs: Id[]) => ({
    ...internalNode(op, inputs, outputs),
    name: node.name,
  });
  if (bias === OMITTED) return [named('MatMul', [x, weights], node.outputs)];
  const product = newId();
  return [named('MatMul', [x, weights], [product]), named('Add', [product, bias], node.outputs)];
}

function growCachesInPlace(graph: Graph, feeds: ReadonlySet<Id>, newId: () => Id): void {
  const cacheNodes = cacheNodesOf(graph, feeds);
  if (cacheNodes.length === 0) return;
  // The attention operators append by themselves.
  const { operator } = internalNode('AppendToCache', [], []);
  for (const node of cacheNodes) if (node.op === 'Concat') node.operator = operator;
  graph.nodes = graph.nodes.flatMap((node) => (node.op === 'Linear' ? withoutPacking(node, newId) : node));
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
export function optimiseDecoder(root: Graph, weights: Weights, newId: () => Id): void {
  const [uses, feeds] = [countUses(root), new Set(root.inputs.map(({ id }) => id))];
  for (const graph of graphsIn(root)) {
    const matcher = new Matcher(graph, uses, weights);
    graph.nodes = graph.nodes.map((node) => (node.op === 'FusedAttention' ? withGroupedHeads(node, matcher) : node));
    bypassLoneConcats(graph);
    if (weights.target.sharesOutputs) growCachesInPlace(graph, feeds, newId);
  }
  removeDeadNodes(root);
}
