#pragma once

#include "ops/operands.h"

namespace tw {

/// Resizes `dims`, by default all those after the batch and the channels.
Tensor interpolate(const Tensor& input, const std::optional<Dims>& size,
                   const std::optional<std::vector<double>>& scale_factor, std::string_view mode,
                   std::optional<bool> align_corners, std::optional<bool> recompute_scale_factor, bool antialias,
                   const std::optional<Dims>& dims);

Tensor grid_sample(const Tensor& input, const Tensor& grid, std::string_view mode, std::string_view padding_mode,
                   std::optional<bool> align_corners);

/// The grid for `grid_sample` that applies each of a batch of affine matrices, for an output of shape `size`.
Tensor affine_grid(const Tensor& theta, const Dims& size, std::optional<bool> align_corners);

/// Keys' cubic kernel with parameter `a`, at distances up to 1 and from 1 to 2. They take numbers or terms.
template <class T>
T cubic_near(T x, double a) {
  return (x * (a + 2) - (a + 3)) * x * x + 1;
}
template <class T>
T cubic_far(T x, double a) {
  return (((x - 5) * x + 8) * x - 4) * a;
}

/// PyTorch's choice of `a`, except when antialiasing.
inline constexpr double kCubicSharpness = -0.75;

}  // namespace tw
