// The differentiable steps of which sparse ops are made. Each one's gradient is another of them. They work on dense
// tensors, whose first dimension counts either the entries of a `RowMap` or its rows.
#pragma once

#include "ops/operands.h"
#include "sparse/pattern.h"

namespace tw {

/// For each entry, its row.
Tensor fetch(const Tensor& rows, const RowMapRef& map);

/// For each row, the sum of its entries.
Tensor sum_into(const Tensor& entries, const RowMapRef& map);

/// For each row, the reduction of its entries, with no history. With no entries it is 1 for `Prod`, and otherwise 0.
Tensor reduce_into(const Tensor& entries, const RowMapRef& map, Reduction reduction);

/// The product of `matrix` and the sparse matrix that has `weights` in the rows `to` and the columns `from`.
Tensor weighted_sums(const Tensor& weights, const RowMapRef& to, const RowMapRef& from, const Tensor& matrix);

/// For each entry, the dot product of its row of `a` and its row of `b`.
Tensor sampled_product(const Tensor& a, const RowMapRef& a_rows, const Tensor& b, const RowMapRef& b_rows);

}  // namespace tw
