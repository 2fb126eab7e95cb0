// Products over named or chosen dimensions.
#pragma once

#include <variant>

#include "ops/operands.h"

namespace tw {

Tensor einsum(std::string_view equation, const Tensors& operands);

/// Contracts a's last `dims` dimensions with b's first, or the dimensions listed for each.
Tensor tensordot(const Tensor& a, const Tensor& b, const std::variant<int64_t, std::vector<Dims>>& dims);

}  // namespace tw
