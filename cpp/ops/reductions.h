#pragma once

#include "ops/operands.h"

namespace tw {

/// The dimensions to reduce. None, or an empty list, means all.
using ReducedDims = std::optional<Dims>;

Tensor sum(const Tensor& input, const ReducedDims& dims = {}, bool keepdim = false, MaybeDType dtype = {});
Tensor mean(const Tensor& input, const ReducedDims& dims = {}, bool keepdim = false, MaybeDType dtype = {});
Tensor prod(const Tensor& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype);
Tensor any(const Tensor& input, const ReducedDims& dims = {}, bool keepdim = false);
Tensor all(const Tensor& input, const ReducedDims& dims = {}, bool keepdim = false);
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

/// `dtype` if given; otherwise the input's, or int64 for integers and bools.
DType accumulation_type(const Tensor& input, MaybeDType dtype);
/// Gives `chosen`, one of the input's values along `dims`, a gradient that all the elements equal to it share evenly.
Tensor share_among_ties(std::string_view name, const Tensor& input, const Tensor& chosen, const Dims& dims);

/// The factors of a product with their zeros set apart, so that its gradient need not divide by them.
struct Factors {
  Tensor nonzero;  ///< With ones in place of the zeros.
  Tensor zero_count;
  Tensor zeros;  ///< Zero, but with the zeros' history, which the second derivative needs.
};
Factors factors_of(const Tensor& input);
/// The product of all the factors but `factor`, from the product of `nonzero` and the sums of the rest.
Tensor product_of_others(const Tensor& factor, const Factors& all);

}  // namespace tw
