#include "nn/initializers.h"

#include <cmath>
#include <numbers>

#include "ops/copying.h"
#include "ops/products.h"
#include "ops/random.h"
#include "ops/statistics.h"
#include "ops/views.h"

namespace tw {
namespace {

/// The x ≥ 0 with erfc(x) = `tail`: Winitzki's estimate, good to 0.2%, and then two steps of Newton's method.
Tensor inverse_erfc(const Tensor& tail) {
  const auto estimate = [](Term q) {
    constexpr double kFit = 0.147;
    const Term logarithm = log(q * (2 - q));
    const Term middle = 2 / (std::numbers::pi * kFit) + logarithm / 2;
    return sqrt(relu(sqrt(middle * middle - logarithm / kFit) - middle));
  };
  const auto refine = [](Term x, Term q) { return x + (erfc(x) - q) * exp(x * x) / (2 * std::numbers::inv_sqrtpi); };
  Tensor root = pointwise("trunc_normal_", Typing::Any, estimate, tail);
  for (int step = 0; step < 2; ++step) root = pointwise("trunc_normal_", Typing::Any, refine, root, tail);
  return root;
}

}  // namespace

Tensor trunc_normal_(const Tensor& self, double mean, double std, double low, double high) {
  check_floating(self);
  check(std > 0 && low <= high, kInvalidArgument, "expected std > 0 and a <= b, but got ", std, ", ", low, " and ",
        high);
  const double unit = std * std::numbers::sqrt2;
  const Tensor draws = rand(self.shape(), compute_type(self.dtype()), self.device());
  // Each side of the mean is measured from its own far end, where floats are dense enough for a distant interval.
  const auto mass_beyond = [&](Term u, double from, double to) {
    return std::erfc(from) + u * (std::erfc(to) - std::erfc(from));
  };
  const double start = (low - mean) / unit;
  const double end = (high - mean) / unit;
  // A draw of exactly 0 would land on the bound, however far away that is.
  const auto inside = [](Term u) { return maximum(u, 0x1p-25); };
  const Tensor below =
      pointwise("trunc_normal_", Typing::Any, [&](Term u) { return mass_beyond(inside(u), -start, -end); }, draws);
  const Tensor above =
      pointwise("trunc_normal_", Typing::Any, [&](Term u) { return mass_beyond(1 - u, end, start); }, draws);
  constexpr double kThinnestTail = 1e-36;
  const auto place = [&](Term x, Term left, Term right) {
    return clip(mean + where(lt(left, right), -x, x) * unit, low, high);
  };
  const Tensor distance = inverse_erfc(maximum(minimum(below, above), kThinnestTail));
  return copy_(self, pointwise("trunc_normal_", Typing::Any, place, distance, below, above));
}

Tensor orthogonal_(const Tensor& self, double gain) {
  check_floating(self);
  check(self.rank() >= 2, kShapeMismatch, "expected at least 2 dimensions, but got shape ", self.shape());
  if (self.numel() == 0) return self;
  const int64_t rows = self.size(0);
  const int64_t columns = self.numel() / rows;
  const Tensor basis =
      randn({std::min(rows, columns), std::max(rows, columns)}, compute_type(self.dtype()), self.device());
  for (int64_t i = 0; i < basis.size(0); ++i) {
    const Tensor earlier = slice(basis, 0, 0, i);
    Tensor row = slice(basis, 0, i, 1);
    // Gram-Schmidt needs its second pass to stay orthogonal in floating point.
    for (int pass = 0; i > 0 && pass < 2; ++pass)
      row = gemm(gemm(row, earlier, {}, 1, 1, false, true), earlier, row, -1);
    copy_(slice(basis, 0, i, 1), row / vector_norm(row, 2, {}, false));
  }
  return copy_(self, reshape(rows < columns ? basis : t(basis), self.shape()) * gain);
}

}  // namespace tw
