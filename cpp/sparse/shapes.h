// The ops that move a sparse tensor's entries. Unlike their dense forms, they never give views.
#pragma once

#include "ops/operands.h"
#include "sparse/pattern.h"
#include "sparse/tensor.h"

namespace tw::sparse {

Sparse reshape(const Sparse& input, const Dims& shape);
Sparse transpose(const Sparse& input, int64_t dim0, int64_t dim1);
Sparse t(const Sparse& input);
Sparse cat(const std::vector<AnyTensor>& tensors, int64_t dim);
Sparse repeat(const Sparse& input, const Dims& repeats);
Sparse index_select(const Sparse& input, int64_t dim, const Tensor& index);

/// Prepends sparse dimensions of size 1 until the tensor has `rank` dimensions. The values are not copied.
Sparse with_rank(const Sparse& input, int rank);

/// Repeats the entries along the sparse dimensions that broadcast to `shape`. Dense dimensions stay as they are.
Sparse broadcast_entries(const Sparse& input, const Dims& shape);

/// Adds explicit zeros to tensors of the same sparse shape, so that each has the union of their patterns.
std::vector<Sparse> to_union_pattern(const std::vector<Sparse>& tensors);

/// The entries that `selection` picks, in its pattern.
Sparse select_entries(const Sparse& input, const Selection& selection);
/// Like `wrap_dim`, but refuses a 0-d tensor.
int existing_dim(const AnyTensor& input, int64_t dim);

}  // namespace tw::sparse
