// Operators that the loader inserts, and that a model file cannot name.
import { atan2, type Tensor, where, zeros } from '../../index.js';
import { appendToCache } from '../cache.js';
import type { Call } from '../call.js';
import { fail } from '../errors.js';
import { product, sameItems, wrapAxis } from '../lists.js';
import { type Operators, withHostInputs } from '../operator.js';
import { Literal } from '../values.js';
import { asMatrix, F, limitsOf } from './common.js';
import { affine } from './linalg.js';
import { expand, reshape } from './shapes.js';

/** Whether `inner` broadcasts to `shape`. */
const fitsInside = (inner: number[], shape: number[]): boolean =>
  inner.length <= shape.length && inner.every((size, dim) => size === 1 || size === shape.at(dim - inner.length));

/** softmax(query × transposedKey × scale + mask) × value. Ranks are unknown at load time, so they are checked here. */
function fusedAttention(call: Call, query: Tensor, transposedKey: Tensor, value: Tensor): Tensor {
  const [mask, scale] = [call.optional(3), call.number('scale')];
  const rank = query.ndim;
  const isPlain = rank >= 2 && transposedKey.ndim === rank && value.ndim === rank && call.axis() === rank - 1;
  if (isPlain && (!mask || fitsInside(mask.shape, [...query.shape.slice(0, -1), transposedKey.size(-1)]))) {
    return F.scaledDotProductAttention(query, transposedKey.transpose(-1, -2), value, mask, { scale });
  }
  const scores = query
    .matmul(transposedKey)
    .mul(scale)
    .add(mask ?? 0);
  const axis = wrapAxis(call.number('axis'), scores.ndim);
  const weights = call.flag('flattens')
    ? asMatrix(scores, axis).softmax(1).reshape(scores.shape)
    : scores.softmax(axis);
  return (call.flag('zeroesNaN') ? where(weights.isnan(), 0, weights) : weights).matmul(value);
}

/**
 * The same, on keys and values that the model unsqueezes, expands and reshapes, to the sizes in inputs 4 to 7. Where
 * that only repeats each head for the query heads that share it, nothing need be copied.
 */
function groupedAttention(call: Call): Tensor {
  const [[query, key, value], mask] = [call.take(3), call.optional(3)];
  const [queryShape, keyShape] = [query.shape, key.shape];
  const [batch = 0, heads = 0, queries = 0] = queryShape;
  const repeatsHeads = ([, shared = 0, ...rest]: number[], first: number) => {
    const groups = call.list(first);
    return (
      shared === keyShape[1] &&
      groups[2] === heads / shared &&
      groups.length === 5 &&
      fitsInside(groups, [batch, shared, heads / shared, ...rest]) &&
      sameItems(call.list(first + 1), [batch, heads, ...rest])
    );
  };
  const isGrouped =
    queryShape.length === 4 &&
    [key, value].every(
      ({ shape }, index) => shape.length === 4 && shape[0] === batch && repeatsHeads(shape, 4 + 2 * index),
    ) &&
    call.axis(undefined, 4) === 3 &&
    (!mask || fitsInside(mask.shape, [batch, heads, queries, keyShape[2] as number]));
  if (isGrouped) {
    return F.scaledDotProductAttention(query, key, value, mask, { scale: call.number('scale'), enableGqa: true });
  }
  const spelledOut = (x: Tensor, first: number) =>
    reshape(call, expand(x.unsqueeze(2), call.list(first)), call.list(first + 1));
  return fusedAttention(call, query, spelledOut(key, 4).permute(0, 1, 3, 2), spelledOut(value, 6));
}

/** The dense form of a sparse constant. Its indices are positions in the flattened tensor, or rows of coordinates. */
function densify(call: Call): Tensor {
  const [[values, indices], shape] = [call.take(2), call.numbers('shape')];
  if (indices.ndim > 1) return zeros(shape, values.dtype, values.device).indexPut(indices.unbind(1), values);
  return zeros([product(shape)], values.dtype, values.device)
    .indexPut([indices], values)
    .view(shape);
}

/** Passes a value on, unless it holds a constant that was saturated. */
function checkInt32(call: Call): Tensor {
  const [x, [lowest, highest]] = [call.input(), limitsOf('int32')];
  if (x.dtype === 'int64' && x.eq(lowest).logicalOr(x.eq(highest)).any().item()) {
    fail('LIMIT_EXCEEDED', `the '${call.device}' device holds int64 in 32 bits, and a value here does not fit`);
  }
  return x;
}

export const internal: Operators = {
  /** Reads a value back to the host, because a shape depends on it. */
  Read: { eager: true, lower: (call) => Literal.of(call.peek()) },
  Densify: densify,
  SaturateInt32: (call) => (call.peek().dtype === 'int64' ? call.input().clamp(...limitsOf('int32')) : call.input()),
  CheckInt32: { eager: true, lower: checkInt32 },
  Atan2: (call) => atan2(...call.take(2)),
  /** A product with a matrix of weights, and a bias. */
  Linear: (call) => affine(...call.take(2), call.optional(2)),
  FusedAttention: (call) => fusedAttention(call, ...call.take(3)),
  GroupedAttention: withHostInputs([4, 5, 6, 7], groupedAttention),
  AppendToCache: (call) => appendToCache(call, ...call.take(2), call.number('axis')),
};
