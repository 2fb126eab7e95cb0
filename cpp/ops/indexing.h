// Ops that pick or place elements by tensors of indices.
#pragma once

#include "ops/operands.h"

namespace tw {

Tensor gather(const Tensor& input, int64_t dim, const Tensor& index);
Tensor index_select(const Tensor& input, int64_t dim, const Tensor& index);
Tensor take_along_dim(const Tensor& input, const Tensor& indices, std::optional<int64_t> dim);
/// Picks from the flattened input.
Tensor take_flat(const Tensor& input, const Tensor& index);
/// `input` with the elements of `source`, in order, where `mask` is true.
Tensor masked_scatter(const Tensor& input, const Tensor& mask, const Tensor& source);
/// The coordinates, in a tensor of this shape, of positions in its flattened form.
Tensors unravel_index(const Tensor& indices, const Dims& shape);

/// Raises an error if any of `violated` is true: at once on the CPU, and by the next read on a GPU.
void require_none(const Tensor& violated, ErrorCode code, std::string message);

/// Integer indices as int32, required to be from 0 to size - 1 or, if they may `wrap`, from -size.
Tensor checked_indices(const Tensor& index, int64_t size, bool wrap = false);

/// The same, for dimension `dim` of `input` and on its device.
Tensor indices_into(const Tensor& input, int dim, const Tensor& index, bool wrap = false);

/// The corner of `tensor` that `index` spans, taking all of dimension `whole_dim`.
Tensor corner(const Tensor& tensor, const Tensor& index, int whole_dim);

/// For int32 indices known to be in range, which match the input in every dimension but `dim`.
Tensor gather_unchecked(const Tensor& input, int dim, const Tensor& index);
/// For a list of int32 indices known to be in range, on the input's device.
Tensor index_select_unchecked(const Tensor& input, int dim, const Tensor& index);

}  // namespace tw
