#pragma once

#include "ops/operands.h"

namespace tw {

/// `input` cut into `count` equal parts along `dim`, which must only be read. Their gradients are joined in one copy,
/// whereas each view that `chunk` gives would fill a gradient as large as the whole.
Tensors pieces(const Tensor& input, int dim, int64_t count);

}  // namespace tw
