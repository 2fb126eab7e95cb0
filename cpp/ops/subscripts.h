// Python's square brackets.
#pragma once

#include <variant>

#include "ops/pointwise.h"

namespace tw {

/// Null for a new dimension, a position, a string ('start:stop:step' or '...'), or a tensor of indices or of bools.
using Subscript = std::variant<std::monostate, int64_t, std::string, Tensor>;

/// A view, unless a subscript is a tensor or has a negative step.
Tensor at(const Tensor& input, const std::vector<Subscript>& subscripts);
void set_at(const Tensor& self, const std::vector<Subscript>& subscripts, const Operand& value);

/// Null stands for a whole dimension.
Tensor index_put(const Tensor& input, const std::vector<OptionalTensor>& indices, const Tensor& values, bool accumulate,
                 Into into = Into::New);
Tensor slice_scatter(const Tensor& input, const Tensor& source, int64_t dim, std::optional<int64_t> start,
                     std::optional<int64_t> end, int64_t step);

}  // namespace tw
