// Reductions of sparse tensors, to dense ones. Absent entries count as zeros, unless `stored_only`.
#pragma once

#include "ops/reductions.h"
#include "sparse/tensor.h"

namespace tw::sparse {

Tensor sum(const Sparse& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only);
Tensor mean(const Sparse& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only);
Tensor prod(const Sparse& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only);
Tensor amax(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only);
Tensor amin(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only);
Tensor sum_square(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only);
Tensor mean_square(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only);
Tensor log_sum(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only);
Tensor logsumexp(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only);

/// A sum that stays sparse, unless it leaves no sparse dimension.
AnyTensor sum_entries(const Sparse& input, const ReducedDims& dims, MaybeDType dtype);

/// Softmax over the stored entries, as if the absent ones were minus infinity.
Sparse softmax(const Sparse& input, int64_t dim, MaybeDType dtype);
Sparse log_softmax(const Sparse& input, int64_t dim, MaybeDType dtype);

}  // namespace tw::sparse
