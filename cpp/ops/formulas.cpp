#include "ops/formulas.h"

#include <cmath>
#include <numbers>

#include "ops/arithmetic.h"
#include "ops/copying.h"

namespace tw {
namespace {

Tensor scaled_angle(std::string_view name, const Tensor& input, double factor, Into into) {
  return pointwise(name, Typing::ToFloating, into, [&](Term x) { return x * factor; }, input);
}

Tensor ignoring_nan(std::string_view name, Op wins, const Tensor& input, const Tensor& other) {
  const auto formula = [&](Term a, Term b) { return where(logical_or(Term::apply(wins, a, b), isnan(b)), a, b); };
  return pointwise(name, Typing::Any, formula, input, other);
}

Tensor is_infinity(const Tensor& input, Op side) {
  return pointwise(
      "isinf", Typing::Predicate, [&](Term x) { return logical_and(isinf(x), Term::apply(side, x, 0)); }, input);
}

}  // namespace

Tensor copysign(const Tensor& input, const Operand& other, Into into) {
  const auto formula = [](Term x, Term model) { return where(signbit(model), -abs(x), abs(x)); };
  return pointwise("copysign", Typing::ToFloating, into, formula, input, other);
}

Tensor deg2rad(const Tensor& input, Into into) { return scaled_angle("deg2rad", input, std::numbers::pi / 180, into); }
Tensor rad2deg(const Tensor& input, Into into) { return scaled_angle("rad2deg", input, 180 / std::numbers::pi, into); }

Tensor float_power(const Operand& input, const Operand& exponent, Into into) {
  check(into == Into::New || input.dtype() == DType::Float64, kInvalidDType,
        "a float64 result cannot be written in place to a tensor of ", input.dtype());
  const auto wide = [](const Operand& x) { return x.is_number() ? x : Operand(to(x, DType::Float64)); };
  return power(to(input, DType::Float64), wide(exponent), into);
}

Tensor fmax(const Tensor& input, const Tensor& other) { return ignoring_nan("fmax", Op::ge, input, other); }
Tensor fmin(const Tensor& input, const Tensor& other) { return ignoring_nan("fmin", Op::le, input, other); }

Tensor heaviside(const Tensor& input, const Tensor& values, Into into) {
  check_alike({input, values});
  return pointwise(
      "heaviside", Typing::Any, into, [](Term x, Term at_zero) { return where(x, gt(x, 0), at_zero); }, input, values);
}

Tensor isneginf(const Tensor& input) { return is_infinity(input, Op::lt); }
Tensor isposinf(const Tensor& input) { return is_infinity(input, Op::gt); }

Tensor ldexp(const Tensor& input, const Tensor& other, Into into) {
  return pointwise(
      "ldexp", Typing::ToFloating, into, [](Term x, Term exponent) { return x * exp2(exponent); }, input, other);
}

Tensor logaddexp2(const Tensor& input, const Tensor& other) {
  const auto formula = [](Term a, Term b) {
    return add_logarithms(a, b, [](Term gap) { return log1p(exp2(gap)) * std::numbers::log2e; });
  };
  return pointwise("logaddexp2", Typing::ToFloating, formula, input, other);
}

Tensor positive(const Tensor& input) {
  check(input.dtype() != DType::Bool, kInvalidDType, "bool tensors are not supported; convert with to()");
  return input;
}

Tensor sinc(const Tensor& input, Into into) {
  // Near zero the quotient's derivatives cancel, and at zero they are NaN. There the Taylor series is exact in float64.
  const auto formula = [](Term x) {
    const Term angle = x * std::numbers::pi;
    const Term is_small = lt(abs(angle), 0.125);
    const Term small = where(is_small, angle, 0);
    const Term large = where(is_small, 1, angle);
    const Term t = small * small;
    const Term series = 1 + t * (-1.0 / 6 + t * (1.0 / 120 + t * (-1.0 / 5040 + t * (1.0 / 362880))));
    return where(is_small, series, sin(large) / large);
  };
  return pointwise("sinc", Typing::ToFloating, into, formula, input);
}

}  // namespace tw
