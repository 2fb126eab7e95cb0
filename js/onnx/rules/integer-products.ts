// Rules for ONNX's integer products: their fusion with the quantising and rescaling around them, and their weights' layout.
import { type Id, type Node, OMITTED } from '../graph.js';
import { product, range } from '../lists.js';
import { either, type Match, type Pattern } from '../pattern.js';
import type { Emit, Rule } from './rule.js';

export type Kind = 'MatMul' | 'Conv';

/** The operator that puts a weight in the layout that the integer kernels read. */
export const LAYOUTS = { MatMul: 'ColumnMajor', Conv: 'ChannelsLast' } as const;

const FLOAT = 1;

export const attributesOf = (node: Node | undefined) => Object.fromEntries(node?.attributes ?? []);

/** A constant parameter as a vector. Unlike a 0-d constant, that is kept on the model's device. */
export const asVector = (id: Id, emit: Emit): Id => (id === OMITTED ? id : emit.constant('AsVector', [id]));

/** Whether a shape has one value, or one for each output channel, and adds no dimension to the product. */
function isPerChannel(shape: number[] | undefined, kind: Kind, weight: number[]): boolean {
  const [rank, channels, fromEnd] =
    kind === 'MatMul' ? [1, weight[1], 1] : [weight.length, weight[0], weight.length - 1];
  if (!shape || shape.length > rank) return false;
  return product(shape) === 1 || (product(shape) === channels && shape.at(-fromEnd) === channels);
}

/** DynamicQuantizeLinear, an integer product, its rescaling and a bias become one node. */
function dynamicProduct(kind: Kind): Rule {
  const sums: Pattern = ['Cast', [`${kind}Integer`, 'a', 'weight', 'aZero', 'zero']];
  const scaled: Pattern = ['Mul', sums, ['Mul', 'aScale', 'scale']];
  const replace = (match: Match, emit: Emit) => {
    const [quantise, weight] = [match.producer('a'), match.fixed('weight')?.shape];
    if (quantise?.op !== 'DynamicQuantizeLinear' || String(quantise.outputs) !== String(match.ids('a aScale aZero')))
      return;
    if (!weight || (kind === 'MatMul' && weight.length !== 2) || match.nodes('Cast')[0]?.attributes.get('to') !== FLOAT)
      return;
    const [id, scale, zero, bias] = match.ids('weight scale zero bias') as [Id, Id, Id, Id];
    if (!isPerChannel(match.fixed('scale')?.shape, kind, weight) || (zero !== OMITTED && !match.fixed('zero'))) return;
    if (bias !== OMITTED && !isPerChannel(match.weightShape('bias'), kind, weight)) return;
    const parts = [emit.constant(LAYOUTS[kind], [id]), asVector(scale, emit), asVector(zero, emit)];
    const inputs = [quantise.inputs[0] as Id, OMITTED, OMITTED, ...parts, bias];
    emit(`Scaled${kind}`, inputs, attributesOf(match.nodes(`${kind}Integer`)[0]));
  };
  return [either(['Add', scaled, 'bias'], scaled), replace];
}

/** A product takes the constants at these inputs in the kernels' layout. */
function laidOut(op: string, kind: Kind, ...indices: number[]): Rule {
  const replace = (match: Match, emit: Emit) => {
    const [node] = match.nodes(op) as [Node];
    const isWeight = (index: number) => indices.includes(index) && match.fixed(`input ${index}`);
    if (!indices.some(isWeight)) return;
    const inputs = node.inputs.map((id, index) => (isWeight(index) ? emit.constant(LAYOUTS[kind], [id]) : id));
    emit(op, inputs, attributesOf(node));
  };
  return [[op, ...range(0, Math.max(...indices) + 1).map((index) => `input ${index}`)], replace];
}

export const INTEGER_RULES: Rule[] = [
  dynamicProduct('MatMul'),
  dynamicProduct('Conv'),
  laidOut('MatMulInteger', 'MatMul', 1),
  laidOut('QLinearMatMul', 'MatMul', 3),
  laidOut('ConvInteger', 'Conv', 1),
  laidOut('QLinearConv', 'Conv', 3),
  laidOut('com.microsoft.DynamicQuantizeLSTM', 'MatMul', 1, 2),
];
