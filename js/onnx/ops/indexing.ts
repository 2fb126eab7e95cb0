// Gather, scatter and other operators that take tensors of indices.
import { cat, type Tensor, tensor, where, zeros } from '../../index.js';
import type { Call } from '../call.js';
import { fail } from '../errors.js';
import { filled, product, range, wrapAxis } from '../lists.js';
import type { Operators } from '../operator.js';
import { alongAxis, iota, wrapIndices } from './common.js';

function scatter(call: Call, data: Tensor, dim: number, index: Tensor, updates: Tensor): Tensor {
  const reduction = call.choice('reduction', {
    none: null,
    add: 'sum',
    mul: 'prod',
    max: 'amax',
    min: 'amin',
    mean: 'mean',
  });
  return reduction ? data.scatterReduce(dim, index, updates, reduction) : data.scatter(dim, index, updates);
}

function scatterElements(call: Call): Tensor {
  const [[data, indices, updates], axis] = [call.take(3), call.axis(0)];
  return scatter(call, data, axis, wrapIndices(indices, data.size(axis)), updates);
}

function scatterND(call: Call): Tensor {
  const [data, indices, updates] = call.take(3);
  const [outer, inner] = [data.shape.slice(0, indices.size(-1)), data.shape.slice(indices.size(-1))];
  // Looking rows up by their coordinates also wraps and checks each of those.
  const rows = iota(product(outer), data, 'int32')
    .view(outer)
    .at(...indices.unbind(-1));
  const shape = [rows.numel(), product(inner)];
  const index = rows.reshape(rows.numel(), 1).expand(shape);
  return scatter(call, data.reshape(product(outer), product(inner)), 0, index, updates.reshape(shape)).reshape(
    data.shape,
  );
}

function tensorScatter(call: Call): Tensor {
  const [[cache, update], axis] = [call.take(2), call.axis(-2)];
  const start = alongAxis(call.optional(2) ?? zeros([1], 'int64', call.device), 0, cache.ndim);
  const index = start.add(alongAxis(iota(update.size(axis), cache), axis, cache.ndim));
  const wraps = call.choice('mode', { linear: false, circular: true });
  return cache.scatter(axis, (wraps ? index.remainder(cache.size(axis)) : index).expand(update.shape), update);
}

function reverseSequence(call: Call): Tensor {
  const [x, lengths] = call.take(2);
  const [time, batch] = [wrapAxis(call.number('time_axis', 0), x.ndim), wrapAxis(call.number('batch_axis', 1), x.ndim)];
  const [step, length] = [alongAxis(iota(x.size(time), x), time, x.ndim), alongAxis(lengths, batch, x.ndim)];
  return x.gather(time, where(step.lt(length), length.sub(step).sub(1), step).expand(x.shape));
}

/** How often each of `grams` [count, n] occurs in each row, with its members up to `maxSkip` others apart. */
function countNGrams(rows: Tensor, grams: Tensor, maxSkip: number): Tensor {
  const n = grams.size(1);
  let counts = zeros([rows.size(0), grams.size(0)], 'float32', rows.device);
  for (let gap = 1; gap <= (n > 1 ? maxSkip + 1 : 1) && (n - 1) * gap < rows.size(1); gap++) {
    const windows = rows.unfold(1, (n - 1) * gap + 1, 1).at('...', null, `::${gap}`);
    counts = counts.add(windows.eq(grams).all(-1).sum(1));
  }
  return counts;
}

function tfIdf(call: Call): Tensor {
  const { device } = call;
  const [x, pool, starts] = [call.input(), call.numbers('pool_int64s'), call.numbers('ngram_counts')];
  const rows = x.ndim === 1 ? x.unsqueeze(0) : x;
  const parts = starts.map((start, index) => {
    const members = pool.slice(start, starts[index + 1]);
    const grams = tensor(members, x.dtype, device).view(Math.floor(members.length / (index + 1)), index + 1);
    const counted = index + 1 >= call.number('min_gram_length') && index < call.number('max_gram_length');
    return countNGrams(counted ? rows : rows.narrow(1, 0, 0), grams, call.number('max_skip_count'));
  });
  const columns = call.numbers('ngram_indexes');
  const width = columns.reduce((widest, column) => Math.max(widest, column + 1), 0);
  const blank = zeros([rows.size(0), width], 'float32', device);
  const counts = blank.indexAdd(1, tensor(columns, 'int64', device), cat(parts, 1));
  const weights = call.has('weights') ? tensor(call.numbers('weights'), 'float32', device) : 1;
  const scores = call.choice('mode', { TF: counts, IDF: counts.clamp(0, 1).mul(weights), TFIDF: counts.mul(weights) });
  return x.ndim === 1 ? scores.squeeze(0) : scores;
}

export const indexing: Operators = {
  Gather(call) {
    const [x, axis, index] = [call.input(), call.axis(0), call.operand(1)];
    if (typeof index !== 'object') return x.select(axis, Number(index));
    if (index.dtype !== 'int64' && index.dtype !== 'int32') fail('INVALID_DTYPE', 'indices must be int32 or int64');
    return x.at(...filled(axis, ':'), index);
  },
  GatherElements(call) {
    const [[x, indices], axis] = [call.take(2), call.axis(0)];
    return x.gather(axis, wrapIndices(indices, x.size(axis)));
  },
  GatherND(call) {
    const [x, indices] = call.take(2);
    const batches = range(0, wrapAxis(call.number('batch_dims', 0), x.ndim));
    return x.at(...batches.map((dim) => alongAxis(iota(x.size(dim), x), dim, indices.ndim - 1)), ...indices.unbind(-1));
  },
  Scatter: scatterElements,
  ScatterElements: scatterElements,
  ScatterND: scatterND,
  TensorScatter: tensorScatter,
  ReverseSequence: reverseSequence,
  TfIdfVectorizer: tfIdf,

  Compress: {
    eager: true,
    lower(call) {
      const [x, condition] = call.take(2);
      const kept = condition.nonzero().flatten();
      return call.has('axis') ? x.indexSelect(call.axis(), kept) : x.flatten().indexSelect(0, kept);
    },
  },
  NonZero: { eager: true, lower: (call) => call.input().nonzero().t() },
};
