// Products over named or chosen dimensions.
#pragma once

#include <variant>

#include "ops/operands.h"

namespace tw {

Tensor einsum(std::string_view equation, const Tensors& operands);
/// The same, where the operands that `are_complex` have a last dimension of (real, imaginary) pairs that the equation
/// leaves out. If any has, so does the result.
Tensor einsum_of_pairs(std::string_view equation, const Tensors& operands, const std::vector<bool>& are_complex);

/// Contracts a's last `dims` dimensions with b's first, or the dimensions listed for each.
Tensor tensordot(const Tensor& a, const Tensor& b, const std::variant<int64_t, std::vector<Dims>>& dims);

}  // namespace tw
