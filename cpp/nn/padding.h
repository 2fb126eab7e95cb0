#pragma once

#include "ops/operands.h"

namespace tw {

/// `amounts` are a before and an after for the last dimension, then for the one before it, and so on. Negative crops.
Tensor pad(const Tensor& input, const std::vector<int64_t>& amounts, std::string_view mode = "constant",
           std::optional<Scalar> value = {});

}  // namespace tw
