// Sorting, and what is built on it. NaN counts as larger than everything, and ties keep their order.
#pragma once

#include <variant>

#include "ops/operands.h"

namespace tw {

Tensor argsort(const Tensor& input, int64_t dim, bool descending);
/// Values and indices.
Tensors sort(const Tensor& input, int64_t dim, bool descending);
inline Tensor msort(const Tensor& input) { return sort(input, 0, false)[0]; }
Tensors topk(const Tensor& input, int64_t k, int64_t dim, bool largest);

/// A tensor; or with a dimension, values and indices.
using OneOrMore = std::variant<Tensor, Tensors>;
/// Nothing, a dimension, or a tensor to compare with elementwise.
using DimOrOther = std::variant<std::monostate, int64_t, Tensor>;

OneOrMore max(const Tensor& input, const DimOrOther& dim, bool keepdim);
OneOrMore min(const Tensor& input, const DimOrOther& dim, bool keepdim);
OneOrMore median(const Tensor& input, std::optional<int64_t> dim, bool keepdim);
OneOrMore nanmedian(const Tensor& input, std::optional<int64_t> dim, bool keepdim);
Tensors kthvalue(const Tensor& input, int64_t k, int64_t dim, bool keepdim);
/// The smallest of the most frequent values, and its last index.
Tensors mode(const Tensor& input, int64_t dim, bool keepdim);

Tensor searchsorted(const Tensor& sorted, const Operand& values, bool out_int32 = false, bool right = false,
                    const std::optional<std::string>& side = {}, const OptionalTensor& sorter = {});

}  // namespace tw
