// Ops that place elements where tensors of indices say. Where several land on one place, they do so in order.
#pragma once

#include "ops/pointwise.h"

namespace tw {

/// `reduce` is 'add' or 'multiply', if given.
Tensor scatter(const Tensor& input, int64_t dim, const Tensor& index, const Operand& source,
               const std::optional<std::string>& reduce = {}, Into into = Into::New);
Tensor scatter_add(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source, Into into = Into::New);
Tensor scatter_reduce(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source,
                      std::string_view reduce, bool include_self, Into into = Into::New);
Tensor index_add(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source, Scalar alpha,
                 Into into = Into::New);
Tensor index_copy(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source, Into into = Into::New);
Tensor index_fill(const Tensor& input, int64_t dim, const Tensor& index, const Operand& value, Into into = Into::New);

/// For int32 indices known to be in range, of the source's shape. No `reduction` replaces.
Tensor scatter_unchecked(const Tensor& input, int dim, const Tensor& index, const Tensor& source,
                         std::optional<Reduction> reduction);

/// Whether `scatter_in_place` can do a write. It cannot if a gradient needs the old values, or if the device rewrites
/// whole tensors anyway.
bool can_scatter_in_place(const Tensor& self, const Tensor& source);
/// Like `scatter_unchecked`, at the cost of only the elements that it writes. The caller checks that `out` is writable.
void scatter_in_place(const View& out, int dim, const Tensor& index, const Tensor& source,
                      std::optional<Reduction> reduction);

}  // namespace tw
