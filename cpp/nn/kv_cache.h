#pragma once

#include "ops/operands.h"

namespace tw {

/// `cat({past, fresh}, dim)`, as the start of a buffer that has room for more. If `past` is such a result, and
/// `may_extend` promises that nothing lies after it in its buffer, only `fresh` is copied, and the result is a longer
/// view of the same buffer.
Tensor append_to_cache(const Tensor& past, const Tensor& fresh, int64_t dim, bool may_extend);

}  // namespace tw
