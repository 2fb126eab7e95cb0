// The operators that the loader puts in the place of quantised products and their weights.
import type { Operators } from '../operator.js';
import { blockProductParts } from './block-quantised.js';
import { integerProductParts } from './integer-products.js';
import { packedWeightParts } from './packed-weights.js';

export const quantisedProductParts: Operators = { ...blockProductParts, ...integerProductParts, ...packedWeightParts };
