#pragma once

#include "ops/operands.h"

namespace tw {

/// The bytes of `input` as another dtype, with no history. The result shares them wherever the device lays both dtypes
/// out as the CPU does. Elsewhere it is a copy with the values that the CPU would give.
Tensor view_as_dtype(const Tensor& input, DType dtype);

}  // namespace tw
