// The operators that ONNX Runtime's optimiser and quantiser write, which it calls contrib operators.
import type { Expansions } from '../../expansion.js';
import type { Operators } from '../../operator.js';
import { inDomain } from '../common.js';
import { attention, attentionExpansions, attentionParts } from './attention.js';
import { PREFIX } from './attributes.js';
import { blockExpansions, blockParts } from './blocks.js';
import { fused, fusedExpansions } from './fused.js';
import { groupQueryAttention } from './group-query.js';
import { normalization } from './normalization.js';
import { quantised, quantisedExpansions, quantisedParts, quantiseLinear } from './quantised.js';

export const contrib: Operators = inDomain(PREFIX, attention, fused, groupQueryAttention, normalization, quantised);

export const contribExpansions: Expansions = {
  ...inDomain(PREFIX, attentionExpansions, blockExpansions, fusedExpansions, quantisedExpansions),
  QuantizeLinear: quantiseLinear,
};

/** Operators that only expansions emit. */
export const contribParts: Operators = { ...attentionParts, ...blockParts, ...quantisedParts };
