import type { Tensor } from '../tensor.js';
import { opReturning } from './op.js';
import { flag, number, tensor } from './parameters.js';

const lowRankOp = opReturning<[U: Tensor, S: Tensor, V: Tensor]>();
const niter = number('niter', 2);

/** A randomised SVD of A - M with `q` components, such that it is near U diag(S) Vᴴ. */
export const svdLowrank = lowRankOp('svdLowrank', [tensor('A'), number('q', 6), niter, tensor('M', null)]);
/** `svdLowrank` of samples in rows, less their mean. The columns of V are the principal directions, by default 6. */
export const pcaLowrank = lowRankOp('pcaLowrank', [tensor('A'), number('q', null), flag('center', true), niter]);
