#pragma once

#include "ops/operands.h"

namespace tw {

/// The dimensions to reduce. None, or an empty list, means all.
using ReducedDims = std::optional<Dims>;

Tensor sum(const Tensor& input, const ReducedDims& dims = {}, bool keepdim = false, MaybeDType dtype = {});
Tensor mean(const Tensor& input, const ReducedDims& dims = {}, bool keepdim = false, MaybeDType dtype = {});
Tensor amax(const Tensor& input, const ReducedDims& dims = {}, bool keepdim = false);
Tensor amin(const Tensor& input, const ReducedDims& dims = {}, bool keepdim = false);
Tensor argmax(const Tensor& input, std::optional<int64_t> dim = {}, bool keepdim = false);
Tensor argmin(const Tensor& input, std::optional<int64_t> dim = {}, bool keepdim = false);

/// Undoes broadcasting.
Tensor sum_to_size(const Tensor& input, const Dims& shape);

/// `dims` as indices, all of them if none are given.
Dims resolve_dims(const Tensor& input, const ReducedDims& dims);
/// How many elements go into each result.
int64_t reduced_count(const Tensor& input, const Dims& dims);
/// Drops the `dims` that a reduction left with size 1, unless `keepdim`.
Tensor drop_reduced(const Tensor& kept, const Dims& dims, bool keepdim);
/// A reduction in `dtype` that keeps `dims` with size 1, and has no history.
Tensor reduce(const Tensor& input, const Dims& dims, Reduction reduction, DType dtype);

}  // namespace tw
