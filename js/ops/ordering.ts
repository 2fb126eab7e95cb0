import type { Tensor } from '../tensor.js';
import { customOp, nativeOp, op, opWithOutputs } from './op.js';
import { type Arguments, flag, input, keepdim, kind, number, type Out, type Parameters, tensor } from './parameters.js';

/** PyTorch's named tuple: an array that also has named properties. */
export type ValuesAndIndices = [values: Tensor, indices: Tensor] & { values: Tensor; indices: Tensor };

/** An op, such as `max`, that returns values and indices if it is given a dimension, and otherwise one tensor. */
type Selection<P extends Parameters> = { parameters: P; pairedByDim: true } & (<const A extends Arguments<P, Out>>(
  ...args: A
) => A extends readonly [unknown, number, ...unknown[]] | readonly [...unknown[], { dim: number }]
  ? ValuesAndIndices
  : Tensor);

function valuesAndIndicesOp<const P extends Parameters>(name: string, parameters: P) {
  const target = nativeOp<[Tensor, Tensor]>(name, parameters);
  return customOp(name, parameters, (args) => {
    const result = target.call(args);
    if (Array.isArray(result))
      Object.defineProperties(result, { values: { value: result[0] }, indices: { value: result[1] } });
    return result as ValuesAndIndices;
  });
}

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
/** The sorted values, and their indices in `input`. The sort is always stable, and NaN is the largest. */
export const sort = valuesAndIndicesOp('sort', sortParameters);
/** The indices of `sort`. */
export const argsort = op('argsort', sortParameters);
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
/** How often each integer occurs, or its total weight. On the GPU it waits to read the largest integer. */
export const bincount = op('bincount', [input, tensor('weights', null), number('minlength', 0)]);
