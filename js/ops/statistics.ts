import type { Tensor } from '../tensor.js';
import { namedTupleOp, op } from './op.js';
import { flag, input, keepdim, kind, number, tensor } from './parameters.js';

/** The named tuple of `histogram`. */
export type Histogram = [hist: Tensor, binEdges: Tensor] & { hist: Tensor; binEdges: Tensor };

const quantileParameters = [
  input,
  kind<number | Tensor>()('q'),
  number('dim', null),
  keepdim,
  kind<'linear' | 'lower' | 'higher' | 'midpoint' | 'nearest'>()('interpolation', 'linear'),
] as const;

/** The `q` quantile along `dim`, or of everything. A 1-d `q` becomes the first dimension. */
export const quantile = op('quantile', quantileParameters);
/** `quantile`, leaving out NaN. */
export const nanquantile = op('nanquantile', quantileParameters);
/** The counts in equal bins from `min` to `max`, or if those are equal, over the input's range. */
export const histc = op('histc', [input, number('bins', 100), number('min', 0), number('max', 0)]);
/** The counts or total weights in bins, and the bins' edges. `bins` is their number, or their edges. */
export const histogram = namedTupleOp<Histogram>('hist', 'binEdges')('histogram', [
  input,
  kind<number | Tensor>()('bins', 100),
  kind<readonly number[]>()('range', null),
  tensor('weight', null),
  flag('density', false),
]);
/** The covariance matrix of variables in rows, with observations in columns. */
export const cov = op('cov', [input, number('correction', 1), tensor('fweights', null), tensor('aweights', null)]);
/** Pearson's correlation coefficients of variables in rows, with observations in columns. */
export const corrcoef = op('corrcoef', [input]);
