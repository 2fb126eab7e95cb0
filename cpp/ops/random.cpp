#include "ops/random.h"

#include <numbers>

#include "ops/copying.h"
#include "ops/pointwise.h"

namespace tw {
namespace {

struct Stream {
  uint64_t seed = 0;
  uint64_t draws = 0;
} stream;

/// 24 random bits for each element, as a float32 in [0, 1).
View draw_uniform(const Dims& shape, Device device) {
  View out = View::empty(shape, DType::Float32, device);
  dispatch(Random{stream.seed, stream.draws++, out});
  return out;
}

}  // namespace

void manual_seed(int64_t seed) { stream = {static_cast<uint64_t>(seed)}; }

Tensor rand(const Dims& shape, DType dtype, Device device) {
  if (dtype == DType::Float32) return Tensor(draw_uniform(shape, device));
  Tensor out = empty(shape, dtype, device);
  check_floating(out);
  const View high = draw_uniform(shape, device);
  if (dtype == DType::Float64) {
    map(out.view(), dtype, [](Term a, Term b) { return a + b * 0x1p-24; }, high, draw_uniform(shape, device));
  } else {
    static constexpr double kLargestHalfBelowOne = 1 - 0x1p-11;
    map(out.view(), dtype, [](Term a) { return minimum(a, kLargestHalfBelowOne); }, high);
  }
  return out;
}

Tensor randn(const Dims& shape, DType dtype, Device device) {
  Tensor out = empty(shape, dtype, device);
  check_floating(out);
  const View radius = rand(shape, compute_type(dtype), device).view();
  const View angle = rand(shape, compute_type(dtype), device).view();
  const auto box_muller = [](Term u, Term v) { return sqrt(-2 * log(1 - u)) * cos(2 * std::numbers::pi * v); };
  map(out.view(), dtype, box_muller, radius, angle);
  return out;
}

Tensor uniform_(const Tensor& self, double from, double to) {
  check(from <= to, kInvalidArgument, "expected from <= to, but got ", from, " and ", to);
  const auto stretch = [&](Term u) { return from + u * (to - from); };
  return copy_(self, pointwise("uniform_", Typing::Any, stretch, rand(self.shape(), self.dtype(), self.device())));
}

Tensor normal_(const Tensor& self, double mean, double std) {
  check(std >= 0, kInvalidArgument, "std must not be negative, but is ", std);
  const auto stretch = [&](Term z) { return mean + z * std; };
  return copy_(self, pointwise("normal_", Typing::Any, stretch, randn(self.shape(), self.dtype(), self.device())));
}

}  // namespace tw
