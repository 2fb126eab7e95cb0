import { einsum, gemm, ones, type Tensor, where } from '../../index.js';
import type { Call } from '../call.js';
import { fail } from '../errors.js';
import type { Operators } from '../operator.js';
import { F, iota, toComputeType } from './common.js';

/** The product with a matrix of weights and an optional bias. `linear` keeps the matrix in its packed form. */
export const affine = (x: Tensor, weights: Tensor, bias: Tensor | null = null): Tensor =>
  F.linear(x, weights.t(), bias);

function generalMatmul(call: Call): Tensor {
  const [[a, b], c] = [call.take(2), call.optional(2)];
  const [alpha, beta] = [call.number('alpha', 1), call.number('beta', 1)];
  const [transA, transB] = [call.flag('transA'), call.flag('transB')];
  if (alpha !== 1 || beta !== 1 || (c && c.ndim > 1)) return gemm(a, b, c, alpha, beta, transA, transB);
  return F.linear(transA ? a.t() : a, transB ? b : b.t(), c);
}

/** Gaussian elimination with partial pivoting, on all the matrices at once. */
function determinant(x: Tensor): Tensor {
  if (x.size(-1) !== x.size(-2)) fail('SHAPE_MISMATCH', 'the matrices must be square');
  let rest = toComputeType(x);
  let result = ones(x.shape.slice(0, -2), rest.dtype, x.device);
  for (let size = x.size(-1); size > 0; size--) {
    const pivotRow = rest.select(-1, 0).abs().argmax(-1, true).unsqueeze(-1);
    const row = iota(size, x).unsqueeze(-1);
    rest = rest.takeAlongDim(where(row.eq(0), pivotRow, where(row.eq(pivotRow), 0, row)), -2);
    const pivot = rest.at('...', ':1', ':1');
    result = result.mul(where(pivotRow.eq(0), pivot, pivot.neg()).at('...', 0, 0));
    const factors = rest.at('...', '1:', ':1').div(where(pivot.eq(0), 1, pivot));
    rest = rest.at('...', '1:', '1:').sub(factors.mul(rest.at('...', ':1', '1:')));
  }
  return result.to(x.dtype);
}

export const linearAlgebra: Operators = {
  MatMul: (call) => call.input().matmul(call.input(1)),
  Gemm: generalMatmul,
  Einsum: (call) => einsum(call.string('equation').replaceAll(' ', ''), call.all()).to(call.input().dtype),
  Det: (call) => determinant(call.input()),
};
