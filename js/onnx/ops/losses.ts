import type { Tensor } from '../../index.js';
import type { Call } from '../call.js';
import type { Operators } from '../operator.js';
import { F } from './common.js';

function likelihoodLoss(call: Call, logProbabilities: Tensor): Tensor {
  return F.nllLoss(logProbabilities, call.input(1).long(), call.optional(2), {
    ignoreIndex: call.number('ignore_index', -100),
    reduction: call.oneOf('reduction', ['mean', 'sum', 'none']),
  });
}

export const losses: Operators = {
  NegativeLogLikelihoodLoss: { frozen: [2], lower: (call) => likelihoodLoss(call, call.input()) },
  SoftmaxCrossEntropyLoss: {
    frozen: [2],
    lower(call) {
      const logProbabilities = call.input().logSoftmax(1);
      return [likelihoodLoss(call, logProbabilities), logProbabilities];
    },
  },
};
