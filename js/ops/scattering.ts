import type { Tensor } from '../tensor.js';
import { op } from './op.js';
import { dim, flag, input, kind, operand, scalar, tensor } from './parameters.js';

const index = tensor('index');

/** `input` with each element of `src` written at the position along `dim` that `index` gives. */
export const scatter = op('scatter', [
  input,
  dim,
  index,
  { ...operand('src'), alias: 'value' },
  kind<'add' | 'multiply'>()('reduce', null),
]);
/** `input` with each element of `src` added at the position along `dim` that `index` gives. */
export const scatterAdd = op('scatterAdd', [input, dim, index, tensor('src')]);
/** `input` combined with each element of `src`, at the position along `dim` that `index` gives. */
export const scatterReduce = op('scatterReduce', [
  input,
  dim,
  index,
  tensor('src'),
  kind<'sum' | 'prod' | 'mean' | 'amax' | 'amin'>()('reduce'),
  flag('includeSelf', true),
]);
/** `input` with alpha × each slice of `source` added at the position that `index` lists. */
export const indexAdd = op('indexAdd', [input, dim, index, tensor('source'), scalar('alpha', 1)]);
/** `input` with each slice of `source` at the position that `index` lists. */
export const indexCopy = op('indexCopy', [input, dim, index, tensor('source')]);
/** `input` with `value` at the positions that `index` lists. */
export const indexFill = op('indexFill', [input, dim, index, operand('value')]);
/**
 * `input` with `values` put, or added, at `indices`. For a mask on the GPU, it waits to read the number of true
 * elements.
 */
export const indexPut = op('indexPut', [
  input,
  kind<readonly (Tensor | null)[]>()('indices'),
  tensor('values'),
  flag('accumulate', false),
]);
/** `input` with the elements of `source`, in order, where `mask` is true. */
export const maskedScatter = op('maskedScatter', [input, tensor('mask'), tensor('source')]);
