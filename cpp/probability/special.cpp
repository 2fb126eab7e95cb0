#include "probability/special.h"

#include <cmath>
#include <numbers>

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace tw {

Tensor polygamma(const Tensor& input, int64_t order, Into into) {
  // The order is an operand, so float32 must hold it, and those of its derivatives.
  constexpr int64_t kMaxOrder = 1 << 20;
  check(order >= 0 && order <= kMaxOrder, kInvalidArgument, "n must be from 0 to ", kMaxOrder, ", but is ", order);
  const auto formula = [&](Term x) { return order == 0 ? digamma(x) : digamma_derivative(order, x); };
  return pointwise("polygamma", Typing::ToFloating, into, formula, input);
}

Tensor mvlgamma(const Tensor& input, int64_t dimension) {
  check(dimension >= 1, kInvalidArgument, "p must be at least 1, but is ", dimension);
  const DType dtype = is_floating(input.dtype()) ? input.dtype() : default_float;
  const double share = static_cast<double>(dimension - 1) / 4 * std::log(std::numbers::pi);
  const auto term = [&](Term x, Term index) { return lgamma(x - 0.5 * index) + share; };
  const Tensor column = unsqueeze(to(input, compute_type(dtype)), -1);
  return to(sum(pointwise("mvlgamma", Typing::Any, term, column, iota(dimension, input.device())), Dims{-1}), dtype);
}

Tensor entr(const Tensor& input) {
  const auto formula = [](Term x) { return where(lt(x, 0), -INFINITY, 0 - times_log(x, x)); };
  // The formula's own derivative would be zero where it selects a constant.
  return History("entr")
      .input(input, [x = Saved(input)](const Tensor& g) { return g * (-1 - log(*x)); })
      .output(pointwise("entr", Typing::ToFloating, formula, detach(input)));
}

Tensor log_ndtr(const Tensor& input) {
  const auto formula = [](Term x) {
    const Term is_tail = lt(x, -1);
    const Term tail = where(is_tail, x, -1);
    const Term from_scaled = log(0.5 * erfcx(tail * (-1 / std::numbers::sqrt2))) - 0.5 * tail * tail;
    return where(is_tail, from_scaled, log1p(-ndtr(-where(is_tail, 0, x))));
  };
  return pointwise("log_ndtr", Typing::ToFloating, formula, input);
}

Term times_log1p(Term x, Term y) {
  return x * log1p(where(logical_and(eq(x, 0), logical_or(le(y, -1), isinf(y))), 0, y));
}

Tensor xlog1py(const Operand& input, const Operand& other) {
  return pointwise("xlog1py", Typing::ToFloating, times_log1p, input, other);
}

}  // namespace tw
