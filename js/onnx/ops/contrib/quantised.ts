// What ONNX Runtime's quantiser writes, in terms of ONNX's own quantised operators.
import type { Tensor } from '../../../index.js';
import type { Expander, Expansion, Expansions } from '../../expansion.js';
import { FLOAT, INT4 } from '../../format/schema.js';
import { isFourBit } from '../../format/tensors.js';
import { type Id, OMITTED } from '../../graph.js';
import { range } from '../../lists.js';
import type { Operators } from '../../operator.js';
import { integerMatmul } from '../integer-products.js';
import { lstm, type Projector } from '../recurrent.js';

/** The ids of a quantised tensor's levels, its scale and its zero point. */
type Quantised = readonly Id[];

/** The quantised tensor at three consecutive inputs. */
const quantisedAt = (node: Expander, first: number): Quantised => [
  node.id(first),
  node.id(first + 1),
  node.optionalId(first + 2),
];

/** The product of two quantised matrices as floats, in the form that the fusion of integer products looks for. */
export function scaledProduct(node: Expander, a: Quantised, b: Quantised, integerBias = OMITTED): Id {
  const both = (part: number) => [a[part] ?? OMITTED, b[part] ?? OMITTED];
  const product = node.emit('MatMulInteger', [...both(0), ...both(2)]);
  const sums = integerBias ? node.emit('Add', [product, integerBias]) : product;
  return node.emit('Mul', [node.emit('Cast', [sums], { to: FLOAT }), node.emit('Mul', both(1))]);
}

/** The loader widens 4-bit zero points, so a result of their type must be saturated at 4 bits afterwards. */
export function quantiseLinear(node: Expander): void {
  const levels = node.emit('QuantizeLinear', node.ids, node.attributes);
  const zeroPoint = node.linkage.tensorOf(node.optionalId(2));
  if (!zeroPoint || !isFourBit(zeroPoint)) return;
  const min = zeroPoint.dataType === INT4 ? -8 : 0;
  node.emit('Clip', [levels], { min, max: min + 15 });
}

const dequantise = (node: Expander, first: number): Id => node.emit('DequantizeLinear', quantisedAt(node, first));

/** Quantises a result to the scale and the zero point at two inputs. Without the latter, it takes `like`'s dtype. */
function quantise(node: Expander, x: Id, first: number, like = node.id(0)): Id {
  const zero = () => node.emit('CastLike', [node.constant([0], 'int64', []), like]);
  return node.emit('QuantizeLinear', [x, node.id(first), node.optionalId(first + 1) || zero()]);
}

/** A float operator between the dequantisation of its `count` operands and the quantisation of its result. */
const inFloats =
  (op: string, count = 1): Expansion =>
  (node) => {
    const operands = range(0, count).map((index) => dequantise(node, 3 * index));
    quantise(node, node.emit(op, operands, node.attributes), 3 * count);
  };

/** Applies an operator on channels-first images to an image that may have its channels last. */
function onImage(node: Expander, x: Id, channelsLast: boolean, apply: (x: Id) => Id): Id {
  if (!channelsLast) return apply(x);
  return node.emit('MoveAxis', [apply(node.emit('MoveAxis', [x], { from: -1, to: 1 }))], { from: 1, to: -1 });
}

const pool =
  (op: string): Expansion =>
  (node) => {
    const apply = (x: Id) => node.emit(op, [x], node.attributes);
    quantise(node, onImage(node, dequantise(node, 0), node.flag('channels_last'), apply), 3);
  };

function quantisedGemm(node: Expander): void {
  const operand = (first: number, flag: string) => {
    const parts = quantisedAt(node, first);
    return node.flag(flag) ? parts.with(0, node.emit('Transpose', [node.id(first)])) : parts;
  };
  const [a, b, alpha] = [operand(0, 'transA'), operand(3, 'transB'), node.number('alpha', 1)];
  const factor = () => node.constant([alpha], 'float32', []);
  const scaled = alpha === 1 ? a : a.with(1, node.emit('Mul', [node.id(1), factor()]));
  const out = scaledProduct(node, scaled, b, node.optionalId(6));
  if (node.optionalId(7)) quantise(node, out, 7);
}

/** The weights are [directions, inputs, gates], and those at inputs 1 and 2 have their scales at 8 and 10. */
const quantisedProjector: Projector = (call, input, direction) => {
  const [values, scale, zeroPoint] = [input, 2 * input + 6, 2 * input + 7].map((index) =>
    call.input(index).select(0, direction),
  ) as [Tensor, Tensor, Tensor];
  return (x, bias) => integerMatmul(x.float(), { values, scale, zeroPoint }, bias?.float()).to(x.dtype);
};

export const quantised: Operators = {
  DynamicQuantizeLSTM: { lower: lstm(quantisedProjector), frozen: [8, 10] },
};

export const quantisedParts: Operators = {
  MoveAxis: (call) => call.input().movedim(call.number('from'), call.number('to')),
};

export const quantisedExpansions: Expansions = {
  QuantizeLinear: quantiseLinear,
  DequantizeLinear: (node) => node.emit('DequantizeLinear', node.ids, node.attributes),

  DynamicQuantizeMatMul(node) {
    const input = node.emitMany(3, 'DynamicQuantizeLinear', [node.id(0)]);
    node.plusInput(scaledProduct(node, input, quantisedAt(node, 1)), 4);
  },
  MatMulIntegerToFloat(node) {
    const operand = (index: number) => [node.id(index), node.id(index + 2), node.optionalId(index + 4)];
    const out = node.plusInput(scaledProduct(node, operand(0), operand(1)), 6);
    node.emit('CastLike', [out, node.id(2)]);
  },
  QGemm: quantisedGemm,
  QLinearConv(node) {
    const apply = (x: Id) => node.emit('QLinearConv', node.ids.with(0, x), node.attributes);
    onImage(node, node.id(0), node.flag('channels_last'), apply);
  },
  NhwcMaxPool: (node) => onImage(node, node.id(0), true, (x) => node.emit('MaxPool', [x], node.attributes)),

  QLinearAdd: inFloats('Add', 2),
  QLinearMul: inFloats('Mul', 2),
  QLinearLeakyRelu: inFloats('LeakyRelu'),
  QLinearReduceMean: inFloats('ReduceMean'),
  QLinearSigmoid: inFloats('Sigmoid'),
  QLinearAveragePool: pool('AveragePool'),
  QLinearGlobalAveragePool: pool('GlobalAveragePool'),
  QLinearSoftmax(node) {
    const axis = node.number('axis', -1);
    quantise(node, node.emit('Softmax', [dequantise(node, 0)], { axis }, node.number('opset')), 3);
  },
  QLinearConcat(node) {
    const parts = range(0, Math.ceil((node.ids.length - 2) / 3)).map((index) => dequantise(node, 2 + 3 * index));
    quantise(node, node.emit('Concat', parts, node.attributes), 0, node.id(2));
  },
  QLinearWhere(node) {
    quantise(node, node.emit('Where', [node.id(0), dequantise(node, 1), dequantise(node, 4)]), 7, node.id(1));
  },
};
