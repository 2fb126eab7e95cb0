// The elementwise ops that take more than their operands. The plain ones need no code beyond their definitions.
#pragma once

#include "ops/pointwise.h"

namespace tw {

/// beta * input + alpha * other. PyTorch has only `alpha`.
Tensor scaled_add(const Operand& input, const Operand& other, Scalar alpha, Scalar beta, Into into = Into::New);
Tensor scaled_sub(const Operand& input, const Operand& other, Scalar alpha, Scalar beta, Into into = Into::New);
/// alpha * input * other.
Tensor scaled_mul(const Operand& input, const Operand& other, Scalar alpha, Into into = Into::New);

/// alpha * input / other, rounded by `mode` if there is one: 'trunc' or 'floor'.
Tensor divide(const Operand& input, const Operand& other, const std::optional<std::string>& mode, Scalar alpha = 1,
              Into into = Into::New);
Tensor floor_divide(const Operand& input, const Operand& other, Into into);
/// The remainders with the sign of `input`, and of `other`.
Tensor truncated_remainder(const Operand& input, const Operand& other, Into into);
Tensor floored_remainder(const Operand& input, const Operand& other, Into into);

Tensor frac(const Tensor& input, Into into);
Tensor round_decimals(const Tensor& input, int64_t decimals, Into into);
Tensor logit(const Tensor& input, std::optional<double> eps, Into into);
Tensor nan_to_num(const Tensor& input, std::optional<double> nan, std::optional<double> posinf,
                  std::optional<double> neginf, Into into);
Tensor bitwise_not(const Tensor& input, Into into);
/// The logarithm of a sum, from those of its terms: the larger, plus the `excess` of the smaller minus the larger.
Term add_logarithms(Term a, Term b, Term (*excess)(Term gap));
Tensor logaddexp(const Tensor& input, const Tensor& other);
/// x log(y), or zero where x is zero.
Term times_log(Term x, Term y);
Tensor xlogy(const Operand& input, const Operand& other, Into into = Into::New);
Tensor addcmul(const Tensor& input, const Tensor& tensor1, const Tensor& tensor2, Scalar value, Into into);
Tensor addcdiv(const Tensor& input, const Tensor& tensor1, const Tensor& tensor2, Scalar value, Into into);
Tensor lerp(const Tensor& input, const Tensor& end, const Operand& weight, Into into);
Tensor clamp(const Tensor& input, const std::optional<Operand>& min, const std::optional<Operand>& max,
             Into into = Into::New);
Tensor masked_fill(const Tensor& input, const Tensor& mask, const Operand& value, Into into);
Tensor squared_distance(const Tensor& a, const Tensor& b);

Tensor power(const Operand& input, const Operand& exponent, Into into = Into::New);
Tensor square(const Tensor& input, Into into = Into::New);
Tensor choose_where(const Tensor& condition, const Operand& input, const Operand& other);

/// Refuses a fractional factor for an integer result, which would silently be truncated.
void check_factor(Scalar factor, DType dtype);

void check_mask(const Tensor& mask);

}  // namespace tw
