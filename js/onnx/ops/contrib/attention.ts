// Multi-head attention with a padding mask, with and without its input projection, and rotary embedding.
import { stack, type Tensor, where } from '../../../index.js';
import type { Call } from '../../call.js';
import { fail, shapeText } from '../../errors.js';
import type { Expansions } from '../../expansion.js';
import { item } from '../../lists.js';
import type { Operators } from '../../operator.js';
import { alongAxis, iota, toComputeType } from '../common.js';
import { appendToCache, attend, attendInStages, joinHeads, rotate, splitHeads } from '../heads.js';
import { scaledProduct } from './quantised.js';

type Heads = [query: Tensor, key: Tensor, value: Tensor];

/** These operators take a scale of 0 to mean the usual one. */
export const scaleOf = (call: Call, query: Tensor): number =>
  call.number('scale', 0) || Math.max(1, query.size(3)) ** -0.5;

/** Which keys a padding mask keeps, in a shape that broadcasts to the scores'. */
function keptKeys(mask: Tensor, batch: number, keyCount: number): Tensor | null {
  if (mask.ndim === 2) return mask.size(1) === 1 ? null : mask.gt(0).unsqueeze(1).unsqueeze(1);
  if (mask.ndim === 3) return mask.gt(0).unsqueeze(1);
  if (mask.ndim !== 1) fail('UNSUPPORTED', `a mask can have 1, 2 or 3 dimensions, but has ${shapeText(mask.shape)}`);
  // A vector has the end of each sequence. Then come their starts, or offsets that only packed batches need.
  if (![batch, 2 * batch, 3 * batch + 2].includes(mask.numel())) {
    fail('SHAPE_MISMATCH', `a mask of shape ${shapeText(mask.shape)} does not suit a batch of ${batch}`);
  }
  const [positions, bound] = [iota(keyCount, mask), (first: number) => alongAxis(mask.narrow(0, first, batch), 0, 4)];
  const beforeEnd = positions.lt(bound(0));
  return mask.numel() === 2 * batch ? beforeEnd.logicalAnd(positions.ge(bound(batch))) : beforeEnd;
}

/** The output, and the biased scores if `keepsScores`. The keys include `pastLength` from earlier calls. */
function maskedAttention(
  call: Call,
  [query, key, value]: Heads,
  { mask, extra, pastLength }: { mask: Tensor | null; extra: Tensor | null; pastLength: number },
  keepsScores = false,
): [Tensor, Tensor?] {
  const kept = mask && keptKeys(mask, query.size(0), key.size(2));
  let bias = kept && where(kept, 0, call.number('mask_filter_value', -10000)).float();
  if (extra) bias = bias ? bias.add(extra) : toComputeType(extra);

  const isCausal = call.flag('unidirectional') && query.size(2) > 1;
  const needsNoMask = isCausal && !bias && pastLength === 0 && !keepsScores;
  if (isCausal && !needsNoMask) {
    const isVisible = iota(key.size(2), query).le(iota(query.size(2), query).add(pastLength).unsqueeze(1));
    bias = where(isVisible, bias ?? 0, -Infinity);
  }
  const inputs = { query, key, value, bias, scale: scaleOf(call, query) };
  if (!keepsScores) return [joinHeads(attend(inputs, needsNoMask))];
  const { out, biased } = attendInStages(inputs);
  return [joinHeads(out), biased.to(query.dtype)];
}

/** MultiHeadAttention's inputs, which may be packed together or be heads already, with their bias added. */
function headsOf(call: Call): Heads {
  const [query, key, bias, count] = [call.input(), call.optional(1), call.optional(3), call.number('num_heads')];
  const unpack = (packed: Tensor) => packed.transpose(1, 2).unbind(3);
  const split = (x: Tensor) => (x.ndim === 4 ? x : splitHeads(x, count));
  const isProjected = key?.ndim === 4;
  const heads = !key
    ? unpack(query)
    : [split(query), ...(key.ndim === 5 ? unpack(key) : [key, call.input(2)].map(split))];
  if (heads.length !== 3) fail('SHAPE_MISMATCH', 'packed inputs must hold queries, keys and values');
  const biases = bias?.split(heads.map((each) => each.size(1) * each.size(3)));
  // Keys and values that are heads already come from a cache, and have had their bias.
  const biased = (x: Tensor, index: number) =>
    biases && (index === 0 || !isProjected) ? x.add(item(biases, index).reshape(count, 1, -1)) : x;
  return heads.map(biased) as Heads;
}

function multiHeadAttention(call: Call): (Tensor | undefined)[] {
  const [[query, ...fresh], pastKey] = [headsOf(call), call.optional(6)];
  const [key, value] = [appendToCache(call, pastKey, fresh[0]), appendToCache(call, call.optional(7), fresh[1])];
  const masks = { mask: call.optional(4), extra: call.optional(5), pastLength: pastKey?.size(2) ?? 0 };
  const [out, scores] = maskedAttention(call, [query, key, value], masks, call.wants(3));
  return [out, key, value, scores];
}

/** Attention over queries, keys and values that lie side by side. Its cache is the keys and the values, stacked. */
function packedAttention(call: Call): Tensor[] {
  const [packed, past] = [call.input(), call.optional(2)];
  const widths = call.numbers('qkv_hidden_sizes', []);
  const parts = widths.length > 0 ? packed.split(widths, 2) : packed.unflatten(2, [3, -1]).unbind(2);
  if (parts.length !== 3) fail('SHAPE_MISMATCH', 'qkv_hidden_sizes must have three sizes');
  const [query, ...fresh] = parts.map((part) => splitHeads(part, call.number('num_heads'))) as Heads;
  const [key, value] = fresh.map((each, index) => appendToCache(call, past?.select(0, index) ?? null, each));
  const masks = { mask: call.optional(1), extra: call.optional(3), pastLength: past?.size(3) ?? 0 };
  const heads = [query, key, value] as Heads;
  const [out] = maskedAttention(call, heads, masks);
  return call.wants(1) ? [out, stack(heads.slice(1))] : [out];
}

function rotaryEmbedding(call: Call): Tensor {
  const [[original, ids, cos], sin] = [call.take(3), call.input(3)];
  const width = call.number('rotary_embedding_dim', 0);
  // Without a partial width, the tables give the size of a head.
  const count = width > 0 ? call.number('num_heads', 0) : original.size(-1) / (2 * cos.size(-1));
  const x = original.ndim === 4 ? original : splitHeads(original, count);
  // A single id is that of the first position.
  const positions = ids.numel() === 1 ? iota(x.size(2), x).add(ids.reshape(1, 1)) : ids;
  const rows = (table: Tensor) => table.at(positions).unsqueeze(1);
  const turned = rotate(x, rows(cos), rows(sin), call.flag('interleaved'), width || x.size(3));
  return original.ndim === 4 ? turned : joinHeads(turned);
}

export const attention: Operators = {
  MultiHeadAttention: multiHeadAttention,
  RotaryEmbedding: { lower: rotaryEmbedding, frozen: [2, 3] },
};

export const attentionParts: Operators = { PackedAttention: packedAttention };

export const attentionExpansions: Expansions = {
  Attention(node) {
    const packed = node.plusInput(node.emit('MatMul', [node.id(0), node.id(1)]), 2);
    node.emit('PackedAttention', [packed, ...[3, 4, 5].map((index) => node.optionalId(index))], node.attributes);
  },
  QAttention(node) {
    const input = [node.id(0), node.id(3), node.optionalId(6)];
    const packed = node.plusInput(scaledProduct(node, input, [node.id(1), node.id(4), node.optionalId(7)]), 2);
    node.emit('PackedAttention', [packed, node.optionalId(5), node.optionalId(8)], node.attributes);
  },
};
