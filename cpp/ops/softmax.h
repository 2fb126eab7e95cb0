#pragma once

#include "ops/operands.h"

namespace tw {

Tensor softmax(const Tensor& input, int64_t dim, MaybeDType dtype = {});
Tensor log_softmax(const Tensor& input, int64_t dim, MaybeDType dtype = {});

}  // namespace tw
