import { op } from './op.js';
import { input, number, tensor } from './parameters.js';

const offset = number('offset', 0);

/** A matrix from its diagonal, or a diagonal from its matrix. */
export const diag = op('diag', [input, number('diagonal', 0)]);
/** The lower triangle, with zeros above `diagonal`. */
export const tril = op('tril', [input, number('diagonal', 0)]);
/** The upper triangle, with zeros below `diagonal`. */
export const triu = op('triu', [input, number('diagonal', 0)]);
/** Matrices in `dim1` and `dim2`, with the last dimension of `input` on a diagonal. */
export const diagEmbed = op('diagEmbed', [input, offset, number('dim1', -2), number('dim2', -1)]);
/** A matrix with the flattened input on a diagonal. */
export const diagflat = op('diagflat', [input, offset]);
/** `input` with `src` in place of a diagonal. */
export const diagonalScatter = op('diagonalScatter', [
  input,
  tensor('src'),
  offset,
  number('dim1', 0),
  number('dim2', 1),
]);
