import { op, opWithOutputs } from './op.js';
import { dim, flag, input, number, tensor } from './parameters.js';

const index = tensor('index');

/** Picks elements along `dim`. For `dim` 0 of a matrix, `out[i][j]` is `input[index[i][j]][j]`. */
export const gather = op('gather', [input, dim, index]);
/** The slices along `dim` at the positions in the 1-d `index`. */
export const indexSelect = op('indexSelect', [input, dim, index]);
/** `gather`, with `indices` broadcast against `input`. */
export const takeAlongDim = op('takeAlongDim', [input, tensor('indices'), number('dim', null)]);
/** The elements at these positions of the flattened input. */
export const take = op('take', [input, index]);
/** `input` with `src` in place of the slice at `index` along `dim`. */
export const selectScatter = op('selectScatter', [input, tensor('src'), dim, number('index')]);
/** `input` with `src` in place of a slice. */
export const sliceScatter = op('sliceScatter', [
  input,
  tensor('src'),
  number('dim', 0),
  number('start', null),
  number('end', null),
  number('step', 1),
]);
/** The elements where `mask` is true. On the GPU it waits to read their count. */
export const maskedSelect = op('maskedSelect', [input, tensor('mask')]);
/**
 * The coordinates of the non-zero elements: a row for each, or with `asTuple` a tensor for each dimension. On the GPU
 * it waits to read their count.
 */
export const nonzero = opWithOutputs('nonzero', [input, flag('asTuple', false)], 'asTuple');
/** A row of coordinates for each non-zero element. On the GPU it waits to read their count. */
export const argwhere = op('argwhere', [input]);
