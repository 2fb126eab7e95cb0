// What the attention operators share. Heads are laid out as [batch, heads, length, size].
import { cat, type Tensor, where } from '../../index.js';
import { NativeFunction } from '../../runtime/message.js';
import { appendToCache as append } from '../cache.js';
import type { Call } from '../call.js';
import { fail } from '../errors.js';
import { F, toComputeType } from './common.js';

const rotaryEmbedding = new NativeFunction<Tensor>('rotary_embedding', 'RotaryEmbedding');

/** A view of [batch, length, heads × size] as heads. */
export const splitHeads = (x: Tensor, count: number): Tensor => x.unflatten(2, [count, -1]).transpose(1, 2);

export const joinHeads = (x: Tensor): Tensor => x.transpose(1, 2).flatten(2);

/** A decoder's cache of keys or values, with those of the new positions after it. */
export const appendToCache = (call: Call, past: Tensor | null, fresh: Tensor): Tensor =>
  past ? append(call, past, fresh, 2) : fresh;

/** Rotary position embedding. `cos` and `sin` have one angle for each pair, and any features after those pass through. */
export const rotate = (x: Tensor, cos: Tensor, sin: Tensor, interleaved: boolean, width = 2 * cos.size(-1)): Tensor =>
  rotaryEmbedding.call([x, cos, sin, width, interleaved]);

export interface AttentionInputs {
  query: Tensor;
  key: Tensor;
  value: Tensor;
  scale: number;
  /** What to add to the scores, which is -∞ for a hidden key. */
  bias: Tensor | null;
  /** If positive, the scores are squashed to within this by a tanh. */
  softcap?: number;
  /** For each head, the score of one more key, whose value is zero. */
  sinks?: Tensor | null;
}

/** The scores at each stage of attention, and its result. */
export type AttentionStages = Record<'scores' | 'capped' | 'biased' | 'weights' | 'out', Tensor>;

/** How many query heads share each head of keys and values. */
function groupSizeOf(query: Tensor, key: Tensor): number {
  const groupSize = key.size(1) > 0 ? query.size(1) / key.size(1) : 1;
  if (Number.isInteger(groupSize)) return groupSize;
  return fail('SHAPE_MISMATCH', `${key.size(1)} heads of keys do not divide ${query.size(1)} heads of queries`);
}

/** A softmax of the scores, with zeros for a query whose bias hides every key. */
function weightsOf(scores: Tensor, { bias, sinks }: AttentionInputs): Tensor {
  if (sinks) {
    const column = toComputeType(sinks).reshape(-1, 1, 1).expand(scores.shape.with(3, 1));
    return cat([scores, column], 3).softmax(-1).narrow(3, 0, scores.size(3));
  }
  if (!bias) return scores.softmax(-1);
  const seesNothing = bias.eq(-Infinity).all(-1, true);
  return where(seesNothing, 0, where(seesNothing, 0, scores).softmax(-1));
}

/** Attention that stores its scores, in the compute type, for a node that returns or changes them. */
export function attendInStages(inputs: AttentionInputs): AttentionStages {
  const { query, key, value, scale, bias, softcap = 0 } = inputs;
  const groupSize = groupSizeOf(query, key);
  // A group's queries are the rows of one product, so keys and values are not repeated.
  const timesShared = (rows: Tensor, shared: Tensor) => {
    const [batch, heads, length, depth] = rows.shape as [number, number, number, number];
    const grouped = rows.reshape(batch, shared.size(1), groupSize * length, depth);
    return grouped.matmul(shared.to(rows.dtype)).reshape(batch, heads, length, shared.size(3));
  };
  const scores = timesShared(toComputeType(query), key.transpose(2, 3)).mul(scale);
  const capped = softcap > 0 ? scores.div(softcap).tanh().mul(softcap) : scores;
  const biased = bias ? capped.add(bias) : capped;
  const weights = weightsOf(biased, inputs);
  return { scores, capped, biased, weights, out: timesShared(weights, value).to(query.dtype) };
}

/** Attention in one command where that can express it. With `isCausal`, query i sees the keys up to i. */
export function attend(inputs: AttentionInputs, isCausal = false): Tensor {
  const { query, key, value, scale, bias, softcap = 0, sinks } = inputs;
  if (softcap > 0 || sinks) return attendInStages(inputs).out;
  const options = { scale, isCausal, enableGqa: groupSizeOf(query, key) !== 1 };
  return F.scaledDotProductAttention(query, key, value.to(query.dtype), bias, options);
}
