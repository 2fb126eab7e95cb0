// Ops that turn class or token indices into vectors.
#pragma once

#include "ops/operands.h"

namespace tw {

Tensor embedding(const Tensor& input, const Tensor& weight, std::optional<int64_t> padding_index,
                 std::optional<double> max_norm, double norm_type, bool scale_grad_by_freq);

/// With -1 `classes`, one more than the largest index.
Tensor one_hot(const Tensor& input, int64_t classes);

}  // namespace tw
