// im2col and col2im: between an image and a column for each position of a kernel over it.
#pragma once

#include "ops/operands.h"

namespace tw {

Tensor image_columns(const Tensor& input, const Dims& kernel_size, const Dims& dilation, const Dims& padding,
                     const Dims& stride);
/// The transpose of `image_columns`: patches that overlap are summed.
Tensor fold(const Tensor& input, const Dims& output_size, const Dims& kernel_size, const Dims& dilation,
            const Dims& padding, const Dims& stride);

}  // namespace tw
