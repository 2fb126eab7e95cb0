// Functions of pairs of vectors.
import { op } from '../../ops/op.js';
import { input, keepdim, number, tensor } from '../../ops/parameters.js';

const pair = [tensor('x1'), tensor('x2')] as const;

/** The cosine of the angle between vectors along `dim`. */
export const cosineSimilarity = op('cosineSimilarity', [...pair, number('dim', 1), number('eps', 1e-8)]);
/** The p-norm of x1 - x2 + eps along the last dimension. */
export const pairwiseDistance = op('pairwiseDistance', [...pair, number('p', 2), number('eps', 1e-6), keepdim]);
/** The p-norm distance between each row of a matrix and each later one. */
export const pdist = op('pdist', [input, number('p', 2)]);
/** input1 × weight[o] × input2 + bias[o], for each output feature o. */
export const bilinear = op('bilinear', [tensor('input1'), tensor('input2'), tensor('weight'), tensor('bias', null)]);
