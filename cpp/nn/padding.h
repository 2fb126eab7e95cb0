#pragma once

#include "ops/operands.h"

namespace tw {

/// `amounts` are a before and an after for the last dimension, then for the one before it, and so on. Negative crops.
Tensor pad(const Tensor& input, const std::vector<int64_t>& amounts, std::string_view mode = "constant",
           std::optional<Scalar> value = {});

/// A column for each position of a kernel over an image.
Tensor image_columns(const Tensor& input, const Dims& kernel_size, const Dims& dilation, const Dims& padding,
                     const Dims& stride);

}  // namespace tw
