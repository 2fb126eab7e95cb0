// Rules that replace the subgraphs into which exporters decompose an op with that op.
import { isFloating } from '../../types.js';
import { dtypeOf } from '../format/schema.js';
import { type Node, OMITTED } from '../graph.js';
import { either, type Match, type Pattern } from '../pattern.js';
import type { Emit, Rule } from './rule.js';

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
const rmsNormalised = either(['Mul', 'x', inverseRoot], ['Div', 'x', rootMeanSquare('x')]);

/** Exporters cast the normalised values back to the model's dtype, which RMSNormalization takes from its scale. */
function scaledRmsNormalisation(match: Match, emit: Emit): void {
  const [cast] = match.nodes('Cast');
  const dtype = cast && dtypeOf(Number(cast.attributes.get('to')));
  const keepsType = !cast || (dtype !== undefined && isFloating(dtype) && dtype === match.fixed('scale')?.dtype);
  if (keepsType && match.weightShape('scale')?.length === 1) normalisation('RMSNormalization')(match, emit);
}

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

export const COMPOSITE_RULES: Rule[] = [
  [angle, (match, emit) => emit('Atan2', [match.id('y'), match.id('x')]), { sharing: true }],
  [either(['Add', ['Mul', standardised, 'scale'], 'bias'], standardised), normalisation('LayerNormalization')],
  [['Mul', either(['Cast', rmsNormalised], rmsNormalised), 'scale'], scaledRmsNormalisation],
  [rmsNormalised, normalisation('RMSNormalization')],
  gelu(['Erf', either(['Div', 'x', Math.SQRT2], ['Mul', 'x', Math.SQRT1_2])], 'none'),
  gelu(['Tanh', ['Mul', ['Add', 'x', ['Mul', cubed('x'), 0.044715]], Math.sqrt(2 / Math.PI)]], 'tanh'),
  [['Mul', 'x', ['Sigmoid', 'x']], (match, emit) => emit('Swish', [match.id('x')])],
  [['MatMul', either(['Where', ['IsNaN', probabilities], 0, probabilities], probabilities), 'value'], attention],
  [either(['Add', ['MatMul', 'x', 'weights'], 'bias'], ['MatMul', 'x', 'weights']), linear],
];
