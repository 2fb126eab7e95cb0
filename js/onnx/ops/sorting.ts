import { type Tensor, zerosLike } from '../../index.js';
import type { Call } from '../call.js';
import { type Operators, withHostInputs } from '../operator.js';
import { iota } from './common.js';

function unique(call: Call): Tensor[] {
  const [x, axis] = call.has('axis') ? [call.input(), call.axis()] : [call.input().flatten(), 0];
  const found = x.unique({ returnInverse: true, dim: x.ndim > 1 ? axis : null, returnCounts: true });
  const [values, inverse, counts] = found as [Tensor, Tensor, Tensor];
  const first = zerosLike(counts).scatterReduce(0, inverse, iota(x.size(axis), x), 'amin', false);
  if (call.flag('sorted', true)) return [values, first, inverse, counts];
  const order = first.argsort();
  return [values.indexSelect(axis, order), first.at(order), order.argsort().at(inverse), counts.at(order)];
}

export const sorting: Operators = {
  TopK: withHostInputs([1], (call) => {
    const count = call.has('k') ? call.number('k') : call.scalar(1);
    return [...call.input().topk(count, call.axis(-1), call.flag('largest', true))];
  }),
  Unique: { eager: true, lower: unique },
};
