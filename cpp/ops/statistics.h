// Reductions that are composed of the basic ones.
#pragma once

#include <variant>

#include "ops/reductions.h"

namespace tw {

Tensor count_nonzero(const Tensor& input, const ReducedDims& dims);
Tensor logsumexp(const Tensor& input, const ReducedDims& dims, bool keepdim);
Tensor sum_square(const Tensor& input, const ReducedDims& dims, bool keepdim);
Tensor mean_square(const Tensor& input, const ReducedDims& dims, bool keepdim);
Tensor log_sum(const Tensor& input, const ReducedDims& dims, bool keepdim);

/// PyTorch's overloads: `unbiased` may stand in place of the dimensions, and `correction` in place of `unbiased`.
using DimsOrUnbiased = std::variant<std::monostate, bool, Dims>;
Tensor var(const Tensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
           std::optional<double> correction);
Tensor standard_deviation(const Tensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
                          std::optional<double> correction);

Tensor vector_norm(const Tensor& input, double order, const ReducedDims& dims, bool keepdim, MaybeDType dtype = {});

Tensors var_mean(const Tensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
                 std::optional<double> correction);
Tensors std_mean(const Tensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
                 std::optional<double> correction);
Tensors aminmax(const Tensor& input, const ReducedDims& dims, bool keepdim);
Tensor nansum(const Tensor& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype);
Tensor nanmean(const Tensor& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype);

}  // namespace tw
