#include "nn/interpolation.h"

#include <cmath>

#include "ops/copying.h"
#include "ops/pointwise.h"
#include "ops/resampling.h"

namespace tw {
namespace {

enum class Filter : uint8_t { Nearest, NearestExact, Area, Linear, Cubic };

/// The resizing of one dimension.
struct Resize {
  int64_t from;
  int64_t to;
  double scale;  ///< Input positions for each output position.
  bool align_corners;

  double centre(int64_t position) const {
    const auto i = static_cast<double>(position);
    return align_corners ? i * scale : (i + 0.5) * scale - 0.5;
  }
};

double weight_at(double distance, Filter filter, double sharpness) {
  const double x = std::abs(distance);
  if (filter == Filter::Linear) return std::max(0.0, 1 - x);
  return x < 1 ? cubic_near(x, sharpness) : x < 2 ? cubic_far(x, sharpness) : 0;
}

/// Taps beyond an edge repeat the edge.
Taps interpolating_taps(const Resize& resize, Filter filter) {
  const int reach = filter == Filter::Linear ? 1 : 2;
  TapsBuilder builder(resize.to);
  for (int64_t position = 0; position < resize.to; ++position) {
    const double centre = resize.centre(position);
    const auto left = static_cast<int64_t>(std::floor(centre));
    for (int64_t tap = left - reach + 1; tap <= left + reach; ++tap) {
      const double weight = weight_at(centre - static_cast<double>(tap), filter, kCubicSharpness);
      if (weight != 0) builder.add(position, std::clamp<int64_t>(tap, 0, resize.from - 1), weight);
    }
  }
  return builder.build();
}

/// When shrinking, the filter widens to cover every input. Taps beyond an edge are dropped.
Taps antialiasing_taps(const Resize& resize, Filter filter) {
  const double widening = std::max(resize.scale, 1.0);
  const double reach = (filter == Filter::Linear ? 1 : 2) * widening;
  TapsBuilder builder(resize.to);
  for (int64_t position = 0; position < resize.to; ++position) {
    const double centre = (static_cast<double>(position) + 0.5) * resize.scale;
    const int64_t start = std::max<int64_t>(0, std::llround(centre - reach));
    const int64_t stop = std::min<int64_t>(resize.from, std::llround(centre + reach));
    const auto weight = [&](int64_t tap) {
      return weight_at((static_cast<double>(tap) + 0.5 - centre) / widening, filter, -0.5);
    };
    double total = 0;
    for (int64_t tap = start; tap < stop; ++tap) total += weight(tap);
    for (int64_t tap = start; tap < stop; ++tap) builder.add(position, tap, weight(tap) / total);
  }
  return builder.build();
}

/// Whether PyTorch ignores `scaleFactor` along this dimension, and takes the scale from the sizes. Its linear and
/// antialiasing kernels do for a size that stays the same. The nearest-neighbour kernel that it uses for small images
/// does for one that stays the same or doubles.
bool ignores_scale_factor(int64_t from, int64_t to, Filter filter, bool antialias, bool is_small_image) {
  if (filter == Filter::Nearest) return is_small_image && (to == from || to == 2 * from);
  return to == from && (filter == Filter::Linear || antialias);
}

Taps taps_for(const Resize& resize, Filter filter, bool antialias) {
  if (filter == Filter::Area) return even_windows(resize.from, resize.to);
  if (filter >= Filter::Linear) return (antialias ? antialiasing_taps : interpolating_taps)(resize, filter);
  return single_taps(resize.to, [&](int64_t position) {
    // In float32, so that positions on a boundary fall on the same side as in PyTorch.
    const float at =
        (static_cast<float>(position) + (filter == Filter::NearestExact ? 0.5F : 0)) * static_cast<float>(resize.scale);
    return std::min(static_cast<int64_t>(at), resize.from - 1);
  });
}

}  // namespace

Tensor interpolate(const Tensor& input, const std::optional<Dims>& size,
                   const std::optional<std::vector<double>>& scale_factor, std::string_view mode,
                   std::optional<bool> align_corners, std::optional<bool> recompute_scale_factor, bool antialias,
                   const std::optional<Dims>& dims) {
  constexpr std::array kFilters{Filter::Nearest, Filter::NearestExact, Filter::Area, Filter::Linear,
                                Filter::Linear,  Filter::Linear,       Filter::Cubic};
  const Filter filter = kFilters[choose(
      "mode", mode, {"nearest", "nearest-exact", "area", "linear", "bilinear", "trilinear", "bicubic"})];
  const Dims resized = dims ? wrap_dims(*dims, input.rank()) : Dims::iota(input.rank()).from(2);
  check(input.rank() > 0 && !resized.empty(), kShapeMismatch, "input must be [batch, channels, ...], but has shape ",
        input.shape());
  check(size.has_value() != scale_factor.has_value(), kInvalidArgument, "give either size or scaleFactor");
  check(filter >= Filter::Linear || (!align_corners && !antialias), kInvalidArgument, "mode '", mode,
        "' takes neither alignCorners nor antialias");
  check(size || scale_factor->size() == 1 || std::ssize(*scale_factor) == resized.size(), kInvalidArgument,
        "scaleFactor must be one number or ", resized.size());

  const bool blends = filter >= Filter::Area;
  if (blends && input.dtype() != DType::UInt8) check_floating(input);
  Tensor out = blends && input.dtype() != DType::Float64 ? to(input, DType::Float32) : input;
  const auto factor = [&](int i) { return (*scale_factor)[scale_factor->size() == 1 ? 0 : i]; };
  Dims counts;
  for (int i = 0; i < resized.size(); ++i) {
    const auto dim = static_cast<int>(resized[i]);
    const auto from = static_cast<double>(input.size(dim));
    counts.push_back(size ? per_dimension(*size, resized.size(), "size", 1)[i] : convert<int64_t>(from * factor(i)));
    check(from > 0 && counts[i] > 0, kShapeMismatch, "cannot resize dimension ", dim, " from ", from, " to ",
          counts[i]);
    checked_numel(input.shape().with(dim, counts[i]));
  }
  const bool is_small_image = counts.size() == 2 && counts[0] <= 128 - counts[1];
  std::vector<Taps> taps;
  for (int i = 0; i < resized.size(); ++i) {
    const int64_t from = input.shape()[resized[i]];
    const int64_t to = counts[i];
    const bool by_sizes =
        size || recompute_scale_factor == true || ignores_scale_factor(from, to, filter, antialias, is_small_image);
    double scale = by_sizes ? static_cast<double>(from) / static_cast<double>(to) : 1 / factor(i);
    if (align_corners == true) scale = to > 1 ? static_cast<double>(from - 1) / static_cast<double>(to - 1) : 0;
    taps.push_back(taps_for({from, to, scale, align_corners == true}, filter, antialias));
  }
  out = resample_each(blends ? Resample::Mode::WeightedSum : Resample::Mode::Max, out, resized, taps);
  if (blends && input.dtype() == DType::UInt8) {
    out = pointwise("interpolate", Typing::Any, [](Term x) { return minimum(maximum(floor(x + 0.5), 0), 255); }, out);
  }
  return to(out, input.dtype());
}

}  // namespace tw
