import { cat, stack, type Tensor, where } from '../../index.js';
import type { Call } from '../call.js';
import type { Operators } from '../operator.js';
import { alongAxis, F, iota, padDimensions, toComputeType } from './common.js';

/** [batch, length, heads × size] as [batch, heads, length, size]. A 4-d tensor is that already. */
const splitHeads = (call: Call, x: Tensor, countName: string): Tensor =>
  x.ndim === 4 ? x : x.unflatten(2, [call.number(countName), -1]).transpose(1, 2);

const joinHeadsLike = (original: Tensor, x: Tensor): Tensor => (original.ndim === 4 ? x : x.transpose(1, 2).flatten(2));

/** What to add to the scores: the mask, and -∞ for the keys that are in the future or are padding. */
function biasOf(call: Call, query: Tensor, keyCount: number, pastCount: number): Tensor | null {
  const [mask, lengths] = [call.optional(3), call.optional(6)];
  let bias = mask?.dtype === 'bool' ? where(mask, 0, -Infinity) : mask;
  bias &&= padDimensions(bias, bias.ndim - 1, [[0, keyCount - bias.size(-1)]], -Infinity);
  if (call.flag('is_causal')) {
    const latest = iota(query.size(2), query).add(pastCount).unsqueeze(1);
    bias = where(iota(keyCount, query).le(latest), bias ?? 0, -Infinity);
  }
  return lengths ? where(iota(keyCount, query).lt(alongAxis(lengths, 0, 4)), bias ?? 0, -Infinity) : bias;
}

function attend(call: Call): Tensor[] {
  const original = call.input();
  const query = splitHeads(call, original, 'q_num_heads');
  const withPast = (index: number) => {
    const [past, present] = [call.optional(index + 3), splitHeads(call, call.input(index), 'kv_num_heads')];
    return past ? cat([past, present], 2) : present;
  };
  const [key, value] = [withPast(1), withPast(2)];
  const bias = biasOf(call, query, key.size(2), call.optional(4)?.size(2) ?? 0);
  const [scale, cap] = [call.number('scale', query.size(3) ** -0.5), call.number('softcap', 0)];
  const sharing = query.size(1) / key.size(1);
  if (cap <= 0 && !call.wants(3)) {
    const out = F.scaledDotProductAttention(query, key, value.to(query.dtype), bias, { scale, enableGqa: sharing > 1 });
    return [joinHeadsLike(original, out), key, value];
  }

  const shared = (x: Tensor) => toComputeType(x).repeatInterleave(sharing, 1);
  const scores = toComputeType(query).matmul(shared(key).transpose(2, 3)).mul(scale);
  const biased = bias ? scores.add(bias) : scores;
  const capped = cap > 0 ? biased.div(cap).tanh().mul(cap) : biased;
  // The cap would otherwise make a hidden key visible again.
  const weights = where(biased.eq(-Infinity), biased, capped).softmax(-1);
  const stage = [scores, biased, capped, weights][call.number('qk_matmul_output_mode', 0)] ?? scores;
  return [joinHeadsLike(original, weights.matmul(shared(value)).to(query.dtype)), key, value, stage.to(query.dtype)];
}

function rotate(call: Call): Tensor {
  const [original, ids] = [call.input(), call.optional(3)];
  const x = splitHeads(call, original, 'num_heads');
  const width = call.number('rotary_embedding_dim', 0) || x.size(3);
  const table = (index: number) => (ids ? call.input(index).at(ids) : call.input(index)).unsqueeze(1);
  const [cos, sin, interleaved] = [table(1), table(2), call.flag('interleaved')];
  const pairs = x.narrow(3, 0, width).unflatten(3, interleaved ? [-1, 2] : [2, -1]);
  const pairDim = interleaved ? 4 : 3;
  const [a, b] = pairs.unbind(pairDim) as [Tensor, Tensor];
  const turned = stack([a.mul(cos).sub(b.mul(sin)), a.mul(sin).add(b.mul(cos))], pairDim).flatten(3);
  return joinHeadsLike(original, width < x.size(3) ? cat([turned, x.at('...', `${width}:`)], 3) : turned);
}

export const attention: Operators = { Attention: attend, RotaryEmbedding: { lower: rotate, frozen: [1, 2] } };
