#include "ops/arithmetic.h"

namespace tw {
namespace {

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
  check(condition.dtype() == DType::Bool, kInvalidDType, "condition must be bool, but is ", condition.dtype());
  return where(condition, input, other);
}

}  // namespace tw
