// Python's square brackets.
#pragma once

#include <variant>

#include "ops/pointwise.h"

namespace tw {

/// Null for a new dimension, a position, a string ('start:stop:step' or '...'), or a tensor of indices or of bools.
using Subscript = std::variant<std::monostate, int64_t, std::string, Tensor>;

bool is_ellipsis(const Subscript& subscript);

struct SlicePositions {
  int64_t start;
  int64_t count;
  int64_t step;  ///< It may be negative.
};
/// What a slice such as '1:-1:2' takes from a dimension of this size.
SlicePositions slice_positions(std::string_view text, int64_t size);

/// A view, unless a subscript is a tensor or has a negative step.
Tensor at(const Tensor& input, const std::vector<Subscript>& subscripts);
void set_at(const Tensor& self, const std::vector<Subscript>& subscripts, const Operand& value);

/// Null stands for a whole dimension.
Tensor index_put(const Tensor& input, const std::vector<OptionalTensor>& indices, const Tensor& values, bool accumulate,
                 Into into = Into::New);
Tensor slice_scatter(const Tensor& input, const Tensor& source, int64_t dim, std::optional<int64_t> start,
                     std::optional<int64_t> end, int64_t step);

Tensor select_scatter(const Tensor& input, const Tensor& source, int64_t dim, int64_t index);
/// Like `copy_`, for a source that must have the very shape and device of `part`.
void replace_part(const Tensor& part, const Tensor& source);

}  // namespace tw
