#pragma once

#include "ops/operands.h"

namespace tw {

Tensor cumsum(const Tensor& input, int64_t dim, MaybeDType dtype = {});
Tensor cumprod(const Tensor& input, int64_t dim, MaybeDType dtype = {});

}  // namespace tw
