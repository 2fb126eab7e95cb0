// The random layers that are built on `dropout` and `rand`.
#pragma once

#include "ops/pointwise.h"

namespace tw {

/// Zeroes whole channels, each of `spatial` dimensions.
Tensor channel_dropout(int spatial, const Tensor& input, double p, bool training, Into into);
/// Sets elements to the value at which SELU saturates, and then restores the mean and the variance.
Tensor alpha_dropout(const Tensor& input, double p, bool training, Into into);
Tensor gumbel_softmax(const Tensor& logits, double tau, bool hard, double eps, int64_t dim);

}  // namespace tw
