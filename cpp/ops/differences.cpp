#include "ops/differences.h"

#include "ops/copying.h"
#include "ops/pointwise.h"
#include "ops/rearranging.h"
#include "ops/reductions.h"
#include "ops/scans.h"
#include "ops/views.h"

namespace tw {
namespace {

/// op(later, earlier) for each pair of neighbours along `dim`.
Tensor of_neighbours(Op op, const Tensor& input, int dim) {
  const int64_t pairs = std::max<int64_t>(input.size(dim) - 1, 0);
  return run_op(op, std::array{slice(input, dim, input.size(dim) - pairs, pairs), slice(input, dim, 0, pairs)});
}

/// Twice the area of each trapezoid. `dim` counts from the end, so that it stays valid when `x` broadcasts `y`.
Tensor doubled_areas(const Tensor& y, const Tensor& x, std::optional<double> dx, int dim) {
  check(!x || !dx, kInvalidArgument, "give x or dx, not both");
  check(y.dtype() != DType::Bool, kInvalidDType, "bool tensors are not supported; convert with to()");
  const int d = y.rank() + dim;
  if (!x) return of_neighbours(Op::add, is_floating(y.dtype()) ? y : to(y, default_float), d) * dx.value_or(1);
  const Tensor places =
      x.rank() == 1 ? along(x, d, y.rank()) : view(x, Dims::filled(std::max(y.rank() - x.rank(), 0), 1) + x.shape());
  check(places.size(dim) == y.size(dim), kShapeMismatch, "x of shape ", x.shape(),
        " must have a point for each sample along dimension ", d, " of shape ", y.shape());
  return of_neighbours(Op::add, y, d) * of_neighbours(Op::sub, places, places.rank() + dim);
}

}  // namespace

Tensor diff(const Tensor& input, int64_t n, int64_t dim, const OptionalTensor& prepend, const OptionalTensor& append) {
  const int d = existing_dim(input, dim);
  check(n >= 0, kInvalidArgument, "n must not be negative, but is ", n);
  if (n == 0) return clone(input);
  Tensors parts{prepend, input, append};
  std::erase_if(parts, [](const Tensor& part) { return !part; });
  Tensor out = parts.size() > 1 ? cat(parts, d) : input;
  for (int64_t left = std::min(n, out.size(d) + 1); left > 0; --left) {
    out = of_neighbours(out.dtype() == DType::Bool ? Op::logical_xor : Op::sub, out, d);
  }
  return out;
}

Tensor trapezoid(const Tensor& y, const OptionalTensor& x, std::optional<double> dx, int64_t dim) {
  const int d = existing_dim(y, dim) - y.rank();
  return sum(doubled_areas(y, x, dx, d), Dims{d}) / 2;
}

Tensor cumulative_trapezoid(const Tensor& y, const OptionalTensor& x, std::optional<double> dx, int64_t dim) {
  const int d = existing_dim(y, dim) - y.rank();
  return cumsum(doubled_areas(y, x, dx, d), d) / 2;
}

}  // namespace tw
