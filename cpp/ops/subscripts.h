// Python's square brackets.
#pragma once

#include <variant>

#include "ops/operands.h"

namespace tw {

/// Null for a new dimension, a position, or a string: 'start:stop:step' or '...'.
using Subscript = std::variant<std::monostate, int64_t, std::string>;

Tensor at(const Tensor& input, const std::vector<Subscript>& subscripts);

}  // namespace tw
