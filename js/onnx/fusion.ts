// Replaces the subgraphs into which exporters decompose an op with that op. Kernel fusion is left to `compile`.
import { type Attribute, countUses, type Graph, graphsIn, type Id, type Node, OMITTED } from './graph.js';
import { BLOCK_PRODUCT } from './ops/block-quantised.js';
import { internalNode } from './ops/index.js';
import { PRODUCT_AXES } from './ops/quantised.js';
import { either, type Match, Matcher, type Pattern } from './pattern.js';
import { foldConstants, removeDeadNodes } from './simplify.js';
import type { Weights } from './weights.js';

/** Adds a node to the replacement and returns its output. The last node's output replaces the pattern's. */
type Emit = (op: string, inputs: Id[], attributes?: Record<string, Attribute>) => Id;

/**
 * A pattern, and how to replace it. It declines a match by emitting nothing. A rule that corrects results, and does not
 * only save work, sets `sharing`, so that it also applies where other nodes use the match's intermediate values.
 */
type Rule = [Pattern, (match: Match, emit: Emit) => unknown, { sharing: boolean }?];

const squared = (x: Pattern): Pattern => either(['Pow', x, 2], ['Mul', x, x]);
const cubed = (x: Pattern): Pattern => either(['Pow', x, 3], ['Mul', ['Mul', x, x], x]);

/** The first normalised axis, if every ReduceMean in the match reduces the same trailing axes. */
function normalisedAxis(match: Match): number | undefined {
  const lists = match
    .nodes('ReduceMean')
    .map((node) => node.attributes.get('keepdims') !== 0 && match.attributeOrInput(node, 'axes', 1));
  const count = Array.isArray(lists[0]) ? lists[0].length : 0;
  const areLast = (axes: unknown) =>
    Array.isArray(axes) && axes.length === count && axes.every((axis, index) => axis === index - count);
  return count > 0 && lists.every(areLast) ? -count : undefined;
}

function normalisation(op: string): Rule[1] {
  return (match, emit) => {
    const [axis, epsilon] = [normalisedAxis(match), match.scalar('epsilon')];
    if (axis === undefined || epsilon === undefined) return;
    emit(
      op,
      ['x', 'scale', 'bias'].map((name) => match.id(name)),
      { axis, epsilon },
    );
  };
}

const deviation: Pattern = ['Sub', 'x', ['ReduceMean', 'x']];
const rootMeanSquare = (x: Pattern): Pattern => ['Sqrt', ['Add', ['ReduceMean', squared(x)], 'epsilon']];
const standardised: Pattern = ['Div', deviation, rootMeanSquare(deviation)];
const inverseRoot = either(['Div', 1, rootMeanSquare('x')], ['Reciprocal', rootMeanSquare('x')]);

/** x × (1 + curve) / 2, multiplied in any order. */
function gelu(curve: Pattern, approximate: string): Rule {
  const gate: Pattern = ['Add', curve, 1];
  const orders = either(
    ['Mul', ['Mul', 'x', gate], 0.5],
    ['Mul', ['Mul', 'x', 0.5], gate],
    ['Mul', 'x', ['Mul', gate, 0.5]],
  );
  return [orders, (match, emit) => emit('Gelu', [match.id('x')], { approximate })];
}

// PyTorch scales both operands by the scale's root, and others scale the product.
const scores = either(
  ['MatMul', ['Mul', 'query', 'factor'], ['Mul', 'key', 'keyFactor']],
  ['Div', ['MatMul', 'query', 'key'], 'divisor'],
  ['Mul', ['MatMul', 'query', 'key'], 'factor'],
  ['MatMul', 'query', 'key'],
);
const probabilities: Pattern = ['Softmax', either(['Add', scores, 'mask'], scores)];

function attention(match: Match, emit: Emit): void {
  const [softmax] = match.nodes('Softmax') as [Node];
  const constant = (name: string) => (match.id(name) === OMITTED ? 1 : (match.scalar(name) ?? NaN));
  const scale = (constant('factor') * constant('keyFactor')) / constant('divisor');
  if (Number.isNaN(scale)) return;
  const flattens = Number(softmax.opset < 13);
  const axis = softmax.attributes.get('axis') ?? (flattens ? 1 : -1);
  const inputs = ['query', 'key', 'value', 'mask'].map((name) => match.id(name));
  emit('FusedAttention', inputs, { scale, axis, flattens, zeroesNaN: match.nodes('IsNaN').length });
}

function linear(match: Match, emit: Emit): void {
  if (match.weightShape('weights')?.length !== 2) return;
  const [, columns] = match.weightShape('weights') as number[];
  if (match.id('bias') !== OMITTED && String(match.weightShape('bias')) !== String(columns)) return;
  emit(
    'Linear',
    ['x', 'weights', 'bias'].map((name) => match.id(name)),
  );
}

/** An integer product followed by a cast to float becomes a float product, whose weights fold at load time. */
function floatProduct(op: 'MatMul' | 'Conv'): Rule {
  const FLOAT = 1;
  return [
    ['Cast', [`${op}Integer`, 'a', 'b', 'aZero', 'bZero']],
    (match, emit) => {
      if (match.nodes('Cast')[0]?.attributes.get('to') !== FLOAT) return;
      const operands = ['a', 'b'].map((name, index) =>
        emit('SubtractZeroPoint', [match.id(name), match.id(`${name}Zero`)], {
          axis: PRODUCT_AXES[op][index] as number,
        }),
      );
      const isLinear = op === 'MatMul' && match.weightShape('b')?.length === 2;
      emit(isLinear ? 'Linear' : op, operands, Object.fromEntries(match.nodes(`${op}Integer`)[0]?.attributes ?? []));
    },
  ];
}

function blockProduct(match: Match, emit: Emit): void {
  if (match.id('groups') !== OMITTED) return;
  const attributes = Object.fromEntries(match.nodes(BLOCK_PRODUCT)[0]?.attributes ?? []);
  const words = emit('BlockWords', [match.id('packed')], attributes);
  const scales = emit('BlockScales', [match.id('scales')], attributes);
  const offsets = emit('BlockOffsets', [scales, match.id('zeroPoints')], attributes);
  emit('PackedLinear', [match.id('x'), words, scales, offsets, match.id('bias')], attributes);
}

// PyTorch's exporters decompose atan2(y, x). Their `y > 0` gives -π for a `y` of exactly 0, where atan2 gives π, and
// an STFT's first and last bins have such a `y`.
const slopeAngle: Pattern = ['Atan', ['Div', 'y', 'x']];
const leftHalfAngle: Pattern = [
  'Where',
  ['Greater', 'y', 0],
  ['Add', slopeAngle, Math.PI],
  ['Sub', slopeAngle, Math.PI],
];
const angle: Pattern = ['Where', ['Less', 'x', 0], leftHalfAngle, slopeAngle];

const RULES: Rule[] = [
  [angle, (match, emit) => emit('Atan2', [match.id('y'), match.id('x')]), { sharing: true }],
  [either(['Add', ['Mul', standardised, 'scale'], 'bias'], standardised), normalisation('LayerNormalization')],
  [['Mul', 'x', inverseRoot], normalisation('RMSNormalization')],
  gelu(['Erf', either(['Div', 'x', Math.SQRT2], ['Mul', 'x', Math.SQRT1_2])], 'none'),
  gelu(['Tanh', ['Mul', ['Add', 'x', ['Mul', cubed('x'), 0.044715]], Math.sqrt(2 / Math.PI)]], 'tanh'),
  [['Mul', 'x', ['Sigmoid', 'x']], (match, emit) => emit('Swish', [match.id('x')])],
  [['MatMul', either(['Where', ['IsNaN', probabilities], 0, probabilities], probabilities), 'value'], attention],
  [either(['Add', ['MatMul', 'x', 'weights'], 'bias'], ['MatMul', 'x', 'weights']), linear],
  floatProduct('MatMul'),
  floatProduct('Conv'),
  [[BLOCK_PRODUCT, 'x', 'packed', 'scales', 'zeroPoints', 'groups', 'bias'], blockProduct],
];

/** The nodes that take the place of `node`, if a rule applies to it. */
function replacement(node: Node, matcher: Matcher, newId: () => Id): Node[] {
  const made: Node[] = [];
  const emit: Emit = (op, inputs, attributes) => {
    const id = newId();
    made.push({ ...internalNode(op, inputs, [id], attributes), name: node.name });
    return id;
  };
  for (const [pattern, replace, options] of node.outputs.length === 1 ? RULES : []) {
    for (const match of matcher.matches(pattern, node, options?.sharing)) {
      replace(match, emit);
      const last = made.at(-1);
      if (last) return [...made.slice(0, -1), { ...last, outputs: node.outputs }];
    }
  }
  return [node];
}

/** Applies the rules to every node. A replacement that a larger match covers becomes dead, and is removed. */
export function fuse(root: Graph, weights: Weights, newId: () => Id): void {
  const uses = countUses(root);
  for (const graph of graphsIn(root)) {
    const matcher = new Matcher(graph, uses, weights);
    graph.nodes = graph.nodes.flatMap((node) => replacement(node, matcher, newId));
  }
  removeDeadNodes(root);
}

/** Patterns match only folded constants, and their replacements add more nodes to fold, so the two take turns. */
export function fuseAndFold(root: Graph, weights: Weights, retained: ReadonlySet<Id>, newId: () => Id): void {
  foldConstants(root, weights, retained);
  fuse(root, weights, newId);
  foldConstants(root, weights, retained);
}
