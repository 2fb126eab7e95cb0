import { type Arguments, input, kind, type Parameters, resolve, tensor, type Values } from '../../ops/parameters.js';
import { NativeFunction } from '../../runtime/message.js';
import type { Tensor } from '../../tensor.js';
import { bias, configured, factoryOptions, fanInUniform, newParameter, placement } from '../configured.js';
import type { Module } from '../module.js';
import { count, fraction, positive, toggle } from '../options.js';
import type { Parameter } from '../state.js';

const STACK = [
  positive('inputSize'),
  positive('hiddenSize'),
  positive('numLayers', 1),
  bias,
  toggle('batchFirst', false),
  fraction('dropout', 0),
  toggle('bidirectional', false),
] as const;

type Stack = Module & Omit<Values<typeof STACK>, 'bias'>;

const KINDS = ['weight_ih', 'weight_hh', 'bias_ih', 'bias_hh', 'weight_hr'] as const;
/** PyTorch's name for a weight, such as `weight_ih_l0` or `bias_hh_l1_reverse`. */
type WeightName = `${(typeof KINDS)[number]}_l${string}`;

const recurrent = new NativeFunction<[Tensor, Tensor, Tensor]>('recurrent', 'LSTM', [
  'cell',
  'input',
  'hx',
  'a weight',
]);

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

function run(cell: 'lstm' | 'gru', stack: Stack, parameters: Parameters, args: unknown[]) {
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
const GRU_INPUTS = [input, tensor('hx', null)] as const;

/** Layers of gated recurrent units, over [length, batch, features]. */
export class GRU extends configured(GRU_OPTIONS) {
  [weight: WeightName]: Parameter;

  constructor(...args: Arguments<typeof GRU_OPTIONS>) {
    super(...args);
    addWeights(this, 3);
  }

  /** The last layer's output at each step, and every layer's final state. `hx` is the state to start from. */
  forward(...args: Arguments<typeof GRU_INPUTS>): [output: Tensor, hidden: Tensor] {
    const [output, hidden] = run('gru', this, GRU_INPUTS, args);
    return [output, hidden];
  }
}
