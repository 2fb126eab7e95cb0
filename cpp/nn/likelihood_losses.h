// The negative log-likelihoods of distributions whose parameters a network predicts.
#pragma once

#include "ops/operands.h"

namespace tw {

Tensor gaussian_nll_loss(const Tensor& input, const Tensor& target, const Operand& variance, bool is_full, double eps,
                         std::string_view reduction);
Tensor poisson_nll_loss(const Tensor& input, const Tensor& target, bool log_input, bool is_full, double eps,
                        std::string_view reduction);

}  // namespace tw
