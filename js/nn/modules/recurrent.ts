import { type Arguments, input, kind, type Parameters, resolve, tensor, type Values } from '../../ops/parameters.js';
import { NativeFunction } from '../../runtime/message.js';
import type { Tensor } from '../../tensor.js';
import {
  bias,
  type Configured,
  configured,
  factoryOptions,
  fanInUniform,
  newBias,
  newParameter,
  placement,
} from '../configured.js';
import type { Module } from '../module.js';
import { count, fraction, oneOf, positive, toggle } from '../options.js';
import type { Parameter } from '../state.js';

const SIZES = [positive('inputSize'), positive('hiddenSize')] as const;
const numLayers = positive('numLayers', 1);
const LAYOUT = [bias, toggle('batchFirst', false), fraction('dropout', 0), toggle('bidirectional', false)] as const;
const STACK = [...SIZES, numLayers, ...LAYOUT] as const;
const nonlinearity = oneOf('tanh', 'relu')('nonlinearity', 'tanh');

type Cell = 'lstm' | 'gru' | 'tanh' | 'relu';

type Stack = Module & Omit<Values<typeof STACK>, 'bias'>;

const KINDS = ['weight_ih', 'weight_hh', 'bias_ih', 'bias_hh', 'weight_hr'] as const;
/** PyTorch's name for a weight, such as `weight_ih_l0` or `bias_hh_l1_reverse`. */
type WeightName = `${(typeof KINDS)[number]}_l${string}`;

const NATIVE_INPUTS = ['cell', 'input', 'hx', 'a weight'];
const recurrent = new NativeFunction<[Tensor, Tensor, Tensor]>('recurrent', 'LSTM', NATIVE_INPUTS);
const recurrentStep = new NativeFunction<[Tensor, Tensor]>('recurrent_step', 'LSTMCell', NATIVE_INPUTS);

/** How the weights' names end, for each direction of each layer. */
const suffixes = ({ numLayers, bidirectional }: Stack): string[] =>
  Array.from({ length: numLayers }, (_, layer) =>
    bidirectional ? [`_l${layer}`, `_l${layer}_reverse`] : [`_l${layer}`],
  ).flat();

function addWeights(stack: Stack, gates: number, projSize = 0): void {
  const { inputSize, hiddenSize, bidirectional } = stack;
  const [rows, width, directions] = [gates * hiddenSize, projSize || hiddenSize, bidirectional ? 2 : 1];
  const biasShape = factoryOptions(stack).bias && [rows];
  for (const [index, suffix] of suffixes(stack).entries()) {
    const inputs = index < directions ? inputSize : directions * width;
    const shapes = [[rows, inputs], [rows, width], biasShape, biasShape, projSize > 0 && [projSize, hiddenSize]];
    for (const [place, shape] of shapes.entries()) {
      if (shape) Reflect.set(stack, KINDS[place] + suffix, newParameter(stack, shape, fanInUniform(hiddenSize)));
    }
  }
}

function run(cell: Cell, stack: Stack, parameters: Parameters, args: unknown[]) {
  const caller = stack.constructor.name;
  const [sequence, state] = resolve(caller, parameters, args);
  const weights = suffixes(stack).map((suffix) => KINDS.map((kind) => Reflect.get(stack, kind + suffix) ?? null));
  const dropout = stack.training ? stack.dropout : 0;
  return recurrent.call([cell, sequence, state, weights, stack.bidirectional, stack.batchFirst, dropout], caller);
}

const LSTM_OPTIONS = [...STACK, count('projSize', 0), ...placement] as const;
const LSTM_INPUTS = [input, kind<readonly [Tensor, Tensor]>()('hx', null)] as const;

/** Layers of long short-term memory, over [length, batch, features]. */
export class LSTM extends configured(
  LSTM_OPTIONS,
  ({ projSize, hiddenSize }) => projSize >= hiddenSize && 'projSize must be smaller than hiddenSize',
) {
  [weight: WeightName]: Parameter;

  constructor(...args: Arguments<typeof LSTM_OPTIONS>) {
    super(...args);
    addWeights(this, 4, this.projSize);
  }

  /** The last layer's output at each step, and every layer's final state. `hx` is the state to start from. */
  forward(...args: Arguments<typeof LSTM_INPUTS>): [output: Tensor, state: [hidden: Tensor, cell: Tensor]] {
    const [output, hidden, cell] = run('lstm', this, LSTM_INPUTS, args);
    return [output, [hidden, cell]];
  }
}

const GRU_OPTIONS = [...STACK, ...placement] as const;
const INPUTS = [input, tensor('hx', null)] as const;

/** Layers of gated recurrent units, over [length, batch, features]. */
export class GRU extends configured(GRU_OPTIONS) {
  [weight: WeightName]: Parameter;

  constructor(...args: Arguments<typeof GRU_OPTIONS>) {
    super(...args);
    addWeights(this, 3);
  }

  /** The last layer's output at each step, and every layer's final state. `hx` is the state to start from. */
  forward(...args: Arguments<typeof INPUTS>): [output: Tensor, hidden: Tensor] {
    const [output, hidden] = run('gru', this, INPUTS, args);
    return [output, hidden];
  }
}

const RNN_OPTIONS = [...SIZES, numLayers, nonlinearity, ...LAYOUT, ...placement] as const;

/** Elman layers, over [length, batch, features]. */
export class RNN extends configured(RNN_OPTIONS) {
  [weight: WeightName]: Parameter;

  constructor(...args: Arguments<typeof RNN_OPTIONS>) {
    super(...args);
    addWeights(this, 1);
  }

  /** The last layer's output at each step, and every layer's final state. `hx` is the state to start from. */
  forward(...args: Arguments<typeof INPUTS>): [output: Tensor, hidden: Tensor] {
    const [output, hidden] = run(this.nonlinearity, this, INPUTS, args);
    return [output, hidden];
  }
}

interface CellWeights {
  weight_ih: Parameter;
  weight_hh: Parameter;
  bias_ih: Parameter | null;
  bias_hh: Parameter | null;
}

/** The base of a module that is one step of one layer. */
function cellWith<const P extends Parameters>(gates: number, parameters: P): Configured<P, CellWeights> {
  const Base = configured(parameters) as unknown as new (...args: unknown[]) => Module & Values<typeof SIZES>;
  abstract class WithWeights extends Base {
    constructor(...args: unknown[]) {
      super(...args);
      const [rows, fill] = [gates * this.hiddenSize, fanInUniform(this.hiddenSize)];
      Object.assign(this, {
        weight_ih: newParameter(this, [rows, this.inputSize], fill),
        weight_hh: newParameter(this, [rows, this.hiddenSize], fill),
        bias_ih: newBias(this, [rows], fill),
        bias_hh: newBias(this, [rows], fill),
      });
    }
  }
  return WithWeights as unknown as Configured<P, CellWeights>;
}

function step(cell: Cell, module: CellWeights, parameters: Parameters, args: unknown[]) {
  const caller = module.constructor.name;
  const weights = [module.weight_ih, module.weight_hh, module.bias_ih, module.bias_hh];
  return recurrentStep.call([cell, ...resolve(caller, parameters, args), weights], caller);
}

/** One step of an Elman layer, over [batch, features]. */
export class RNNCell extends cellWith(1, [...SIZES, bias, nonlinearity, ...placement]) {
  /** The next state. `hx` is the last one, and by default is zeros. */
  forward(...args: Arguments<typeof INPUTS>): Tensor {
    return step(this.nonlinearity, this, INPUTS, args)[0];
  }
}

/** One step of long short-term memory, over [batch, features]. */
export class LSTMCell extends cellWith(4, [...SIZES, bias, ...placement]) {
  /** The next state. `hx` is the last one, and by default is zeros. */
  forward(...args: Arguments<typeof LSTM_INPUTS>): [hidden: Tensor, cell: Tensor] {
    return step('lstm', this, LSTM_INPUTS, args);
  }
}

/** One step of a gated recurrent unit, over [batch, features]. */
export class GRUCell extends cellWith(3, [...SIZES, bias, ...placement]) {
  /** The next state. `hx` is the last one, and by default is zeros. */
  forward(...args: Arguments<typeof INPUTS>): Tensor {
    return step('gru', this, INPUTS, args)[0];
  }
}
