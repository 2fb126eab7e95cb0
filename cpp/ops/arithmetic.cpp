#include "ops/arithmetic.h"

#include <cfloat>
#include <cmath>

#include "ops/copying.h"
#include "ops/indexing.h"

namespace tw {
namespace {

/// Whether the truncated remainder `rest` has the other sign than the divisor, so that flooring goes one further.
Term overshoots(Term rest, Term divisor) { return lt(sign(rest) * sign(divisor), 0); }

/// Integer kernels give zero where PyTorch raises an error.
void check_divisor(const Operand& input, const Operand& other) {
  if (!is_floating(result_type(std::array<Tensor, 2>{input, other})))
    require_none(eq(other, 0), kInvalidArgument, "integer division by zero");
}

Term scaled(Term term, Scalar factor) { return factor == 1 ? term : term * factor; }

Tensor scaled_op(Op op, const Operand& input, const Operand& other, Scalar alpha, Scalar beta, Into into) {
  const std::array<Tensor, 2> operands{input, other};
  if (alpha == 1 && beta == 1) return run_op(op, operands, into);
  for (const Scalar factor : {alpha, beta}) check_factor(factor, result_type(operands));
  const auto formula = [&](Term a, Term b) { return Term::apply(op, scaled(a, beta), scaled(b, alpha)); };
  return pointwise(info(op).name, info(op).typing, into, formula, input, other);
}

}  // namespace

void check_factor(Scalar factor, DType dtype) {
  check(is_floating(dtype) || !factor.is_floating(), kInvalidArgument, "a ", dtype,
        " result needs an integer factor, not ", factor);
}

Tensor scaled_add(const Operand& input, const Operand& other, Scalar alpha, Scalar beta, Into into) {
  return scaled_op(Op::add, input, other, alpha, beta, into);
}

Tensor scaled_sub(const Operand& input, const Operand& other, Scalar alpha, Scalar beta, Into into) {
  return scaled_op(Op::sub, input, other, alpha, beta, into);
}

Tensor scaled_mul(const Operand& input, const Operand& other, Scalar alpha, Into into) {
  return scaled_op(Op::mul, input, other, 1, alpha, into);
}

Tensor power(const Operand& input, const Operand& exponent, Into into) {
  const std::array<Tensor, 2> operands{input, exponent};
  const std::optional<Scalar> number = exponent.as_number();
  if (!number) return run_op(Op::pow, operands, into);
  check(is_floating(result_type(operands)) || number->as<double>() >= 0, kInvalidArgument,
        "integers cannot be raised to a negative integer power; convert with to('float32')");
  // The common exponents have far cheaper forms.
  const auto formula = [&](Term x, Term any) {
    if (*number == 2) return x * x;
    if (*number == 3) return x * x * x;
    if (*number == 0.5) return sqrt(x);
    if (*number == -0.5) return rsqrt(x);
    if (*number == -1) return reciprocal(x);
    return pow(x, any);
  };
  return pointwise("pow", Typing::Any, into, formula, input, exponent);
}

Tensor square(const Tensor& input, Into into) { return power(input, 2, into); }

Tensor choose_where(const Tensor& condition, const Operand& input, const Operand& other) {
  check_mask(condition);
  return where(condition, input, other);
}

void check_mask(const Tensor& mask) {
  check(mask.dtype() == DType::Bool, kInvalidDType, "a mask must be bool, but is ", mask.dtype());
}

Tensor divide(const Operand& input, const Operand& other, const std::optional<std::string>& mode, Scalar alpha,
              Into into) {
  if (!mode) return scaled_op(Op::div, input, other, 1, alpha, into);
  const bool floors = choose("roundingMode", *mode, {"trunc", "floor"}) == 1;
  const DType dtype = result_type(std::array<Tensor, 2>{input, other});
  check_factor(alpha, dtype);
  check_divisor(input, other);
  const auto formula = [&](Term numerator, Term b) {
    const Term a = scaled(numerator, alpha);
    if (!floors) return quotient(a, b);
    if (!is_floating(dtype)) {
      const Term truncated = quotient(a, b);
      return truncated - overshoots(a - truncated * b, b);
    }
    const Term rest = fmod(a, b);
    // Taking the remainder away first keeps a quotient that rounds up to a whole number from being floored to it.
    const Term floored = round(where(b, a - rest, a) / b) - overshoots(rest, b);
    // A zero has the sign of the true quotient.
    return where(floored, floored, trunc(a * 0 / b));
  };
  return pointwise("div", Typing::Numeric, into, formula, input, other);
}

Tensor floor_divide(const Operand& input, const Operand& other, Into into) {
  return divide(input, other, "floor", 1, into);
}

Tensor truncated_remainder(const Operand& input, const Operand& other, Into into) {
  check_divisor(input, other);
  return run_op(Op::fmod, std::array<Tensor, 2>{input, other}, into);
}

Tensor floored_remainder(const Operand& input, const Operand& other, Into into) {
  check_divisor(input, other);
  const auto formula = [](Term a, Term b) {
    const Term rest = fmod(a, b);
    return where(overshoots(rest, b), rest + b, rest);
  };
  return pointwise("remainder", Typing::Numeric, into, formula, input, other);
}

Tensor frac(const Tensor& input, Into into) {
  check_floating(input);
  return pointwise("frac", Typing::Any, into, [](Term x) { return x - trunc(x); }, input);
}

Tensor round_decimals(const Tensor& input, int64_t decimals, Into into) {
  if (decimals == 0) return run_op(Op::round, {&input, 1}, into);
  check_floating(input);
  const double unit = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  return pointwise(
      "round", Typing::Any, into,
      [&](Term x) { return decimals > 0 ? round(x * unit) / unit : round(x / unit) * unit; }, input);
}

Tensor logit(const Tensor& input, std::optional<double> eps, Into into) {
  const auto formula = [&](Term x) {
    if (!eps) return log_odds(x);
    // Where the bounds cross, PyTorch applies the lower one last.
    return log_odds(*eps <= 0.5 ? clip(x, *eps, 1 - *eps) : where(lt(x, *eps), *eps, clip(x, 1 - *eps, 1 - *eps)));
  };
  return pointwise("logit", Typing::ToFloating, into, formula, input);
}

Tensor nan_to_num(const Tensor& input, std::optional<double> nan, std::optional<double> posinf,
                  std::optional<double> neginf, Into into) {
  const double largest = largest_finite(input.dtype());
  const auto formula = [&](Term x) {
    if (!is_floating(input.dtype())) return x;
    return where(
        isfinite(x), x,
        where(isnan(x), nan.value_or(0), where(gt(x, 0), posinf.value_or(largest), neginf.value_or(-largest))));
  };
  return pointwise("nan_to_num", Typing::Any, into, formula, input);
}

Tensor bitwise_not(const Tensor& input, Into into) {
  return pointwise(
      "bitwise_not", Typing::Bitwise, into,
      [&](Term x) { return bitwise_xor(x, input.dtype() == DType::Bool ? 1 : -1); }, input);
}

Term add_logarithms(Term a, Term b, Term (*excess)(Term gap)) {
  const Term swapped = lt(a, b);
  const Term high = where(swapped, b, a);
  return high + excess(where(logical_and(isinf(a), eq(a, b)), 0, where(swapped, a, b) - high));
}

Tensor logaddexp(const Tensor& input, const Tensor& other) {
  const auto formula = [](Term a, Term b) { return add_logarithms(a, b, [](Term gap) { return log1p(exp(gap)); }); };
  return pointwise("logaddexp", Typing::ToFloating, formula, input, other);
}

Term times_log(Term x, Term y) { return x * log(where(logical_and(eq(x, 0), logical_or(le(y, 0), isinf(y))), 1, y)); }

Tensor xlogy(const Operand& input, const Operand& other, Into into) {
  return pointwise("xlogy", Typing::ToFloating, into, times_log, input, other);
}

Tensor addcmul(const Tensor& input, const Tensor& tensor1, const Tensor& tensor2, Scalar value, Into into) {
  return pointwise(
      "addcmul", Typing::Numeric, into, [&](Term x, Term a, Term b) { return x + scaled(a, value) * b; }, input,
      tensor1, tensor2);
}

Tensor addcdiv(const Tensor& input, const Tensor& tensor1, const Tensor& tensor2, Scalar value, Into into) {
  return pointwise(
      "addcdiv", Typing::ToFloating, into, [&](Term x, Term a, Term b) { return x + scaled(a, value) / b; }, input,
      tensor1, tensor2);
}

Tensor lerp(const Tensor& input, const Tensor& end, const Operand& weight, Into into) {
  check_floating(input);
  // From the nearer end, so that both ends are exact.
  const auto formula = [](Term a, Term b, Term w) {
    return where(lt(abs(w), 0.5), a + w * (b - a), b - (b - a) * (1 - w));
  };
  return pointwise("lerp", Typing::Any, into, formula, input, end, weight);
}

Tensor clamp(const Tensor& input, const std::optional<Operand>& min, const std::optional<Operand>& max, Into into) {
  check(min || max, kInvalidArgument, "give min, max or both");
  const auto is_plain = [](const std::optional<Operand>& bound) {
    return bound && bound->is_number() && !std::isnan(bound->as_number()->as<double>());
  };
  if (is_plain(min) && is_plain(max)) return run_op(Op::clip, std::array<Tensor, 3>{input, *min, *max}, into);
  // A NaN in either operand is the result, and passes no gradient on.
  const auto is_floating_bound = [](const std::optional<Operand>& bound) {
    return bound && is_floating(bound->dtype());
  };
  const bool has_nan = is_floating(input.dtype()) || is_floating_bound(min) || is_floating_bound(max);
  const auto limit = [&](Op exceeds, Op stays, Term x, Term bound) {
    const Term otherwise = has_nan ? where(Term::apply(stays, x, bound), x, NAN) : x;
    return where(Term::apply(exceeds, x, bound), bound, otherwise);
  };
  const auto raise = [&](Term x, Term low) { return limit(Op::lt, Op::ge, x, low); };
  const auto lower = [&](Term x, Term high) { return limit(Op::gt, Op::le, x, high); };
  if (!max) return pointwise("clamp", Typing::Any, into, raise, input, *min);
  if (!min) return pointwise("clamp", Typing::Any, into, lower, input, *max);
  return pointwise(
      "clamp", Typing::Any, into, [&](Term x, Term low, Term high) { return lower(raise(x, low), high); }, input, *min,
      *max);
}

Tensor masked_fill(const Tensor& input, const Tensor& mask, const Operand& value, Into into) {
  check_mask(mask);
  check_rank(value, 0, "value");
  return pointwise(
      "masked_fill", Typing::Any, into, [](Term x, Term m, Term v) { return where(m, v, x); }, input, mask,
      to(value, input.dtype()));
}

Tensor squared_distance(const Tensor& a, const Tensor& b) {
  const auto formula = [](Term x, Term y) {
    const Term distance = x - y;
    return distance * distance;
  };
  return pointwise("squared distance", Typing::ToFloating, formula, a, b);
}

}  // namespace tw
