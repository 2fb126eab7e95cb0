import { type Tensor, where } from '../../index.js';
import type { Call } from '../call.js';
import { malformed } from '../errors.js';
import type { Operators } from '../operator.js';
import { alongAxis, iota, padDimensions, toComputeType } from './common.js';
import { appendToCache, attend, attendInStages, joinHeads, rotate, splitHeads } from './heads.js';
import { linearAttention } from './linear-attention.js';

/** [batch, length, heads × size] as [batch, heads, length, size]. A 4-d tensor is that already. */
const headsOf = (call: Call, x: Tensor, countName: string): Tensor =>
  x.ndim === 4 ? x : splitHeads(x, call.number(countName));

const joinHeadsLike = (original: Tensor, x: Tensor): Tensor => (original.ndim === 4 ? x : joinHeads(x));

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

function attentionNode(call: Call): Tensor[] {
  const original = call.input();
  const query = headsOf(call, original, 'q_num_heads');
  const withPast = (index: number) =>
    appendToCache(call, call.optional(index + 3), headsOf(call, call.input(index), 'kv_num_heads'));
  const [key, value] = [withPast(1), withPast(2)];
  const [scale, softcap] = [call.number('scale', Math.max(1, query.size(3)) ** -0.5), call.number('softcap', 0)];
  const inputs = { query, key, value, scale, softcap, bias: biasOf(call, query, key.size(2)) };
  if (!call.wants(3)) return [joinHeadsLike(original, attend(inputs)), key, value];

  const { scores, capped, biased, weights, out } = attendInStages(inputs);
  const stage =
    [scores, capped, biased, weights][call.number('qk_matmul_output_mode', 0)] ??
    malformed('qk_matmul_output_mode must be from 0 to 3');
  return [joinHeadsLike(original, out), key, value, stage.to(query.dtype)];
}

function rotaryEmbedding(call: Call): Tensor {
  const [original, ids] = [call.input(), call.optional(3)];
  const x = headsOf(call, original, 'num_heads');
  const width = call.number('rotary_embedding_dim', 0) || x.size(3);
  const table = (index: number) => (ids ? call.input(index).at(ids) : call.input(index)).unsqueeze(1);
  return joinHeadsLike(original, rotate(x, table(1), table(2), call.flag('interleaved'), width));
}

export const attention: Operators = {
  Attention: attentionNode,
  LinearAttention: linearAttention,
  RotaryEmbedding: { lower: rotaryEmbedding, frozen: [1, 2] },
};
