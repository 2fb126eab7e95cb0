// The elementwise ops that take more than their operands. The plain ones need no code beyond their definitions.
#pragma once

#include "ops/pointwise.h"

namespace tw {

/// beta * input + alpha * other. PyTorch has only `alpha`.
Tensor scaled_add(const Operand& input, const Operand& other, Scalar alpha, Scalar beta, Into into = Into::New);
Tensor scaled_sub(const Operand& input, const Operand& other, Scalar alpha, Scalar beta, Into into = Into::New);
/// alpha * input * other.
Tensor scaled_mul(const Operand& input, const Operand& other, Scalar alpha, Into into = Into::New);

Tensor power(const Operand& input, const Operand& exponent, Into into = Into::New);
Tensor square(const Tensor& input, Into into = Into::New);
Tensor choose_where(const Tensor& condition, const Operand& input, const Operand& other);

/// Refuses a fractional factor for an integer result, which would silently be truncated.
void check_factor(Scalar factor, DType dtype);

}  // namespace tw
