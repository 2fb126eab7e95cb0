#include "ops/comparison.h"

#include "ops/copying.h"
#include "ops/pointwise.h"
#include "ops/reductions.h"
#include "ops/transfer.h"

namespace tw {

Tensor isclose(const Tensor& input, const Tensor& other, double rtol, double atol, bool equal_nan) {
  check_alike({input, other});
  check(rtol >= 0 && atol >= 0, kInvalidArgument, "rtol and atol must not be negative");
  const auto formula = [&](Term a, Term b) {
    const Term error = abs(a - b);
    const Term near = logical_or(eq(a, b), logical_and(isfinite(error), le(error, atol + abs(b * rtol))));
    return equal_nan ? logical_or(near, logical_and(isnan(a), isnan(b))) : near;
  };
  return pointwise("isclose", Typing::Predicate, formula,
                   is_floating(input.dtype()) ? input : to(input, DType::Float32), other);
}

bool allclose(const Tensor& input, const Tensor& other, double rtol, double atol, bool equal_nan) {
  return read_integer(all(isclose(input, other, rtol, atol, equal_nan))) != 0;
}

bool equal(const Tensor& input, const Tensor& other) {
  return input.shape() == other.shape() && read_integer(all(eq(input, other))) != 0;
}

}  // namespace tw
