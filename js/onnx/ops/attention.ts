import { cat, stack, type Tensor, where } from '../../index.js';
import type { Call } from '../call.js';
import { malformed } from '../errors.js';
import type { Operators } from '../operator.js';
import { alongAxis, F, iota, padDimensions, toComputeType } from './common.js';
import { linearAttention } from './linear-attention.js';

/** [batch, length, heads × size] as [batch, heads, length, size]. A 4-d tensor is that already. */
const splitHeads = (call: Call, x: Tensor, countName: string): Tensor =>
  x.ndim === 4 ? x : x.unflatten(2, [call.number(countName), -1]).transpose(1, 2);

const joinHeadsLike = (original: Tensor, x: Tensor): Tensor => (original.ndim === 4 ? x : x.transpose(1, 2).flatten(2));

/** Which keys each query may see by position: not padding, not in the future, and inside its window. */
function visibleKeys(call: Call, query: Tensor, keyCount: number): Tensor | null {
  const [left, right] = [call.number('left_window_size', -1), call.number('right_window_size', -1)];
  if (Math.min(left, right) < -1) malformed('a window size must be -1 or more');
  const [lengths, ahead] = [call.optional(6), call.flag('is_causal') ? 0 : right];
  const limits: Tensor[] = lengths ? [iota(keyCount, query).lt(alongAxis(lengths, 0, 4))] : [];
  if (left >= 0 || ahead >= 0) {
    // The queries are the last of the valid keys, whether the cache is passed in or is part of the keys.
    const offset = call.optional(4)?.size(2) ?? (lengths ? alongAxis(lengths, 0, 4).sub(query.size(2)) : 0);
    const distance = iota(keyCount, query).sub(iota(query.size(2), query).unsqueeze(1).add(offset));
    const longest = keyCount + query.size(2);
    if (ahead >= 0) limits.push(distance.le(Math.min(ahead, longest)));
    if (left >= 0) limits.push(distance.ge(-Math.min(left, longest)));
  }
  return limits.length > 0 ? limits.reduce((a, b) => a.logicalAnd(b)) : null;
}

/** What to add to the scores: the mask, and -∞ for the keys that are not visible. */
function biasOf(call: Call, query: Tensor, keyCount: number): Tensor | null {
  const [mask, visible] = [call.optional(3), visibleKeys(call, query, keyCount)];
  let bias = mask && (mask.dtype === 'bool' ? where(mask, 0, -Infinity) : toComputeType(mask));
  // A short mask hides the remaining keys, but in opset 23 a last dimension of 1 broadcasts.
  if (bias?.ndim && (call.opset >= 24 || bias.size(-1) > 1)) {
    bias = padDimensions(bias, bias.ndim - 1, [[0, keyCount - bias.size(-1)]], -Infinity);
  }
  return visible ? where(visible, bias ?? 0, -Infinity) : bias;
}

/** A softmax of the scores, with zeros for a query whose bias hides every key. */
function maskedSoftmax(scores: Tensor, bias: Tensor | null): Tensor {
  if (!bias) return scores.softmax(-1);
  const seesNothing = bias.eq(-Infinity).all(-1, true);
  return where(seesNothing, 0, where(seesNothing, 0, scores).softmax(-1));
}

function attend(call: Call): Tensor[] {
  const original = call.input();
  const query = splitHeads(call, original, 'q_num_heads');
  const withPast = (index: number) => {
    const [past, present] = [call.optional(index + 3), splitHeads(call, call.input(index), 'kv_num_heads')];
    return past ? cat([past, present], 2) : present;
  };
  const [key, value] = [withPast(1), withPast(2)];
  const bias = biasOf(call, query, key.size(2));
  const [scale, cap] = [call.number('scale', Math.max(1, query.size(3)) ** -0.5), call.number('softcap', 0)];
  const groupSize = key.size(1) > 0 ? query.size(1) / key.size(1) : 1;
  if (cap <= 0 && !call.wants(3)) {
    const options = { scale, enableGqa: groupSize !== 1 };
    const out = F.scaledDotProductAttention(query, key, value.to(query.dtype), bias, options);
    return [joinHeadsLike(original, out), key, value];
  }

  const forEachQueryHead = (x: Tensor) => toComputeType(x).repeatInterleave(groupSize, 1);
  const scores = toComputeType(query).matmul(forEachQueryHead(key).transpose(2, 3)).mul(scale);
  const capped = cap > 0 ? scores.div(cap).tanh().mul(cap) : scores;
  const biased = bias ? capped.add(bias) : capped;
  const weights = maskedSoftmax(biased, bias);
  const stage =
    [scores, capped, biased, weights][call.number('qk_matmul_output_mode', 0)] ??
    malformed('qk_matmul_output_mode must be from 0 to 3');
  const out = weights.matmul(forEachQueryHead(value).to(weights.dtype));
  return [joinHeadsLike(original, out.to(query.dtype)), key, value, stage.to(query.dtype)];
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

export const attention: Operators = {
  Attention: attend,
  LinearAttention: linearAttention,
  RotaryEmbedding: { lower: rotate, frozen: [1, 2] },
};
