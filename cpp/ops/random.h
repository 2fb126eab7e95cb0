#pragma once

#include "ops/creation.h"

namespace tw {

/// Restarts the one stream of random numbers that both devices share.
void manual_seed(int64_t seed);

Tensor rand(const Dims& shape, DType dtype, Device device);
Tensor randn(const Dims& shape, DType dtype, Device device);
Tensor uniform_(const Tensor& self, double from, double to);
Tensor normal_(const Tensor& self, double mean, double std);

}  // namespace tw
