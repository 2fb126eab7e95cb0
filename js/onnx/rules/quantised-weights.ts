// Rules that keep the weights of DequantizeLinear and MatMulNBits in few bits, in the form that the kernels take.
import { Tensor } from '../../index.js';
import { type Id, type Node, OMITTED } from '../graph.js';
import { product } from '../lists.js';
import { BLOCK_PRODUCT } from '../ops/block-quantised.js';
import { fitsFourBits } from '../ops/packed-weights.js';
import { either, type Match, type Pattern } from '../pattern.js';
import type { Weights } from '../weights.js';
import { asVector, attributesOf, type Kind, LAYOUTS } from './integer-products.js';
import type { Emit, Rule } from './rule.js';

/** Convolutions with shorter sums than this, such as depthwise ones, have small weights and are quicker in floats. */
const LEAST_CONVOLUTION_DEPTH = 64;

const hasEightBits = (value: { dtype: string } | undefined) => value?.dtype === 'int8' || value?.dtype === 'uint8';

/** Whether a node may be one that these rules want, so that it must not be folded before they have run. */
export function dequantisesWeight({ op, inputs: [id = OMITTED] }: Node, weights: Weights): boolean {
  const value = weights.values[id];
  return op === 'DequantizeLinear' && value instanceof Tensor && hasEightBits(value) && value.ndim >= 2;
}

const stored: Pattern = ['DequantizeLinear', 'weight', 'scale', 'zero'];
const matrix = either(stored, ['Transpose', stored]);
const activations: Pattern = ['DequantizeLinear', 'a', 'aScale', 'aZero'];
const product2d = (x: Pattern) => either(['MatMul', x, matrix], ['Gemm', x, matrix, 'bias']);

/** A quantised weight, as the node that uses it sees it. */
interface Weight {
  shape: number[];
  /** The dimension that has the output channels, or a table's rows. */
  channelDim: number;
  /** How many consecutive values of a channel share their parameters, or 0 if all do. */
  blockSize: number;
}

const dequantiserOf = (match: Match, name: string): Node =>
  match.nodes('DequantizeLinear').find(({ inputs }) => inputs[0] === match.id(name)) as Node;

/** The weight, if it has parameters for the whole tensor, for each channel, or for blocks within the channels. */
function weightOf(match: Match, channelDim: number): Weight | undefined {
  const [values, scale, zero] = [match.fixed('weight'), match.fixed('scale'), match.fixed('zero')];
  const { attributes } = dequantiserOf(match, 'weight');
  if (!(values instanceof Tensor) || !scale || !hasEightBits(values) || attributes.get('output_dtype'))
    return undefined;
  if (match.id('zero') !== OMITTED && String(zero?.shape) !== String(scale.shape)) return undefined;
  const { shape } = values;
  if (shape.length < 2 || shape.includes(0)) return undefined;
  if (product(scale.shape) === 1) return { shape, channelDim, blockSize: 0 };

  const [axis, blockSize] = [Number(attributes.get('axis') ?? 1), Number(attributes.get('block_size') ?? 0)];
  const dim = axis < 0 ? axis + shape.length : axis;
  const isBlocked = blockSize > 0 && shape.length === 2 && dim === 1 - channelDim;
  const expected = isBlocked ? shape.with(dim, Math.ceil((shape[dim] as number) / blockSize)) : [shape[channelDim]];
  const suits = (isBlocked || (blockSize === 0 && dim === channelDim)) && String(scale.shape) === String(expected);
  return suits ? { shape, channelDim, blockSize } : undefined;
}

/** The weight of a MatMul, or of a Gemm that is a linear layer. */
function matrixOf(match: Match): Weight | undefined {
  const gemm = attributesOf(match.nodes('Gemm')[0]);
  const [transpose] = match.nodes('Transpose');
  if ((gemm.alpha ?? 1) !== 1 || (gemm.beta ?? 1) !== 1 || gemm.transA) return undefined;
  if (String(transpose?.attributes.get('perm') ?? [1, 0]) !== '1,0') return undefined;
  const weight = weightOf(match, Boolean(gemm.transB) === Boolean(transpose) ? 1 : 0);
  return weight?.shape.length === 2 && hasChannelBias(match, weight) ? weight : undefined;
}

const hasChannelBias = (match: Match, { shape, channelDim }: Weight): boolean =>
  match.id('bias') === OMITTED || String(match.weightShape('bias')) === String(shape[channelDim]);

/** Where the activations are quantised too, the product of their values is an integer product, scaled. */
function integerProduct(match: Match, emit: Emit, kind: Kind, weight: Weight | undefined): void {
  const [scale, zero] = [match.fixed('aScale'), match.fixed('aZero')];
  if (weight?.blockSize !== 0 || !scale || !zero || product([...scale.shape, ...zero.shape]) !== 1) return;
  if (!hasEightBits(zero) || scale.dtype !== 'float32' || match.fixed('scale')?.dtype !== 'float32') return;
  if (dequantiserOf(match, 'a').attributes.get('output_dtype')) return;
  const [a, id, bias] = match.ids('a weight bias') as [Id, Id, Id];
  const values = kind === 'MatMul' && weight.channelDim === 0 ? emit.constant('Transpose', [id]) : id;
  const vectors = (names: string) => match.ids(names).map((each) => asVector(each, emit));
  const inputs = [
    a,
    ...vectors('aScale aZero'),
    emit.constant(LAYOUTS[kind], [values]),
    ...vectors('scale zero'),
    bias,
  ];
  emit(`Scaled${kind}`, inputs, attributesOf(match.nodes('Conv')[0]));
}

function integerConvolution(match: Match, emit: Emit): void {
  const weight = weightOf(match, 0);
  const suits = weight && product(weight.shape.slice(1)) >= LEAST_CONVOLUTION_DEPTH && hasChannelBias(match, weight);
  if (suits) integerProduct(match, emit, 'Conv', weight);
}

/** Gives a node the weight as a quantised matrix, in the form of MatMulNBits. */
function withPackedWeight(match: Match, emit: Emit, op: string, weight: Weight | undefined): void {
  if (weight?.shape.length !== 2) return;
  const { shape, channelDim, blockSize } = weight;
  const [N, K] = [shape[channelDim], shape[1 - channelDim]] as [number, number];
  const bits = blockSize % 8 === 0 && fitsFourBits(match.fixed('weight') as Tensor) ? 4 : 8;
  const codesPerWord = 32 / bits;
  if (blockSize % codesPerWord !== 0) return;
  const attributes = { N, K, bits, block_size: blockSize || Math.ceil(K / codesPerWord) * codesPerWord };
  const [values, scale, zero] = match
    .ids('weight scale zero')
    .map((id) => (id === OMITTED || channelDim === 0 ? id : emit.constant('Transpose', [id]))) as [Id, Id, Id];
  const scales = emit.constant('PackedScales', [scale], attributes);
  const parts = [
    emit.constant('PackedCodes', [values], attributes),
    scales,
    emit.constant('PackedOffsets', [values, scales, zero], attributes),
  ];
  emit(op, [match.id('x'), ...parts, match.id('bias')], {
    ...attributes,
    dtype: match.fixed('scale')?.dtype as string,
  });
}

function tableOf(match: Match): Weight | undefined {
  return match.nodes('Gather')[0]?.attributes.get('axis') ? undefined : weightOf(match, 0);
}

/** MatMulNBits in parts, so that all but the product are folded. */
function blockProduct(match: Match, emit: Emit): void {
  const attributes = attributesOf(match.nodes(BLOCK_PRODUCT)[0]);
  if (match.id('groups') !== OMITTED || !match.fixed('packed') || !match.fixed('scale')) return;
  if (match.id('zero') !== OMITTED && !match.fixed('zero')) return;
  const words = emit.constant('BlockWords', [match.id('packed')], attributes);
  const scales = emit.constant('BlockScales', [match.id('scale')], attributes);
  const offsets = emit.constant('BlockOffsets', [scales, match.id('zero')], attributes);
  emit('PackedLinear', [match.id('x'), words, scales, offsets, match.id('bias')], attributes);
}

const SHARING = { sharing: true };

export const QUANTISED_WEIGHT_RULES: Rule[] = [
  [product2d(activations), (match, emit) => integerProduct(match, emit, 'MatMul', matrixOf(match)), SHARING],
  [['Conv', activations, stored, 'bias'], integerConvolution, SHARING],
  [product2d('x'), (match, emit) => withPackedWeight(match, emit, 'PackedLinear', matrixOf(match)), SHARING],
  [['Gather', stored, 'x'], (match, emit) => withPackedWeight(match, emit, 'PackedRows', tableOf(match)), SHARING],
  [[BLOCK_PRODUCT, 'x', 'packed', 'scale', 'zero', 'groups', 'bias'], blockProduct],
];
