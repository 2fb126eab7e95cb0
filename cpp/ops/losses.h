#pragma once

#include "ops/operands.h"

namespace tw {

Tensor mse_loss(const Tensor& input, const Tensor& target, std::string_view reduction);

Tensor nll_loss(const Tensor& input, const Tensor& target, const OptionalTensor& weight, int64_t ignore_index,
                std::string_view reduction);

/// `target` holds class indices, or a probability for each class.
Tensor cross_entropy(const Tensor& input, const Tensor& target, const OptionalTensor& weight, int64_t ignore_index,
                     std::string_view reduction, double label_smoothing);

}  // namespace tw
