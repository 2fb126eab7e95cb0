#include "ops/norms.h"

#include "ops/copying.h"
#include "ops/diagonals.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/products.h"
#include "ops/statistics.h"
#include "ops/views.h"

namespace tw {

double vector_order(const NormOrder& p) {
  if (const auto* name = std::get_if<std::string>(&p)) {
    check(*name == "fro", kInvalidArgument, "p must be a number or 'fro', but is '", *name, "'");
  }
  const auto* order = std::get_if<double>(&p);
  return order != nullptr ? *order : 2;
}

Tensor norm(const Tensor& input, const NormOrder& p, const ReducedDims& dims, bool keepdim, MaybeDType dtype) {
  return vector_norm(input, vector_order(p), dims, keepdim, dtype);
}

Tensor renorm(const Tensor& input, double p, int64_t dim, double max_norm) {
  check(input.rank() >= 2, kShapeMismatch, "expected at least 2 dimensions, but got shape ", input.shape());
  check(p > 0, kInvalidArgument, "p must be positive, but is ", p);
  check(max_norm >= 0, kInvalidArgument, "maxnorm must not be negative, but is ", max_norm);
  check_floating(input);
  Dims others = Dims::iota(input.rank());
  others.erase(wrap_dim(dim, input.rank()));
  const auto shrink = [&](Term x, Term length) {
    return x * where(gt(length, max_norm), max_norm / (length + 1e-7), 1);
  };
  const Tensor lengths = vector_norm(input, p, others, true, compute_type(input.dtype()));
  return to(pointwise("renorm", Typing::Any, shrink, input, lengths), input.dtype());
}

Tensor dist(const Tensor& input, const Tensor& other, double p) { return vector_norm(input - other, p, {}, false); }

Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, double p, double eps, bool keepdim) {
  const Tensor gaps =
      pointwise("pairwise_distance", Typing::ToFloating, [&](Term a, Term b) { return a - b + eps; }, x1, x2);
  return vector_norm(gaps, p, Dims{-1}, keepdim);
}

Tensor pdist(const Tensor& input, double p) {
  check_rank(input, 2, "input");
  const int64_t rows = input.size(0);
  const Tensor distances = flatten(cdist(input, input, p, "donot_use_mm_for_euclid_dist"));
  const Tensor pairs = triu_indices(rows, rows, 1, DType::Int32, input.device());
  return gather_unchecked(distances, 0, select(pairs, 0, 0) * rows + select(pairs, 0, 1));
}

}  // namespace tw
