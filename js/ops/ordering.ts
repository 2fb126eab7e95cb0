import type { Tensor } from '../tensor.js';
import { customOp, nativeOp, op, opWithOutputs } from './op.js';
import { type Arguments, flag, input, keepdim, kind, number, type Out, type Parameters, tensor } from './parameters.js';

/** PyTorch's named tuple: an array that also has the names. */
export type ValuesAndIndices = [values: Tensor, indices: Tensor] & { values: Tensor; indices: Tensor };

/** Gives values and indices when called with a dimension, and otherwise one tensor. */
type Selection<P extends Parameters> = { parameters: P; pairedByDim: true } & (<const A extends Arguments<P, Out>>(
  ...args: A
) => A extends readonly [unknown, number, ...unknown[]] | readonly [...unknown[], { dim: number }]
  ? ValuesAndIndices
  : Tensor);

function paired<const P extends Parameters>(name: string, parameters: P) {
  const target = nativeOp<[Tensor, Tensor]>(name, parameters);
  return customOp(name, parameters, (args) => {
    const result = target.call(args);
    if (Array.isArray(result))
      Object.defineProperties(result, { values: { value: result[0] }, indices: { value: result[1] } });
    return result as ValuesAndIndices;
  });
}

const selection = <const P extends Parameters>(name: string, parameters: P) =>
  paired(name, parameters) as unknown as Selection<P>;
const dimOrOther = kind<number | Tensor>()('dim', null);
const sorting = [input, number('dim', -1), flag('descending', false), flag('stable', false)] as const;

/** The largest element; with `dim`, the largest along it and their indices; with a tensor, `maximum`. */
export const max = selection('max', [input, dimOrOther, keepdim]);
/** The smallest element; with `dim`, the smallest along it and their indices; with a tensor, `minimum`. */
export const min = selection('min', [input, dimOrOther, keepdim]);
/** The lower median; with `dim`, those along it and their indices. */
export const median = selection('median', [input, number('dim', null), keepdim]);
/** The values in order, and where they came from. It is always stable, and NaN is the largest. */
export const sort = paired('sort', sorting);
/** The indices of `sort`. */
export const argsort = op('argsort', sorting);
/** The `k` largest or smallest values, in order, and their indices. */
export const topk = paired('topk', [
  input,
  number('k'),
  number('dim', -1),
  flag('largest', true),
  flag('sorted', true),
]);
/** The distinct values or slices, in order, and if asked the inverse and the counts. It reads back their number. */
export const unique = opWithOutputs(
  'unique',
  [input, flag('sorted', true), flag('returnInverse', false), flag('returnCounts', false), number('dim', null)],
  'returnInverse',
  'returnCounts',
);
/** How often each integer occurs, or its total weight. It reads back the largest. */
export const bincount = op('bincount', [input, tensor('weights', null), number('minlength', 0)]);
