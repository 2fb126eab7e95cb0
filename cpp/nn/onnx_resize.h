// ONNX's Resize, which has more ways of placing and weighing samples than `interpolate`.
#pragma once

#include "ops/operands.h"

namespace tw {

/// Resizes `dim` to `count` positions, of which the i-th samples the input at `origin` + i * `step`.
///
/// `filter_name` is 'linear', 'cubic', or one of ONNX's four ways of rounding to the nearest sample. A `widening` above
/// 1 stretches the filter, to antialias. Taps beyond an edge repeat it, unless `exclude_outside`.
Tensor resize_dimension(const Tensor& input, int64_t dim, int64_t count, double origin, double step,
                        std::string_view filter_name, double sharpness, double widening, bool exclude_outside);

}  // namespace tw
