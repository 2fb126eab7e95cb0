import type { Tensor } from '../tensor.js';
import { namedTupleOp, op, opWithOutputs } from './op.js';
import { type Arguments, flag, input, keepdim, kind, number, type Out, type Parameters, tensor } from './parameters.js';

/** PyTorch's named tuple: an array that also has named properties. */
export type ValuesAndIndices = [values: Tensor, indices: Tensor] & { values: Tensor; indices: Tensor };

/** An op, such as `max`, that returns values and indices if it is given a dimension, and otherwise one tensor. */
type Selection<P extends Parameters> = { parameters: P; pairedByDim: true } & (<const A extends Arguments<P, Out>>(
  ...args: A
) => A extends readonly [unknown, number, ...unknown[]] | readonly [...unknown[], { dim: number }]
  ? ValuesAndIndices
  : Tensor);

const valuesAndIndicesOp = namedTupleOp<ValuesAndIndices>('values', 'indices');
const selection = <const P extends Parameters>(name: string, parameters: P) =>
  valuesAndIndicesOp(name, parameters) as unknown as Selection<P>;
const dimOrOther = kind<number | Tensor>()('dim', null);
const sortParameters = [input, number('dim', -1), flag('descending', false), flag('stable', false)] as const;

/** The largest element; with `dim`, the largest along it and their indices; with a tensor, `maximum`. */
export const max = selection('max', [input, dimOrOther, keepdim]);
/** The smallest element; with `dim`, the smallest along it and their indices; with a tensor, `minimum`. */
export const min = selection('min', [input, dimOrOther, keepdim]);
/** The lower median; with `dim`, those along it and their indices. */
export const median = selection('median', [input, number('dim', null), keepdim]);
/** `median`, leaving out NaN. */
export const nanmedian = selection('nanmedian', [input, number('dim', null), keepdim]);
/** The `k`th smallest values along `dim`, counting from 1, and their indices. */
export const kthvalue = valuesAndIndicesOp('kthvalue', [input, number('k'), number('dim', -1), keepdim]);
/** The most frequent values along `dim`, and their last indices. Of equally frequent values, it takes the smallest. */
export const mode = valuesAndIndicesOp('mode', [input, number('dim', -1), keepdim]);
/** Running maxima along `dim`, and their indices. */
export const cummax = valuesAndIndicesOp('cummax', [input, number('dim')]);
/** Running minima along `dim`, and their indices. */
export const cummin = valuesAndIndicesOp('cummin', [input, number('dim')]);
/** The sorted values, and their indices in `input`. The sort is always stable, and NaN is the largest. */
export const sort = valuesAndIndicesOp('sort', sortParameters);
/** The indices of `sort`. */
export const argsort = op('argsort', sortParameters);
/** The values, sorted along the first dimension. */
export const msort = op('msort', [input]);
/** The `k` largest or smallest values, in order, and their indices. */
export const topk = valuesAndIndicesOp('topk', [
  input,
  number('k'),
  number('dim', -1),
  flag('largest', true),
  flag('sorted', true),
]);
/**
 * The sorted distinct values or slices, with the inverse indices and the counts if asked. On the GPU it waits to read
 * their number.
 */
export const unique = opWithOutputs(
  'unique',
  [input, flag('sorted', true), flag('returnInverse', false), flag('returnCounts', false), number('dim', null)],
  'returnInverse',
  'returnCounts',
);
/** Like `unique`, but it drops only the repeats that are neighbours, and does not sort. */
export const uniqueConsecutive = opWithOutputs(
  'uniqueConsecutive',
  [input, flag('returnInverse', false), flag('returnCounts', false), number('dim', null)],
  'returnInverse',
  'returnCounts',
);
/** How often each integer occurs, or its total weight. On the GPU it waits to read the largest integer. */
export const bincount = op('bincount', [input, tensor('weights', null), number('minlength', 0)]);
