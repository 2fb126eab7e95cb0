// The layers that are built on average pooling, and the inverse of max pooling.
#pragma once

#include "ops/operands.h"

namespace tw {

/// The p-norm of each window.
Tensor lp_pool(int spatial, const Tensor& input, double p, const Dims& kernel_size, const std::optional<Dims>& stride,
               bool ceil_mode);
/// Divides by a power of the mean square of `size` neighbouring channels.
Tensor local_response_norm(const Tensor& input, int64_t size, double alpha, double beta, double k);
/// Zeros, with each maximum back at the index that `max_pool` gave for it.
Tensor max_unpool(int spatial, const Tensor& input, const Tensor& indices, const Dims& kernel_size,
                  const std::optional<Dims>& stride, const Dims& padding, const std::optional<Dims>& output_size);

}  // namespace tw
