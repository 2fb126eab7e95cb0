// Between sparse tensors and their diagonals, which are dense.
#pragma once

#include "ops/operands.h"
#include "sparse/tensor.h"

namespace tw::sparse {

Tensor diagonal(const Sparse& input, int64_t offset, int64_t dim1, int64_t dim2);
/// A matrix with row i of `diagonals` on the diagonal `offsets[i]`. Column j of one goes to column j of the other.
Sparse spdiags(const Tensor& diagonals, const Tensor& offsets, const Dims& shape, std::optional<Layout> layout);

}  // namespace tw::sparse
