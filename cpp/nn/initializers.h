// The random starting values of weights that take more than a uniform or a normal draw.
#pragma once

#include "ops/operands.h"

namespace tw {

/// Fills with normal numbers, given that they lie between `low` and `high`.
Tensor trunc_normal_(const Tensor& self, double mean, double std, double low, double high);

/// Fills with `gain` times a random matrix of orthonormal rows or columns. Later dimensions count as one.
Tensor orthogonal_(const Tensor& self, double gain);

}  // namespace tw
