// NumPy's ways to join and to split tensors.
#pragma once

#include <variant>

#include "ops/operands.h"

namespace tw {

/// Each tensor as a view of at least `rank` dimensions, from 1 to 3.
Tensors at_least(int rank, const Tensors& tensors);
/// The shape that all of `shapes` broadcast to.
Dims common_shape(const std::vector<Dims>& shapes);
Tensors broadcast_tensors(const Tensors& tensors);

Tensor hstack(const Tensors& tensors);
Tensor vstack(const Tensors& tensors);
Tensor dstack(const Tensors& tensors);
Tensor column_stack(const Tensors& tensors);
Tensor cartesian_prod(const Tensors& tensors);

/// A number of parts, or the positions to cut at. A tensor stands for its values.
using Cuts = std::variant<int64_t, Tensor, std::vector<int64_t>>;
Tensors tensor_split(const Tensor& input, const Cuts& cuts, int64_t dim);
/// These three require that a number of parts divides the dimension.
Tensors hsplit(const Tensor& input, const Cuts& cuts);
Tensors vsplit(const Tensor& input, const Cuts& cuts);
Tensors dsplit(const Tensor& input, const Cuts& cuts);

}  // namespace tw
