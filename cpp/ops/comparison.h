// Comparisons within a tolerance, and of whole tensors.
#pragma once

#include "ops/operands.h"

namespace tw {

Tensor isclose(const Tensor& input, const Tensor& other, double rtol, double atol, bool equal_nan);
bool allclose(const Tensor& input, const Tensor& other, double rtol, double atol, bool equal_nan);
bool equal(const Tensor& input, const Tensor& other);

}  // namespace tw
