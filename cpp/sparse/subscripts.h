// Parts of sparse tensors. They are copies, and take time in proportion to the entries and not to the shape.
#pragma once

#include "ops/subscripts.h"
#include "sparse/tensor.h"

namespace tw::sparse {

Sparse narrow(const Sparse& input, int64_t dim, int64_t start, int64_t length);
/// These two give a dense tensor if no sparse dimension remains.
AnyTensor select(const Sparse& input, int64_t dim, int64_t index);
/// At most one subscript may be a tensor, of one dimension.
AnyTensor at(const Sparse& input, const std::vector<Subscript>& subscripts);

}  // namespace tw::sparse
