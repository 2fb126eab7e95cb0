import { scope, stack, type Tensor, where, zeros, zerosLike } from '../../index.js';
import type { Call } from '../call.js';
import { malformed, quoted } from '../errors.js';
import { item, range } from '../lists.js';
import type { Lowering, Operators } from '../operator.js';
import { F } from './common.js';

type Activation = (x: Tensor) => Tensor;

/** Each activation's default alpha and beta, if it has them, and its formula. */
const ACTIVATIONS = new Map<string, [number[], (x: Tensor, alpha: number, beta: number) => Tensor]>([
  ['relu', [[], (x) => x.relu()]],
  ['tanh', [[], (x) => x.tanh()]],
  ['sigmoid', [[], (x) => x.sigmoid()]],
  ['softsign', [[], (x) => F.softsign(x)]],
  ['softplus', [[], (x) => F.softplus(x)]],
  ['elu', [[1], (x, alpha) => F.elu(x, alpha)]],
  ['leakyrelu', [[0.01], (x, alpha) => F.leakyRelu(x, alpha)]],
  ['thresholdedrelu', [[1], (x, alpha) => where(x.gt(alpha), x, 0)]],
  ['affine', [[1, 0], (x, alpha, beta) => x.mul(alpha).add(beta)]],
  ['scaledtanh', [[1, 1], (x, alpha, beta) => x.mul(beta).tanh().mul(alpha)]],
  ['hardsigmoid', [[0.2, 0.5], (x, alpha, beta) => F.hardsigmoid(x, false, alpha, beta)]],
]);

/** The product with one direction of the weights at an input, which is 1 for W or 2 for R, plus a bias. */
export type Projector = (call: Call, input: number, direction: number) => (x: Tensor, bias: Tensor | null) => Tensor;

const floatProjector: Projector = (call, input, direction) => {
  const weight = call.input(input).select(0, direction);
  return (x, bias) => F.linear(x, weight, bias);
};

/** One direction's weights and activations. */
interface Layer {
  call: Call;
  recurrence: Tensor;
  recurrenceBias: Tensor | null;
  /** The hidden state's share of all the gates. */
  recur(hidden: Tensor): Tensor;
  peepholes: Tensor | null;
  activations: Activation[];
  /** Limits a gate's input, if the node asks for that. */
  clip: Activation;
}

/** The next states, the hidden one first, from the input's share of the gates and the last states. */
type Cell = (layer: Layer, gates: Tensor, states: Tensor[]) => Tensor[];

const gate = ({ activations, clip }: Layer, index: number, x: Tensor) => item(activations, index)(clip(x));

const simpleCell: Cell = (layer, gates, states) => [gate(layer, 0, gates.add(layer.recur(item(states, 0))))];

const gruCell: Cell = (layer, gates, states) => {
  const hidden = item(states, 0);
  const size = hidden.size(1);
  const part = (start: number, count: number, x: Tensor) => {
    const rows = (each: Tensor) => each.narrow(0, start * size, count * size);
    return F.linear(x, rows(layer.recurrence), layer.recurrenceBias && rows(layer.recurrenceBias));
  };
  const [update, reset] = gate(layer, 0, gates.narrow(1, 0, 2 * size).add(part(0, 2, hidden))).chunk(2, 1) as [
    Tensor,
    Tensor,
  ];
  const recurrentPart = layer.call.flag('linear_before_reset')
    ? part(2, 1, hidden).mul(reset)
    : part(2, 1, hidden.mul(reset));
  return [gate(layer, 1, gates.narrow(1, 2 * size, size).add(recurrentPart)).lerp(hidden, update)];
};

const lstmCell: Cell = (layer, gates, states) => {
  const [hidden, cell] = [item(states, 0), item(states, 1)];
  const sums = gates.add(layer.recur(hidden)).chunk(4, 1);
  const peepholes = layer.peepholes?.chunk(3);
  const peepholeGate = (index: number, seen: Tensor) =>
    gate(layer, 0, peepholes ? item(sums, index).addcmul(item(peepholes, index), seen) : item(sums, index));
  const input = peepholeGate(0, cell);
  const forget = layer.call.flag('input_forget') ? input.neg().add(1) : peepholeGate(2, cell);
  const next = forget.mul(cell).addcmul(input, gate(layer, 1, item(sums, 3)));
  return [peepholeGate(1, next).mul(item(layer.activations, 2)(next)), next];
};

/** The activations of all directions in turn. Alphas and betas are listed only for those that take them. */
function activationsOf(call: Call, defaults: string[]): Activation[] {
  const lists = [[...call.numbers('activation_alpha', [])], [...call.numbers('activation_beta', [])]];
  return call.strings('activations', [...defaults, ...defaults]).map((name) => {
    const [fallbacks, formula] =
      ACTIVATIONS.get(name.toLowerCase()) ?? malformed(`there is no activation ${quoted(name)}`);
    const [alpha = 0, beta = 0] = fallbacks.map((fallback, index) => lists[index]?.shift() ?? fallback);
    return (x) => formula(x, alpha, beta);
  });
}

interface Kind {
  cell: Cell;
  gateCount: number;
  stateCount: number;
  /** One direction's activations, unless the node names others. */
  defaults: string[];
}

function recurrentOperator({ cell, gateCount, stateCount, defaults }: Kind, projector = floatProjector): Lowering {
  return (call) => {
    const timeFirst = (x: Tensor) => (call.flag('layout') ? x.transpose(0, 1) : x);
    const [x, lengths] = [timeFirst(call.input()), call.optional(4)?.unsqueeze(1)];
    const [activations, limit] = [activationsOf(call, defaults), call.number('clip', 0)];
    const directions = call.choice('direction', { forward: [false], reverse: [true], bidirectional: [false, true] });

    const runs = directions.map((backwards, direction) => {
      const forDirection = (index: number) => call.optional(index)?.select(0, direction) ?? null;
      const [inputBias = null, recurrenceBias = null] = forDirection(3)?.chunk(2) ?? [];
      const recur = projector(call, 2, direction);
      const layer: Layer = {
        call,
        recurrence: call.input(2).select(0, direction),
        recurrenceBias,
        recur: (hidden) => recur(hidden, recurrenceBias),
        peepholes: forDirection(7),
        activations: activations.slice(direction * defaults.length),
        clip: (each) => (limit > 0 ? each.clamp(-limit, limit) : each),
      };
      const gates = projector(call, 1, direction)(x, inputBias);
      let states = range(5, 5 + stateCount).map((index) =>
        call.values[index]
          ? timeFirst(call.input(index)).select(0, direction)
          : zeros([x.size(1), gates.size(2) / gateCount], x.dtype, x.device),
      );
      const outputs: Tensor[] = [];
      for (const time of backwards ? range(0, x.size(0)).reverse() : range(0, x.size(0))) {
        const before = states;
        // A sequence that has ended keeps its states, and gives zeros.
        [outputs[time], states] = scope((): [Tensor, Tensor[]] => {
          const [next, active] = [cell(layer, gates.select(0, time), before), lengths?.gt(time)];
          if (!active) return [item(next, 0), next];
          return [
            where(active, item(next, 0), 0),
            next.map((state, index) => where(active, state, item(before, index))),
          ];
        });
      }
      // The specification does not say what the final states of an empty sequence are. ONNX Runtime's are zeros.
      if (lengths) states = states.map((state) => where(lengths.gt(0), state, 0));
      if (outputs.length === 0) states = states.map((state) => zerosLike(state));
      return [outputs.length > 0 ? stack(outputs) : item(states, 0).unsqueeze(0).narrow(0, 0, 0), ...states];
    });

    const all = stack(
      runs.map((run) => item(run, 0)),
      1,
    );
    const finals = range(1, 1 + stateCount).map((index) => timeFirst(stack(runs.map((run) => item(run, index)))));
    return [call.flag('layout') ? all.permute(2, 0, 1, 3) : all, ...finals];
  };
}

export const lstm = (projector?: Projector): Lowering =>
  recurrentOperator({ cell: lstmCell, gateCount: 4, stateCount: 2, defaults: ['Sigmoid', 'Tanh', 'Tanh'] }, projector);

export const recurrent: Operators = {
  RNN: recurrentOperator({ cell: simpleCell, gateCount: 1, stateCount: 1, defaults: ['Tanh'] }),
  GRU: recurrentOperator({ cell: gruCell, gateCount: 3, stateCount: 1, defaults: ['Sigmoid', 'Tanh'] }),
  LSTM: lstm(),
};
