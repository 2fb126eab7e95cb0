// Norms and distances that are built on `vector_norm`.
#pragma once

#include <variant>

#include "ops/reductions.h"

namespace tw {

/// A number, or the name of a matrix norm.
using NormOrder = std::variant<std::monostate, double, std::string>;
/// The order of the vector norm that `p` stands for.
double vector_order(const NormOrder& p);
Tensor norm(const Tensor& input, const NormOrder& p, const ReducedDims& dims, bool keepdim, MaybeDType dtype);
/// Scales down each slice along `dim` whose norm is above `max_norm`.
Tensor renorm(const Tensor& input, double p, int64_t dim, double max_norm);

Tensor dist(const Tensor& input, const Tensor& other, double p);
Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, double p, double eps, bool keepdim);
/// The distance between each row and each later one.
Tensor pdist(const Tensor& input, double p);

}  // namespace tw
