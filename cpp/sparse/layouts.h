// Making sparse tensors, taking them apart, and converting between layouts.
#pragma once

#include "ops/operands.h"
#include "sparse/tensor.h"

namespace tw {

/// `indices` is [sparse dimensions, entries], in any order. Duplicates are summed. `size` defaults to the smallest
/// that fits.
Sparse sparse_coo_tensor(const Tensor& indices, const Tensor& values, const std::optional<Dims>& size);
Sparse sparse_csr_tensor(const Tensor& crow_indices, const Tensor& col_indices, const Tensor& values,
                         const std::optional<Dims>& size);

Sparse to_sparse(const AnyTensor& input, std::optional<int64_t> sparse_dim);
Sparse to_sparse_csr(const AnyTensor& input, std::optional<int64_t> dense_dim);
Tensor to_dense(const AnyTensor& input);

/// These return copies, on the tensor's device.
Tensor indices(const Sparse& input);
Tensor crow_indices(const Sparse& input);
Tensor col_indices(const Sparse& input);

/// A tensor with the pattern of `input` and these `values`, which are not copied.
Sparse with_values(const Sparse& input, const Tensor& values);

/// A tensor in the layout of `model` if that can hold this pattern, and otherwise in COO.
Sparse sparse_like(const AnyTensor& model, PatternRef pattern, Tensor values);

/// Makes the first `count` dimensions sparse. Each element along one that was dense becomes an entry of its own.
Sparse with_sparse_dims(const Sparse& input, int count);

}  // namespace tw
