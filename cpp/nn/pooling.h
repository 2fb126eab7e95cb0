#pragma once

#include "nn/convolution.h"

namespace tw {

/// The values, or the values and their int64 indices within each flattened image.
using Pooled = std::variant<Tensor, Tensors>;

Pooled max_pool(int spatial, const Tensor& input, const Dims& kernel_size, const std::optional<Dims>& stride,
                const PaddingArgument& padding, const Dims& dilation, bool ceil_mode, bool return_indices);

Tensor avg_pool(int spatial, const Tensor& input, const Dims& kernel_size, const std::optional<Dims>& stride,
                const PaddingArgument& padding, bool ceil_mode, bool count_include_pad,
                std::optional<int64_t> divisor_override);

/// One size for all dimensions or one for each, where none keeps the input's.
using OutputSize = std::vector<std::optional<int64_t>>;

Tensor adaptive_avg_pool(int spatial, const Tensor& input, const OutputSize& output_size);
Pooled adaptive_max_pool(int spatial, const Tensor& input, const OutputSize& output_size, bool return_indices);

}  // namespace tw
