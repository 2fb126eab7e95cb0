#include "complex/comparison.h"

#include "complex/arithmetic.h"
#include "ops/comparison.h"
#include "ops/pointwise.h"
#include "ops/reductions.h"
#include "ops/transfer.h"

namespace tw::any_field {
namespace {

Tensor test_parts(const FieldTensor& input, Op test, Op join) {
  if (!input.is_complex) return run_op(test, {&input.data, 1});
  const auto formula = [&](Term x, Term y) { return Term::apply(join, Term::apply(test, x), Term::apply(test, y)); };
  return pointwise(info(test).name, Typing::Predicate, formula, real(input), imag(input));
}

}  // namespace

Tensor isnan(const FieldTensor& input) { return test_parts(input, Op::isnan, Op::logical_or); }
Tensor isinf(const FieldTensor& input) { return test_parts(input, Op::isinf, Op::logical_or); }
Tensor isfinite(const FieldTensor& input) { return test_parts(input, Op::isfinite, Op::logical_and); }

Tensor isclose(const FieldTensor& input, const FieldTensor& other, double rtol, double atol, bool equal_nan) {
  check_alike({input, other});
  if (!input.is_complex) return isclose(input.data, other.data, rtol, atol, equal_nan);
  check(rtol >= 0 && atol >= 0, kInvalidArgument, "rtol and atol must not be negative");
  const auto formula = [&](Term x, Term y, Term u, Term v) {
    const Term error = hypot(x - u, y - v);
    const Term is_within = logical_and(isfinite(error), le(error, atol + hypot(u * rtol, v * rtol)));
    const Term near = logical_or(logical_and(eq(x, u), eq(y, v)), is_within);
    if (!equal_nan) return near;
    return logical_or(near, logical_and(logical_or(isnan(x), isnan(y)), logical_or(isnan(u), isnan(v))));
  };
  return pointwise("isclose", Typing::Predicate, formula, real(input), imag(input), real(other), imag(other));
}

bool allclose(const FieldTensor& input, const FieldTensor& other, double rtol, double atol, bool equal_nan) {
  return read_integer(all(isclose(input, other, rtol, atol, equal_nan))) != 0;
}

bool equal(const FieldTensor& input, const FieldTensor& other) {
  return input.shape() == other.shape() && read_integer(all(eq(input, other))) != 0;
}

}  // namespace tw::any_field
