// GroupQueryAttention: a decoder's attention, with its rotary embedding and its cache.
import { type Tensor, where, zeros } from '../../../index.js';
import type { Call } from '../../call.js';
import { fail, malformed } from '../../errors.js';
import type { Operators } from '../../operator.js';
import { Literal } from '../../values.js';
import { alongAxis, F, iota, padDimensions, toComputeType } from '../common.js';
import { appendToCache, attend, attendInStages, joinHeads, rotate, splitHeads } from '../heads.js';
import { scaleOf } from './attention.js';

const INPUT = {
  pastKey: 3,
  pastValue: 4,
  lastPositions: 5,
  totalLength: 6,
  cos: 7,
  sin: 8,
  positionIds: 9,
  bias: 10,
  sinks: 11,
  queryNorm: 14,
  keyNorm: 15,
} as const;

/** Where this call's tokens lie in each sequence. The host knows this, so a step of decoding needs no mask. */
interface Span {
  /** The position of each sequence's first query. */
  starts: number[];
  /** How many valid keys each sequence has, with the new ones. */
  lengths: number[];
  total: number;
  isFirstPrompt: boolean;
}

/** The value that all the sequences share, if they do. */
const common = (values: number[]): number | undefined =>
  values.every((value) => value === values[0]) ? (values[0] ?? 0) : undefined;

/** A value for each sequence, as one number or along the first of `rank` dimensions. */
const perSequence = (call: Call, values: number[], rank: number): Tensor | number =>
  common(values) ?? alongAxis(call.place(Literal.integers(values)), 0, rank);

/** [batch or 1, count]: consecutive positions from each sequence's start. */
const positionsFrom = (call: Call, starts: number[], count: number, like: Tensor): Tensor =>
  iota(count, like)
    .unsqueeze(0)
    .add(perSequence(call, starts, 2));

function spanOf(call: Call, query: Tensor, freshCount: number): Span {
  const [total, count] = [call.scalar(INPUT.totalLength), query.size(2)];
  const lengths = call.list(INPUT.lastPositions).map((last) => last + 1);
  if (lengths.length !== query.size(0)) fail('SHAPE_MISMATCH', 'seqlens_k must have one value for each sequence');
  // A first prompt is padded on the right. Later tokens come straight after each sequence's valid keys.
  const isFirstPrompt = count === total;
  const starts = lengths.map((length) => (isFirstPrompt ? 0 : length - count));
  const pastLength = call.optional(INPUT.pastKey)?.size(2) ?? 0;
  const room = Math.min(total, pastLength + freshCount);
  if (lengths.some((length) => length < 0 || length > room) || starts.some((start) => start < 0)) {
    fail(
      'INDEX_OUT_OF_RANGE',
      `seqlens_k does not suit ${count} new tokens, ${pastLength} past ones and a total_sequence_length of ${total}`,
    );
  }
  return { starts, lengths, total, isFirstPrompt };
}

/**
 * The queries, keys and values as heads, with the queries and keys normalised if the node has weights for that. The
 * fourth result is the queries and keys as one tensor, if they are one.
 */
function headsOf(call: Call): [Tensor, Tensor, Tensor, Tensor | undefined] {
  const [count, sharedCount] = [call.number('num_heads'), call.number('kv_num_heads')];
  const counts = [count, sharedCount, sharedCount];
  const packed = call.values[1] ? undefined : splitHeads(call.input(), count + 2 * sharedCount);
  const heads = packed?.split(counts, 1) ?? counts.map((each, index) => splitHeads(call.input(index), each));
  const [query, key, value] = heads as [Tensor, Tensor, Tensor];
  const [queryNorm, keyNorm] = [call.optional(INPUT.queryNorm), call.optional(INPUT.keyNorm)];
  const normalise = (x: Tensor, weight: Tensor | null, name: string) =>
    weight ? F.rmsNorm(x, [x.size(3)], weight, call.number(name, call.number('qk_norm_epsilon', 1e-6))) : x;
  return [
    normalise(query, queryNorm, 'q_norm_epsilon'),
    normalise(key, keyNorm, 'k_norm_epsilon'),
    value,
    queryNorm || keyNorm ? undefined : packed?.narrow(1, 0, count + sharedCount),
  ];
}

/** The rows of the cosine and sine tables for this call's tokens. */
function anglesOf(call: Call, { starts, isFirstPrompt }: Span, query: Tensor): [Tensor, Tensor] {
  const [ids, start, count] = [call.optional(INPUT.positionIds), common(starts), query.size(2)];
  const tables = [call.input(INPUT.cos), call.input(INPUT.sin)];
  if (!ids && start !== undefined) return tables.map((table) => table.narrow(0, start, count)) as [Tensor, Tensor];
  // Of a first prompt's ids, only the first counts.
  const given = ids && isFirstPrompt ? iota(count, query).add(ids.at(':1', ':1')) : ids;
  const positions = given ?? positionsFrom(call, starts, count, query);
  return tables.map((table) => table.at(positions).unsqueeze(1)) as [Tensor, Tensor];
}

/** The cache with the new keys or values after each sequence's valid ones, and zeros after those. */
function updatedCache(call: Call, past: Tensor | null, fresh: Tensor, { starts, total }: Span): Tensor {
  const [pastLength, count] = [past?.size(2) ?? 0, fresh.size(2)];
  // A layer that shares another's cache adds nothing to it.
  if (past && count === 0) return past;
  if (common(starts) === pastLength && total === pastLength + count) return appendToCache(call, past, fresh);

  const capacity = Math.max(total, pastLength);
  const widened = padDimensions(past ?? fresh.narrow(2, 0, 0), 2, [[0, capacity - pastLength]]);
  const isPast = iota(capacity, fresh)
    .unsqueeze(1)
    .lt(perSequence(call, starts, 4));
  const places = positionsFrom(call, starts, count, fresh).unsqueeze(1).unsqueeze(3);
  return where(isPast, widened, 0).scatter_(2, places.expand(fresh.shape), fresh);
}

/** Which of the keys from `first` up to `end` each query sees. */
function visibleKeys(call: Call, { starts, lengths }: Span, query: Tensor, first: number, end: number): Tensor {
  const keys = iota(end - first, query).add(first);
  const isValid = keys.lt(perSequence(call, lengths, 4));
  if (!call.flag('causal', true)) return isValid;
  const distance = positionsFrom(call, starts, query.size(2), query).unsqueeze(1).unsqueeze(3).sub(keys);
  const [visible, window] = [isValid.logicalAnd(distance.ge(0)), call.number('local_window_size', -1)];
  return window < 0 ? visible : visible.logicalAnd(distance.lt(Math.min(window, end)));
}

/** The output, and the scores or the weights if the node returns them. */
function attendToCache(call: Call, span: Span, query: Tensor, keys: Tensor, values: Tensor): Tensor[] {
  const { starts, lengths, total } = span;
  const [count, window, causal] = [query.size(2), call.number('local_window_size', -1), call.flag('causal', true)];
  if (window >= 0 && !causal) malformed('a local window needs causal attention');
  const [extra, softcap] = [call.optional(INPUT.bias), call.number('softcap', 0)];
  const isSmooth = call.number('smooth_softmax', 0) === 1;
  const sinks = call.optional(INPUT.sinks) ?? (isSmooth ? zeros([1], query.dtype, query.device) : null);
  const keepsScores = call.wants(3);

  // Keys that no query sees are left out.
  const first = window < 0 || keepsScores ? 0 : Math.max(0, Math.min(...starts) + 1 - Math.max(1, window));
  const end = keepsScores ? total : Math.max(0, ...lengths);
  const isUniform = common(lengths) === end && (window < 0 || end - first <= window);
  const seesAll = isUniform && (count === 1 || !causal);
  const isTriangle = isUniform && count === end && !extra && softcap <= 0 && !sinks && !keepsScores;

  const narrow = (x: Tensor, dim: number) =>
    first === 0 && end === x.size(dim) ? x : x.narrow(dim, first, end - first);
  let bias = extra && toComputeType(narrow(extra, 3));
  if (!seesAll && !isTriangle) bias = where(visibleKeys(call, span, query, first, end), bias ?? 0, -Infinity);
  const [key, value] = [narrow(keys, 2), narrow(values, 2)];
  const inputs = { query, key, value, bias, softcap, sinks, scale: scaleOf(call, query) };
  if (!keepsScores) return [attend(inputs, isTriangle && !seesAll)];

  const { out, biased, weights } = attendInStages(inputs);
  const stage = [undefined, where(biased.eq(-Infinity), 0, biased), weights][call.number('qk_output', 0)];
  return [out, (stage ?? malformed('qk_output must be 1 or 2 for a node that returns its scores')).to(query.dtype)];
}

function lower(call: Call): (Tensor | undefined)[] {
  let [query, key, value, queriesAndKeys] = headsOf(call);
  const span = spanOf(call, query, key.size(2));
  if (call.flag('do_rotary')) {
    const angles = anglesOf(call, span, query);
    const turn = (x: Tensor) => (x.size(2) > 0 ? rotate(x, ...angles, call.flag('rotary_interleaved')) : x);
    const turned = queriesAndKeys && turn(queriesAndKeys).split([query.size(1), key.size(1)], 1);
    [query, key] = (turned ?? [query, key].map(turn)) as [Tensor, Tensor];
  }
  const keys = updatedCache(call, call.optional(INPUT.pastKey), key, span);
  const values = updatedCache(call, call.optional(INPUT.pastValue), value, span);
  const [out, scores] = attendToCache(call, span, query, keys, values);
  return [joinHeads(out as Tensor), keys, values, scores];
}

export const groupQueryAttention: Operators = {
  GroupQueryAttention: {
    lower,
    hostInputs: [INPUT.lastPositions, INPUT.totalLength],
    frozen: [INPUT.cos, INPUT.sin],
  },
};
