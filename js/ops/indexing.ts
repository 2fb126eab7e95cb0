import { op } from './op.js';
import { dim, input, tensor } from './parameters.js';

const index = tensor('index');

/** For each element of `index`, the element of `input` at the same place but for its position along `dim`. */
export const gather = op('gather', [input, dim, index]);
/** The positions of `dim` that the 1-d `index` lists. */
export const indexSelect = op('indexSelect', [input, dim, index]);
/** `input` with each element of `src` added where `index` sends it along `dim`. */
export const scatterAdd = op('scatterAdd', [input, dim, index, tensor('src')]);
