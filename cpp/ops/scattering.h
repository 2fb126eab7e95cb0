// Ops that place elements where tensors of indices say. Where several land on one place, they do so in order.
#pragma once

#include "ops/operands.h"

namespace tw {

/// `reduce` is 'add' or 'multiply', if given.
Tensor scatter(const Tensor& input, int64_t dim, const Tensor& index, const Operand& source,
               const std::optional<std::string>& reduce = {});
Tensor scatter_add(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source);
Tensor scatter_reduce(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source,
                      std::string_view reduce, bool include_self);

Tensor index_add(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source, Scalar alpha);
Tensor index_copy(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source);
Tensor index_fill(const Tensor& input, int64_t dim, const Tensor& index, const Operand& value);

/// For int32 indices known to be in range, of the source's shape. No `reduction` replaces.
Tensor scatter_unchecked(const Tensor& input, int dim, const Tensor& index, const Tensor& source,
                         std::optional<Reduction> reduction);

}  // namespace tw
