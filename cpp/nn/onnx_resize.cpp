#include "nn/onnx_resize.h"

#include <cmath>

#include "nn/interpolation.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/resampling.h"
#include "ops/views.h"

namespace tw {
namespace {

enum class ResizeMode : uint8_t { Linear, Cubic, RoundPreferFloor, RoundPreferCeil, Floor, Ceil, Legacy };

enum class CoordinateTransformation : uint8_t {
  HalfPixel,
  HalfPixelSymmetric,
  PytorchHalfPixel,
  AlignCorners,
  Asymmetric,
  TfHalfPixelForNn,
  TfCropAndResize,
};

/// The resizing of one dimension from `size` positions to `count`.
struct ResizeAxis {
  CoordinateTransformation transformation;
  int64_t size;
  int64_t count;
  double scale;
  double roi_start;
  double roi_end;

  bool crops() const {
    return transformation == CoordinateTransformation::TfCropAndResize && (roi_start != 0 || roi_end != 1);
  }

  /// The input coordinate that an output position samples, computed in `T` in the order that ONNX Runtime uses.
  template <typename T>
  double source(int64_t position) const {
    using enum CoordinateTransformation;
    const auto x = static_cast<T>(position);
    const auto factor = static_cast<T>(scale);
    const auto last_in = static_cast<T>(size - 1);
    const auto last_out = static_cast<T>(count - 1);
    const auto start = static_cast<T>(roi_start);
    const auto end = static_cast<T>(roi_end);
    const T half = 0.5;
    const T centre = (x + half) / factor;
    switch (transformation) {
      case HalfPixel: return centre - half;
      case HalfPixelSymmetric: {
        const T offset = (last_in + 1) / 2 * (1 - (last_out + 1) / (factor * (last_in + 1)));
        return static_cast<T>(offset + (static_cast<double>(position) + 0.5) / factor - 0.5);
      }
      case PytorchHalfPixel: return count > 1 ? centre - half : 0;
      case AlignCorners: return count > 1 ? x * last_in / last_out : 0;
      case Asymmetric: return x / factor;
      case TfHalfPixelForNn: return centre;
      default:
        return count > 1 ? start * last_in + x * (end - start) * last_in / last_out : half * (start + end) * last_in;
    }
  }
};

/// A ratio such as 1/3 leaves a coordinate that should be on a boundary just to one side of it, so boundaries have some
/// slack. In float32, only the halfway points do, as in ONNX Runtime.
double round_to_sample(double coordinate, ResizeMode mode, bool exact) {
  constexpr double kSlack = 1e-6;
  switch (mode) {
    case ResizeMode::RoundPreferFloor: return std::ceil(coordinate - 0.5 - kSlack);
    case ResizeMode::RoundPreferCeil: return std::floor(coordinate + 0.5 + kSlack);
    case ResizeMode::Floor: return std::floor(coordinate + (exact ? kSlack : 0));
    default: return std::ceil(coordinate - (exact ? kSlack : 0));
  }
}

Tensor resize_nearest(const Tensor& input, int dim, const ResizeAxis& axis, ResizeMode mode, bool exact_scale) {
  if (mode == ResizeMode::Legacy) mode = axis.scale < 1 ? ResizeMode::Ceil : ResizeMode::Floor;
  // A model's own scales are used in float32, as ONNX Runtime does. There 0.2 is slightly more than 1/5, so dividing
  // by it in float64 would land just short of every fifth pixel.
  const bool exact = !axis.crops() && (exact_scale || axis.transformation == CoordinateTransformation::AlignCorners);
  return pick(input, dim, axis.count, [&](int64_t position) {
    const double coordinate = exact ? axis.source<double>(position) : axis.source<float>(position);
    const double sample = round_to_sample(coordinate, mode, exact);
    return static_cast<int64_t>(std::fmin(std::fmax(sample, 0.0), static_cast<double>(axis.size - 1)));
  });
}

struct ResizeFilter {
  ResizeMode mode;
  double cubic_coefficient;
  bool antialias;
  bool exclude_outside;

  double weight(double distance) const {
    if (mode == ResizeMode::Linear) return std::max(0.0, 1 - distance);
    if (distance < 1) return cubic_near(distance, cubic_coefficient);
    return distance < 2 ? cubic_far(distance, cubic_coefficient) : 0;
  }

  /// Taps beyond an edge repeat it, unless `exclude_outside`.
  Taps taps(const ResizeAxis& axis) const {
    const auto last = static_cast<double>(axis.size - 1);
    const double stretch = antialias ? std::max(1.0, 1 / axis.scale) : 1;
    check(stretch <= 2 * (last + 1), kInvalidArgument, "a scale is too small to antialias");
    const double support = (mode == ResizeMode::Linear ? 1 : 2) * stretch;
    TapsBuilder builder(axis.count);
    for (int64_t position = 0; position < axis.count; ++position) {
      const double centre = std::clamp(axis.source<double>(position), -support, last + support);
      const auto start = static_cast<int64_t>(std::floor(centre - support)) + 1;
      const auto stop = static_cast<int64_t>(std::ceil(centre + support));
      const auto weight_of = [&](int64_t tap) {
        if (exclude_outside && (tap < 0 || tap >= axis.size)) return 0.0;
        return weight(std::abs(static_cast<double>(tap) - centre) / stretch);
      };
      double total = 0;
      for (int64_t tap = start; tap < stop; ++tap) total += weight_of(tap);
      for (int64_t tap = start; tap < stop; ++tap) {
        if (weight_of(tap) == 0) continue;
        builder.add(position, std::clamp<int64_t>(tap, 0, axis.size - 1), weight_of(tap) / total);
      }
    }
    return builder.build();
  }
};

/// Fills the positions that sample outside the input. Coordinates are monotonic, so those are at the two ends.
void extrapolate(const Tensor& out, int dim, const ResizeAxis& axis, double value) {
  const auto is_outside = [&](int64_t position) {
    const double coordinate = axis.source<float>(position);
    return coordinate < 0 || coordinate > static_cast<double>(axis.size - 1);
  };
  int64_t start = 0;
  int64_t stop = axis.count;
  while (start < stop && is_outside(start)) ++start;
  while (start < stop && is_outside(stop - 1)) --stop;
  if (start > 0) fill_(slice(out, dim, 0, start), value);
  if (stop < axis.count) fill_(slice(out, dim, stop, axis.count - stop), value);
}

}  // namespace

Tensor onnx_resize(const Tensor& input, const Dims& sizes, const std::vector<double>& scales, bool exact_scales,
                   const std::vector<double>& roi, std::string_view transformation, std::string_view mode,
                   double cubic_coefficient, bool antialias, bool exclude_outside, double extrapolation_value) {
  const auto transform = static_cast<CoordinateTransformation>(
      choose("coordinate_transformation_mode", transformation,
             {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
              "tf_half_pixel_for_nn", "tf_crop_and_resize"}));
  const ResizeFilter filter{
      static_cast<ResizeMode>(choose(
          "the mode", mode, {"linear", "cubic", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "legacy"})),
      cubic_coefficient, antialias, exclude_outside};
  const int rank = input.rank();
  check(sizes.size() == rank && std::ssize(scales) == rank && std::ssize(roi) == 2 * int64_t{rank}, kShapeMismatch,
        "expected a size, a scale and a region for each of ", rank, " dimensions");
  if (checked_numel(sizes) == 0) return empty(sizes, input.dtype(), input.device());
  check(input.numel() > 0, kShapeMismatch, "cannot resize shape ", input.shape(), " to ", sizes);

  const auto axis_of = [&](int d) {
    return ResizeAxis{transform, input.size(d), sizes[d], scales[d], roi[d], roi[rank + d]};
  };
  Tensor out = input;
  for (int d = 0; d < rank; ++d) {
    const ResizeAxis axis = axis_of(d);
    check(axis.scale > 0 && std::isfinite(axis.scale + axis.roi_start + axis.roi_end), kInvalidArgument,
          "the scale or the region of dimension ", d, " is out of range");
    // An axis of scale 1 is left alone, even by a transformation that would shift it by half a pixel.
    if (axis.count == axis.size && (axis.scale == 1 || axis.size == 1) && !axis.crops()) continue;
    checked_numel(out.shape().with(d, axis.count));
    out = filter.mode > ResizeMode::Cubic ? resize_nearest(out, d, axis, filter.mode, exact_scales)
                                          : weighted_sums(out, d, filter.taps(axis));
  }
  for (int d = 0; d < rank; ++d) {
    if (axis_of(d).crops()) extrapolate(out, d, axis_of(d), extrapolation_value);
  }
  return out;
}

}  // namespace tw
