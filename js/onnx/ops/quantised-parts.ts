// The operators that the loader puts in the place of quantised products and their weights.
import type { Operators } from '../operator.js';
import { blockProductParts } from './block-quantised.js';
import { subtractZeroPoint } from './quantised.js';

export const quantisedProductParts: Operators = {
  ...blockProductParts,
  SubtractZeroPoint: (call) => subtractZeroPoint(call.input(), call.optional(1), call.number('axis'), 'float32'),
};
