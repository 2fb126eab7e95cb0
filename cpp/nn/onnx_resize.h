// ONNX's Resize, which has more coordinate transformations and filters than `interpolate`.
#pragma once

#include "ops/operands.h"

namespace tw {

/// Resizes every dimension of `input` to `sizes`. The arguments are the attributes and inputs of ONNX's Resize.
///
/// `scales` has a factor for each dimension, and `roi` has each dimension's start and then each one's end.
/// `exact_scales` says that the factors are ratios of sizes, and not the model's `float32` values.
/// `mode` is 'linear', 'cubic', a value of `nearest_mode`, or 'legacy' for the rounding of opsets before 11.
Tensor onnx_resize(const Tensor& input, const Dims& sizes, const std::vector<double>& scales, bool exact_scales,
                   const std::vector<double>& roi, std::string_view transformation, std::string_view mode,
                   double cubic_coefficient, bool antialias, bool exclude_outside, double extrapolation_value);

}  // namespace tw
