import { cat, einsum, gemm, onesLike, type Tensor, zeros } from '../../index.js';
import type { Call } from '../call.js';
import type { Operators } from '../operator.js';
import { Literal } from '../values.js';
import { F, toComputeType } from './common.js';

/** The product with a matrix of weights and an optional bias. `linear` keeps the matrix in its packed form. */
export const affine = (x: Tensor, weights: Tensor, bias: Tensor | null = null): Tensor =>
  F.linear(x, weights.t(), bias);

function generalMatmul(call: Call): Tensor {
  const [[a, b], alpha, beta] = [call.take(2), call.number('alpha', 1), call.number('beta', 1)];
  const c = beta === 0 ? null : call.optional(2);
  const [transA, transB] = [call.flag('transA') && a.ndim > 1, call.flag('transB')];
  const isLinear = alpha === 1 && (!c || (beta === 1 && c.ndim <= 1));
  if (isLinear) return F.linear(transA ? a.transpose(-1, -2) : a, transB ? b : b.t(), c);
  const out = gemm(a.ndim > 1 ? a : a.unsqueeze(0), b, c, alpha, beta, transA, transB);
  return a.ndim > 1 ? out : out.squeeze(0);
}

/** A mixture of experts. Tokens are sorted by group, so that each group is one matrix product. */
function groupedMatmul(call: Call): Tensor {
  const [[x, weights, choices], bias] = [call.take(3), call.optional(3)];
  const matrices = call.flag('transB') ? weights : weights.transpose(1, 2);
  const shape = [x.size(0), choices.size(1), matrices.size(1)];
  if (choices.numel() === 0) return zeros(shape, x.dtype, x.device);
  const groups = choices.flatten().long();
  const counts = zeros([weights.size(0)], 'int64', x.device).indexAdd(0, groups, onesLike(groups));
  const order = groups.argsort();
  const tokens = x.indexSelect(0, order.div(choices.size(1), 'floor')).split(Literal.of(counts).numbers());
  const products = tokens.flatMap((rows, group) =>
    rows.size(0) > 0 ? [F.linear(rows, matrices.select(0, group), bias?.select(0, group) ?? null)] : [],
  );
  return cat(products).indexSelect(0, order.argsort()).view(shape);
}

export const linearAlgebra: Operators = {
  MatMul: (call) => call.input().matmul(call.input(1)),
  Gemm: generalMatmul,
  GroupedMatMul: { eager: true, lower: groupedMatmul },
  Einsum: (call) => einsum(call.string('equation').replaceAll(' ', ''), call.all()).to(call.input().dtype),
  // On a GPU it reads back, which `runAsync` can await only outside a compiled segment.
  Det: { eager: true, lower: (call) => toComputeType(call.input()).det().to(call.input().dtype) },
};
