#pragma once

#include "nn/convolution.h"

namespace tw {

/// `conv1d` with a weight that many calls will reuse, as a compiled program's is. A speech model's length changes with
/// every sentence, so it is never compiled.
Tensor fixed_conv1d(const Tensor& input, const Tensor& weight, const OptionalTensor& bias, const Dims& stride,
                    const PaddingArgument& padding, const Dims& dilation, int64_t groups);

}  // namespace tw
