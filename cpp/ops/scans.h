#pragma once

#include "ops/operands.h"

namespace tw {

Tensor cumsum(const Tensor& input, int64_t dim, MaybeDType dtype = {});
Tensor cumprod(const Tensor& input, int64_t dim, MaybeDType dtype = {});

Tensor logcumsumexp(const Tensor& input, int64_t dim);
/// Values and indices. A tie goes to the later element, and NaN is the most extreme.
Tensors cummax(const Tensor& input, int64_t dim);
Tensors cummin(const Tensor& input, int64_t dim);
/// For each element, the int32 position along `dim` of the last true one up to it, or 0 if there is none.
Tensor last_marked(const Tensor& marks, int dim);

}  // namespace tw
