// Differences between neighbours, and integrals by the trapezoidal rule.
#pragma once

#include "ops/operands.h"

namespace tw {

Tensor diff(const Tensor& input, int64_t n, int64_t dim, const OptionalTensor& prepend, const OptionalTensor& append);
/// The samples `y` lie at `x`, or else `dx` apart.
Tensor trapezoid(const Tensor& y, const OptionalTensor& x, std::optional<double> dx, int64_t dim);
Tensor cumulative_trapezoid(const Tensor& y, const OptionalTensor& x, std::optional<double> dx, int64_t dim);

}  // namespace tw
