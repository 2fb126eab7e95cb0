// Elementwise ops that are short formulas of the primitives.
#pragma once

#include "ops/pointwise.h"

namespace tw {

Tensor copysign(const Tensor& input, const Operand& other, Into into);
Tensor deg2rad(const Tensor& input, Into into);
Tensor rad2deg(const Tensor& input, Into into);
/// The power, always in float64.
Tensor float_power(const Operand& input, const Operand& exponent, Into into);
/// Like `maximum` and `minimum`, but a NaN loses to a number.
Tensor fmax(const Tensor& input, const Tensor& other);
Tensor fmin(const Tensor& input, const Tensor& other);
Tensor heaviside(const Tensor& input, const Tensor& values, Into into);
Tensor isneginf(const Tensor& input);
Tensor isposinf(const Tensor& input);
Tensor ldexp(const Tensor& input, const Tensor& other, Into into);
Tensor logaddexp2(const Tensor& input, const Tensor& other);
/// Unary plus: the input itself.
Tensor positive(const Tensor& input);
Tensor sinc(const Tensor& input, Into into);

}  // namespace tw
