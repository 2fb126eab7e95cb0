// Factories of evenly spaced powers, and of the indices of triangles.
import type { DType } from '../types.js';
import { factory, op } from './op.js';
import { device, floatDtype, kind, number, numberOrComplex } from './parameters.js';

const triangle = [number('row'), number('col'), number('offset', 0), kind<DType>()('dtype', 'int64'), device] as const;

/** `base` to the power of `steps` evenly spaced exponents from `start` to `end`, both included. */
export const logspace = factory('logspace', [
  numberOrComplex('start'),
  numberOrComplex('end'),
  number('steps'),
  number('base', 10),
  floatDtype,
  device,
]);
/** The rows and the columns, as [2, count], of the lower triangle of a `row` by `col` matrix. */
export const trilIndices = op('trilIndices', triangle);
/** The rows and the columns, as [2, count], of the upper triangle of a `row` by `col` matrix. */
export const triuIndices = op('triuIndices', triangle);
