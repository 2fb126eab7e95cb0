// ai.onnx.ml: classical models. Their parameters are attributes, which the expansions turn into constants.
import type { Expansions } from '../../expansion.js';
import type { Operators } from '../../operator.js';
import { inDomain } from '../common.js';
import { PREFIX } from './attributes.js';
import { encoderParts, encoders } from './encoders.js';
import { linearModelParts, linearModels } from './linear.js';
import { preprocessing, preprocessingParts } from './preprocessing.js';
import { scoreParts } from './scores.js';
import { treeParts, trees } from './trees.js';

export const mlExpansions: Expansions = inDomain(PREFIX, encoders, linearModels, preprocessing, trees);

/** Operators that only expansions emit. */
export const mlParts: Operators = {
  ...encoderParts,
  ...linearModelParts,
  ...preprocessingParts,
  ...scoreParts,
  ...treeParts,
};
