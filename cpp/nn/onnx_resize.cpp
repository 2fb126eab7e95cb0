#include "nn/onnx_resize.h"

#include <cmath>

#include "nn/interpolation.h"
#include "ops/resampling.h"
#include "ops/views.h"

namespace tw {
namespace {

enum class OnnxFilter : uint8_t { Linear, Cubic, HalfDown, HalfUp, Floor, Ceil };

double nearest(double centre, OnnxFilter filter) {
  // Scales such as 1/3 leave a centre that should be on a boundary just to one side of it.
  constexpr double kSlack = 1e-6;
  switch (filter) {
    case OnnxFilter::HalfDown: return std::ceil(centre - 0.5 - kSlack);
    case OnnxFilter::HalfUp: return std::floor(centre + 0.5 + kSlack);
    case OnnxFilter::Floor: return std::floor(centre + kSlack);
    default: return std::ceil(centre - kSlack);
  }
}

double onnx_weight_at(double distance, OnnxFilter filter, double sharpness) {
  if (filter == OnnxFilter::Linear) return std::max(0.0, 1 - distance);
  return distance < 1 ? cubic_near(distance, sharpness) : distance < 2 ? cubic_far(distance, sharpness) : 0;
}

}  // namespace

Tensor resize_dimension(const Tensor& input, int64_t dim, int64_t count, double origin, double step,
                        std::string_view filter_name, double sharpness, double widening, bool exclude_outside) {
  const auto filter = static_cast<OnnxFilter>(
      choose("the mode", filter_name, {"linear", "cubic", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
  const int d = existing_dim(input, dim);
  const int64_t size = input.size(d);
  const auto last = static_cast<double>(size - 1);
  checked_numel(input.shape().with(d, count));
  check(size > 0 && count > 0, kShapeMismatch, "cannot resize dimension ", d, " from ", size, " to ", count);
  check(std::isfinite(origin) && std::isfinite(step) && widening >= 1 && widening <= 2 * (last + 1), kInvalidArgument,
        "the scale or the region of dimension ", d, " is out of range");

  const double reach = (filter == OnnxFilter::Linear ? 1 : 2) * widening;
  const auto centre_of = [&](int64_t position) {
    return std::clamp(origin + static_cast<double>(position) * step, -reach, last + reach);
  };
  if (filter > OnnxFilter::Cubic) {
    return pick(input, d, count, [&](int64_t position) {
      return static_cast<int64_t>(std::clamp(nearest(centre_of(position), filter), 0.0, last));
    });
  }

  TapsBuilder builder(count);
  for (int64_t position = 0; position < count; ++position) {
    const double centre = centre_of(position);
    const auto start = static_cast<int64_t>(std::floor(centre - reach)) + 1;
    const auto stop = static_cast<int64_t>(std::ceil(centre + reach));
    const auto weight = [&](int64_t tap) {
      if (exclude_outside && (tap < 0 || tap >= size)) return 0.0;
      return onnx_weight_at(std::abs(static_cast<double>(tap) - centre) / widening, filter, sharpness);
    };
    double total = 0;
    for (int64_t tap = start; tap < stop; ++tap) total += weight(tap);
    for (int64_t tap = start; tap < stop; ++tap) {
      if (weight(tap) != 0) builder.add(position, std::clamp<int64_t>(tap, 0, size - 1), weight(tap) / total);
    }
  }
  return weighted_sums(input, d, builder.build());
}

}  // namespace tw
