// Products and activations that ONNX Runtime's optimiser has fused. They are taken apart, for `compile` to fuse.
import { gemm, type Tensor } from '../../../index.js';
import type { Call } from '../../call.js';
import { fail, quoted } from '../../errors.js';
import type { Attributes, Expander, Expansions } from '../../expansion.js';
import type { Id } from '../../graph.js';
import { item } from '../../lists.js';
import type { Operators } from '../../operator.js';
import { affine } from '../linalg.js';

/** The activations that can follow a product, each with its attributes in the order of `activation_params`. */
const ACTIVATIONS = new Map<string, string[]>([
  ['Clip', ['min', 'max']],
  ['Elu', ['alpha']],
  ['HardSigmoid', ['alpha', 'beta']],
  ['HardSwish', []],
  ['LeakyRelu', ['alpha']],
  ['Relu', []],
  ['Selu', ['alpha', 'gamma']],
  ['Sigmoid', []],
  ['Softplus', []],
  ['Softsign', []],
  ['Tanh', []],
  ['ThresholdedRelu', ['alpha']],
]);

/** Emits the node's activation, if it has one. `parameter` gives its attributes, or nothing for their defaults. */
function activate(node: Expander, x: Id, parameter: (name: string, index: number) => number | undefined): void {
  const op = node.string('activation', '');
  if (!op) return;
  const names = ACTIVATIONS.get(op) ?? fail('UNSUPPORTED', `the activation ${quoted(op)} is not supported`);
  const attributes: Attributes = {};
  for (const [index, name] of names.entries()) {
    const value = parameter(name, index);
    if (value !== undefined) attributes[name] = value;
  }
  node.emit(op, [x], attributes);
}

function fusedMatmul(call: Call): Tensor {
  const operand = (x: Tensor, side: string) => {
    // This moves the rows from the first dimension to their usual place.
    const batched = call.flag(`transBatch${side}`) ? x.movedim(0, -2) : x;
    return call.flag(`trans${side}`) && x.ndim > 1 ? batched.transpose(-1, -2) : batched;
  };
  const [a, b, alpha] = [operand(call.input(), 'A'), operand(call.input(1), 'B'), call.number('alpha', 1)];
  if (a.ndim > 1 && b.ndim > 2) return gemm(a, b, null, alpha);
  const out = b.ndim === 2 ? affine(a, b) : a.matmul(b);
  return alpha === 1 ? out : out.mul(alpha);
}

export const fused: Operators = { FusedMatMul: fusedMatmul, TransposeMatMul: fusedMatmul };

export const fusedExpansions: Expansions = {
  BiasGelu: (node) => node.emit('Gelu', [node.emit('Add', [node.id(0), node.id(1)])]),
  FastGelu: (node) => node.emit('Gelu', [node.plusInput(node.id(0), 1)], { approximate: 'tanh' }),
  Gelu: (node) => node.emit('Gelu', [node.id(0)]),
  QuickGelu: (node) => node.emit('Swish', [node.id(0)], { alpha: node.number('alpha', 1.702) }),
  FusedConv(node) {
    const sum = node.plusInput(node.emit('Conv', node.ids.slice(0, 3), node.attributes), 3);
    activate(node, sum, (_, index) => item(node.numbers('activation_params', []), index));
  },
  FusedGemm(node) {
    const parameter = (name: string) =>
      node.has(`activation_${name}`) ? node.number(`activation_${name}`) : undefined;
    activate(node, node.emit('Gemm', node.ids, node.attributes), parameter);
  },
};
