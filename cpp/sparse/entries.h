// The differentiable primitives that sparse ops are built from. Their gradients are made of the same primitives.
// A `RowMap` assigns each entry to a row, and a row's entries are its segment. The operands are dense tensors, whose
// first dimension runs over either the entries or the rows.
#pragma once

#include "ops/operands.h"
#include "sparse/pattern.h"

namespace tw {

/// For each entry, a copy of the row that `map` assigns it to.
Tensor gather_rows(const Tensor& rows, const RowMapRef& map);

/// For each row, the sum of its entries.
Tensor segment_sum(const Tensor& entries, const RowMapRef& map);

/// For each row, the reduction of its entries, without recording gradients. An empty row gives
/// 1 for `Prod`, and otherwise 0.
Tensor segment_reduce(const Tensor& entries, const RowMapRef& map, Reduction reduction);

/// Sparse times dense (SpMM). The sparse matrix has the values `weights`, in the rows `to` and the columns `from`.
Tensor spmm(const Tensor& weights, const RowMapRef& to, const RowMapRef& from, const Tensor& matrix);

/// Sampled dense times dense (SDDMM): for each entry, the dot product of its row of `a` and its row of `b`.
Tensor sddmm(const Tensor& a, const RowMapRef& a_rows, const Tensor& b, const RowMapRef& b_rows);

}  // namespace tw
