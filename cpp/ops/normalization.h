#pragma once

#include "ops/operands.h"

namespace tw {

/// In training, also moves the running statistics towards the batch's.
Tensor batch_norm(const Tensor& input, const OptionalTensor& running_mean, const OptionalTensor& running_var,
                  const OptionalTensor& weight, const OptionalTensor& bias, bool training, double momentum, double eps);

}  // namespace tw
