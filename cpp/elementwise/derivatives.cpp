#include "elementwise/derivatives.h"

#include <cmath>
#include <numbers>
#include <optional>

#include "elementwise/term.h"

namespace tw {
namespace {

using Kind = Expression::Step::Kind;
using Gradients = std::array<std::optional<Term>, 3>;

// `where` gives the branch that it does not take a gradient of zero, and zero times infinity is NaN. So a formula that
// masks a singularity also keeps the masked branch finite, or its own derivative would be NaN there.

Gradients pow_gradients(Term g, Term y, Term base, Term exponent) {
  const Term is_flat = eq(base, 0) * ge(exponent, 0);
  return {where(exponent, g * exponent * pow(base, exponent - ne(exponent, 0)), 0),
          g * y * log(where(is_flat, 1, base))};
}

/// Zero at the origin, as in PyTorch.
Gradients atan2_gradients(Term g, Term y, Term x) {
  const Term squared_radius = x * x + y * y;
  const Term divisor = where(squared_radius, squared_radius, 1);
  return {g * x / divisor, -g * y / divisor};
}

/// I₁(x) / x, which is a half at 0, for the plain functions and for the scaled ones.
Term bessel_ratio(Term i1, Term x) { return where(x, i1 / where(x, x, 1), 0.5); }

Gradients igamma_gradients(Term g, Term a, Term x) {
  const Term weighted = g * exp((a - 1) * log(where(logical_and(eq(a, 1), eq(x, 0)), 1, x)) - x - lgamma(a));
  return {where(x, -weighted * gamma_quantile_slope(a, x), 0), weighted};
}

/// The derivative for `a` has no closed form, and NaN is safer than a zero that looks right.
Gradients quantile_slope_gradients(Term g, Term y, Term a, Term x) {
  return {g * NAN, g * (digamma(a) - log(x) + y * (1 - (a - 1) / x))};
}

/// The gradients for the operands of y = op(a, b, c), given the gradient g for y. Other ops have a zero gradient.
Gradients gradients(Op op, Term g, Term y, Term a, Term b, Term c) {
  // clang-format off
  switch (op) {
    case Op::abs:        return {g * sign(a)};
    case Op::neg:        return {-g};
    case Op::relu:       return {where(le(y, 0), 0, g)};
    case Op::reciprocal: return {-g * y * y};
    case Op::sqrt:       return {g / (2 * y)};
    case Op::rsqrt:      return {-0.5 * g * y * y * y};
    case Op::exp:        return {g * y};
    case Op::log:        return {g / a};
    case Op::sin:        return {g * cos(a)};
    case Op::cos:        return {-g * sin(a)};
    case Op::tanh:       return {g * (1 - y * y)};
    case Op::sigmoid:    return {g * (1 - y) * y};
    case Op::exp2:       return {g * y * std::numbers::ln2};
    case Op::expm1:      return {g * (y + 1)};
    case Op::log1p:      return {g / (a + 1)};
    case Op::log2:       return {g / (a * std::numbers::ln2)};
    case Op::log10:      return {g / (a * std::numbers::ln10)};
    case Op::log_odds:   return {g / where(logical_or(lt(a, 0), gt(a, 1)), NAN, a * (1 - a))};
    case Op::tan:        return {g * (1 + y * y)};
    case Op::asin:       return {g * rsqrt(1 - a * a)};
    case Op::acos:       return {-g * rsqrt(1 - a * a)};
    case Op::atan:       return {g / (1 + a * a)};
    case Op::sinh:       return {g * cosh(a)};
    case Op::cosh:       return {g * sinh(a)};
    case Op::asinh:      return {g * rsqrt(a * a + 1)};
    case Op::acosh:      return {g * rsqrt(a * a - 1)};
    case Op::atanh:      return {g / (1 - a * a)};
    case Op::erf:        return {g * exp(-a * a) * (2 * std::numbers::inv_sqrtpi)};
    case Op::erfc:       return {g * exp(-a * a) * (-2 * std::numbers::inv_sqrtpi)};
    case Op::ndtr:       return {g * exp(a * -0.5 * a) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2)};
    case Op::fmod:       return {g, -g * quotient(a, b)};
    case Op::atan2:      return atan2_gradients(g, a, b);
    case Op::hypot:      return {g * a / y, g * b / y};
    case Op::add:        return {g, g};
    case Op::sub:        return {g, -g};
    case Op::mul:        return {g * b, g * a};
    case Op::div:        return {g / b, -g * (a / b / b)};
    case Op::pow:        return pow_gradients(g, y, a, b);
    case Op::maximum:    return {where(lt(a, b), 0, where(eq(a, b), g / 2, g)), where(gt(a, b), 0, where(eq(a, b), g / 2, g))};
    case Op::minimum:    return {where(gt(a, b), 0, where(eq(a, b), g / 2, g)), where(lt(a, b), 0, where(eq(a, b), g / 2, g))};
    case Op::where:      return {std::nullopt, where(a, g, 0), where(a, 0, g)};
    case Op::clip:       return {where(logical_and(ge(a, b), le(a, c)), g, 0)};  // The bounds are constants.
    case Op::bounded:    return {where(logical_and(gt(a, b), lt(a, c)), g, 0)};
    case Op::lgamma:     return {g * digamma(a)};
    case Op::digamma:    return {g * digamma_derivative(1, a)};
    case Op::erfcx:      return {g * 2 * (a * y - std::numbers::inv_sqrtpi)};
    case Op::erfinv:     return {g * exp(y * y) * (0.5 / std::numbers::inv_sqrtpi)};
    case Op::ndtri:      return {g * exp(y * 0.5 * y) * (std::numbers::sqrt2 / std::numbers::inv_sqrtpi)};
    case Op::i0:         return {g * i1(a)};
    case Op::i0e:        return {g * (i1e(a) - sign(a) * y)};
    case Op::i1:         return {g * (i0(a) - bessel_ratio(y, a))};
    case Op::i1e:        return {g * (i0e(a) - sign(a) * y - bessel_ratio(y, a))};
    case Op::igamma:     return igamma_gradients(g, a, b);
    case Op::igammac:    return igamma_gradients(-g, a, b);
    case Op::digamma_derivative:   return {std::nullopt, g * digamma_derivative(a + 1, b)};
    case Op::gamma_quantile_slope: return quantile_slope_gradients(g, y, a, b);
    default:             return {};
  }
  // clang-format on
}

}  // namespace

Pruned differentiate(const Expression& function, int input_count, int input) {
  Expression full;
  std::vector<Term> inputs;
  inputs.reserve(kFirstOperandInput + input_count);
  for (int i = 0; i < kFirstOperandInput + input_count; ++i) inputs.push_back(Term::input(full, i));
  std::vector<Term> values = Term::replay(function, std::span(inputs).subspan(kFirstOperandInput));
  values.back() = inputs[kResultInput];

  // Marks the steps that depend on `input`. A function's first steps are its inputs, in order.
  std::vector<bool> varies(function.size());
  for (int s = 0; s < function.size(); ++s) {
    const auto& [kind, op, operands] = function.steps[s];
    varies[s] = s == input;
    for (int i = 0; kind == Kind::Apply && i < info(op).arity; ++i) varies[s] = varies[s] || varies[operands[i]];
  }

  std::vector<std::optional<Term>> sums(function.size());
  sums.back() = inputs[kGradientInput];
  for (int s = function.size() - 1; s >= input_count; --s) {
    const auto& [kind, op, operands] = function.steps[s];
    const std::optional<Term> gradient = sums[s];
    if (!gradient || !varies[s]) continue;
    const Gradients parts =
        gradients(op, *gradient, values[s], values[operands[0]], values[operands[1]], values[operands[2]]);
    for (int i = 0; i < info(op).arity; ++i) {
      const std::optional<Term>& part = parts[i];
      std::optional<Term>& sum = sums[operands[i]];
      if (part && varies[operands[i]]) sum = sum ? *sum + *part : *part;
    }
  }

  const std::optional<Term> result = input < function.size() ? sums[input] : std::nullopt;
  // A zero derivative still uses the incoming gradient, so that it has that gradient's shape.
  (result ? *result : where(false, inputs[kGradientInput], 0)).finish();
  return prune(full);
}

}  // namespace tw
