#pragma once

#include "ops/operands.h"

namespace tw {

/// With `weights`, a mean is divided by their sum and not by the count.
Tensor reduce_losses(const Tensor& losses, std::string_view reduction, const Tensor& weights = {});

Tensor mse_loss(const Tensor& input, const Tensor& target, std::string_view reduction, const OptionalTensor& weight);
Tensor l1_loss(const Tensor& input, const Tensor& target, std::string_view reduction, const OptionalTensor& weight);
Tensor smooth_l1_loss(const Tensor& input, const Tensor& target, std::string_view reduction, double beta);
Tensor huber_loss(const Tensor& input, const Tensor& target, std::string_view reduction, double delta,
                  const OptionalTensor& weight);
Tensor kl_div(const Tensor& input, const Tensor& target, std::string_view reduction, bool log_target);
Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, const OptionalTensor& weight,
                            std::string_view reduction);
Tensor binary_cross_entropy_with_logits(const Tensor& input, const Tensor& target, const OptionalTensor& weight,
                                        std::string_view reduction, const OptionalTensor& positive_weight);

Tensor nll_loss(const Tensor& input, const Tensor& target, const OptionalTensor& weight, int64_t ignore_index,
                std::string_view reduction);

/// `target` holds class indices, or a probability for each class.
Tensor cross_entropy(const Tensor& input, const Tensor& target, const OptionalTensor& weight, int64_t ignore_index,
                     std::string_view reduction, double label_smoothing);

}  // namespace tw
