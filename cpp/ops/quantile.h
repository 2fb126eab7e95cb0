// Quantiles, by sorting.
#pragma once

#include "ops/operands.h"

namespace tw {

/// `q` is a number, or a tensor of at most one dimension, which becomes the result's first.
Tensor quantile(const Tensor& input, const Operand& q, std::optional<int64_t> dim, bool keepdim,
                std::string_view interpolation);
Tensor nanquantile(const Tensor& input, const Operand& q, std::optional<int64_t> dim, bool keepdim,
                   std::string_view interpolation);

}  // namespace tw
