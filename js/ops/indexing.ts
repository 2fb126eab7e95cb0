import { op, opWithOutputs } from './op.js';
import { dim, flag, input, number, tensor } from './parameters.js';

const index = tensor('index');

/** For each element of `index`, the element of `input` at the same place but for its position along `dim`. */
export const gather = op('gather', [input, dim, index]);
/** The positions of `dim` that the 1-d `index` lists. */
export const indexSelect = op('indexSelect', [input, dim, index]);
/** `gather`, with `indices` broadcast against `input`. */
export const takeAlongDim = op('takeAlongDim', [input, tensor('indices'), number('dim', null)]);
/** `input` with `src` in place of a slice. */
export const sliceScatter = op('sliceScatter', [
  input,
  tensor('src'),
  number('dim', 0),
  number('start', null),
  number('end', null),
  number('step', 1),
]);
/** The elements where `mask` is true. It reads back their count. */
export const maskedSelect = op('maskedSelect', [input, tensor('mask')]);
/** A row of coordinates for each element that is not zero, or `asTuple` a tensor for each dimension. It reads back their count. */
export const nonzero = opWithOutputs('nonzero', [input, flag('asTuple', false)], 'asTuple');
