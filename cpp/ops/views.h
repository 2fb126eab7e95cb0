// Ops whose results share their input's elements.
#pragma once

#include <variant>

#include "ops/operands.h"

namespace tw {

/// A tensor over some of input's elements, whose gradient is `formula`'s.
template <class Formula>
Tensor make_view(std::string_view name, const Tensor& input, View view, Formula formula) {
  Tensor out = History(name).input(input, std::move(formula)).output(Tensor(std::move(view)));
  if (GradMode::enabled && is_floating(input.dtype())) out.set_base(input);
  return out;
}

Tensor view(const Tensor& input, const Dims& shape);
/// A view if the strides allow it, and otherwise a copy.
Tensor reshape(const Tensor& input, const Dims& shape);
Tensor flatten(const Tensor& input, int64_t start_dim = 0, int64_t end_dim = -1);
/// Like `flatten`, but always contiguous.
Tensor ravel(const Tensor& input);
Tensor unflatten(const Tensor& input, int64_t dim, const Dims& sizes);
Tensor squeeze(const Tensor& input, const std::optional<Dims>& dims);
Tensor unsqueeze(const Tensor& input, int64_t dim);

Tensor permute(const Tensor& input, const Dims& dims);
Tensor transpose(const Tensor& input, int64_t dim0, int64_t dim1);
Tensor t(const Tensor& input);
Tensor movedim(const Tensor& input, const Dims& source, const Dims& destination);
Tensor expand(const Tensor& input, const Dims& sizes);

/// `count` positions from `start`, already known to be in range. The step is positive.
Tensor slice(const Tensor& input, int dim, int64_t start, int64_t count, int64_t step = 1);
Tensor narrow(const Tensor& input, int64_t dim, int64_t start, int64_t length);
Tensor select(const Tensor& input, int64_t dim, int64_t index);

Tensor diagonal(const Tensor& input, int64_t offset, int64_t dim1, int64_t dim2);
/// Windows of `size` along `dim`, as a new last dimension.
Tensor unfold(const Tensor& input, int64_t dim, int64_t size, int64_t step);

Tensor at_least_1d(const Tensor& input);
/// The elements of a 1-d tensor along dimension `dim` of `rank`, to broadcast over the others.
Tensor along(const Tensor& values, int dim, int rank);

/// Like `wrap_dim`, but refuses a 0-d tensor.
int existing_dim(const Tensor& input, int64_t dim);

}  // namespace tw
