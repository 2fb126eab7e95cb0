// LinearAttention: a recurrence over a [key size, value size] state for each head.
import { scope, stack, type Tensor, zeros } from '../../index.js';
import type { Call } from '../call.js';
import { fail, malformed } from '../errors.js';

/** [batch, time, heads × size] as [time, batch, heads, 1, size], so that each step is a batch of row vectors. */
function rowVectors(x: Tensor, heads: number): Tensor {
  if (x.ndim !== 3) fail('SHAPE_MISMATCH', 'the inputs must be [batch, time, heads × size]');
  return x.float().unflatten(2, [heads, 1, -1]).transpose(0, 1);
}

export function linearAttention(call: Call): (Tensor | undefined)[] {
  const [queryHeads, keyHeads] = [call.number('q_num_heads'), call.number('kv_num_heads')];
  const stateHeads = call.number('v_num_heads', 0) || keyHeads;
  const outputHeads = Math.max(queryHeads, stateHeads);
  if (Math.min(queryHeads, keyHeads, stateHeads) < 1 || stateHeads % keyHeads !== 0 || queryHeads % keyHeads !== 0) {
    malformed('the numbers of query and value heads must be multiples of the number of key heads');
  }
  const rules = { gated_delta: [true, true], gated: [true, false], delta: [false, true], linear: [false, false] };
  const [isGated, isDelta] = call.choice('update_rule', rules);
  if (isGated !== Boolean(call.values[4]) || isDelta !== Boolean(call.values[5])) {
    malformed('a gated update_rule takes decay, a delta rule takes beta, and the others take neither');
  }

  const repeated = (x: Tensor, heads: number) => (x.size(2) < heads ? x.repeatInterleave(heads / x.size(2), 2) : x);
  // The query heads that share a state are the rows of one matrix.
  const query = repeated(rowVectors(call.input(0), queryHeads), outputHeads)
    .squeeze(3)
    .unflatten(2, [stateHeads, -1]);
  const key = repeated(rowVectors(call.input(1), keyHeads), stateHeads);
  const value = rowVectors(call.input(2), stateHeads);
  const decay = isGated ? rowVectors(call.input(4), stateHeads).exp().transpose(3, 4) : null;
  const beta = isDelta ? rowVectors(call.input(5), call.input(5).size(-1)) : null;

  const [length, batch, past] = [query.size(0), query.size(1), call.optional(3)];
  const stateShape = [batch, stateHeads, key.size(4), value.size(4)];
  let state = past?.float() ?? zeros(stateShape, 'float32', call.device);
  const [outputs, history]: [Tensor[], Tensor[]] = [[], []];
  for (let time = 0; time < length; time++) {
    const previous = state;
    [outputs[time], state] = scope((): [Tensor, Tensor] => {
      const [k, v] = [key.select(0, time), value.select(0, time)];
      const decayed = decay ? previous.mul(decay.select(0, time)) : previous;
      const update = beta ? v.sub(k.matmul(decayed)).mul(beta.select(0, time)) : v;
      const next = decayed.addcmul(k.transpose(2, 3), update);
      return [query.select(0, time).matmul(next), next];
    });
    if (call.wants(2)) history.push(state);
    else if (time > 0) previous.dispose();
  }

  const overTime = (steps: Tensor[], sizes: number[]) =>
    length > 0 ? stack(steps, 1) : zeros([batch, 0, ...sizes], 'float32', call.device);
  const scale = call.number('scale', 0) || key.size(4) ** -0.5;
  const output = overTime(outputs, [outputHeads, value.size(4)])
    .flatten(2)
    .mul(scale);
  const { dtype } = call.input();
  const stateType = past?.dtype ?? dtype;
  const states = call.wants(2) ? overTime(history, stateShape.slice(1)).to(stateType) : undefined;
  return [output.to(dtype), state.to(stateType), states];
}
