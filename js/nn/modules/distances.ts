import type { Tensor } from '../../tensor.js';
import { configured } from '../configured.js';
import * as F from '../functional/index.js';

const [, , ...COSINE] = F.cosineSimilarity.parameters;
const [, , ...PAIRWISE] = F.pairwiseDistance.parameters;

/** The cosine of the angle between vectors along `dim`. */
export class CosineSimilarity extends configured(COSINE) {
  forward(x1: Tensor, x2: Tensor): Tensor {
    return F.cosineSimilarity(x1, x2, this.dim, this.eps);
  }
}

/** The p-norm of x1 - x2 + eps along the last dimension. */
export class PairwiseDistance extends configured(PAIRWISE) {
  forward(x1: Tensor, x2: Tensor): Tensor {
    return F.pairwiseDistance(x1, x2, this.p, this.eps, this.keepdim);
  }
}
