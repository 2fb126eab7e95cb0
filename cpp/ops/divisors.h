// The greatest common divisor and the least common multiple.
#pragma once

#include "ops/pointwise.h"

namespace tw {

Tensor gcd(const Tensor& input, const Tensor& other, Into into);
Tensor lcm(const Tensor& input, const Tensor& other, Into into);

}  // namespace tw
