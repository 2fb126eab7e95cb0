// Ops that pick or place elements by tensors of indices.
#pragma once

#include "ops/operands.h"

namespace tw {

Tensor gather(const Tensor& input, int64_t dim, const Tensor& index);
Tensor index_select(const Tensor& input, int64_t dim, const Tensor& index);
Tensor scatter_add(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source);

/// Raises an error if any of `violated` is true: at once on the CPU, and by the next read on a GPU.
void require_none(const Tensor& violated, ErrorCode code, std::string message);

/// Integer indices as int32, required to be from 0 to size - 1 or, if they may `wrap`, from -size.
Tensor checked_indices(const Tensor& index, int64_t size, bool wrap = false);

/// For int32 indices known to be in range, which match the other tensor in every dimension but `dim`.
Tensor gather_unchecked(const Tensor& input, int dim, const Tensor& index);
Tensor scatter_add_unchecked(const Tensor& input, int dim, const Tensor& index, const Tensor& source);

}  // namespace tw
