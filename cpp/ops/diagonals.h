// Writing to diagonals, and the positions on either side of one.
#pragma once

#include "ops/operands.h"

namespace tw {

/// Matrices in `dim1` and `dim2`, with the last dimension of `input` on a diagonal.
Tensor diag_embed(const Tensor& input, int64_t offset, int64_t dim1, int64_t dim2);
Tensor diagflat(const Tensor& input, int64_t offset);
Tensor diagonal_scatter(const Tensor& input, const Tensor& source, int64_t offset, int64_t dim1, int64_t dim2);
/// With `wraps`, the diagonal of a tall matrix starts again, after a gap of one row.
Tensor fill_diagonal_(const Tensor& self, Scalar value, bool wraps);
Tensor block_diag(const Tensors& tensors);

/// The rows and the columns of a triangle's elements, as [2, count].
Tensor tril_indices(int64_t rows, int64_t columns, int64_t offset, DType dtype, Device device);
Tensor triu_indices(int64_t rows, int64_t columns, int64_t offset, DType dtype, Device device);

}  // namespace tw
