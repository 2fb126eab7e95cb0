// The operators that ONNX Runtime's optimiser and quantiser write, which it calls contrib operators.
import type { Expansions } from '../../expansion.js';
import type { Operators } from '../../operator.js';
import { attention, attentionExpansions, attentionParts } from './attention.js';
import { PREFIX } from './attributes.js';
import { blockExpansions, blockParts, blocks } from './blocks.js';
import { fused, fusedExpansions } from './fused.js';
import { groupQueryAttention } from './group-query.js';
import { normalization } from './normalization.js';
import { quantised, quantisedExpansions, quantisedParts, quantiseLinear } from './quantised.js';

const inDomain = <T>(...families: Record<string, T>[]): Record<string, T> =>
  Object.fromEntries(families.flatMap((family) => Object.entries(family).map(([op, each]) => [PREFIX + op, each])));

export const contrib: Operators = inDomain(attention, blocks, fused, groupQueryAttention, normalization, quantised);

export const contribExpansions: Expansions = {
  ...inDomain(attentionExpansions, blockExpansions, fusedExpansions, quantisedExpansions),
  QuantizeLinear: quantiseLinear,
};

/** Operators that only expansions emit. */
export const contribParts: Operators = { ...attentionParts, ...blockParts, ...quantisedParts };
