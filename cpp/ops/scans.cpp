#include "ops/scans.h"

#include <cmath>

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/rearranging.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace tw {
namespace {

Tensor scan(const Tensor& input, int dim, Reduction reduction) {
  const View out = View::empty(input.shape(), compute_type(input.dtype()), input.device());
  copy(input.view(), out);
  if (input.rank() > 0) dispatch(Scan{reduction, slabs(out, Dims::iota(out.rank()), dim, out.dtype())});
  return Tensor(dense(out, input.dtype()));
}

Tensor cumsum_from_end(const Tensor& input, int dim) { return flip(cumsum(flip(input, {dim}), dim), {dim}); }

/// Moves the elements `by` places along `dim`, with `filler` in the places left empty.
Tensor shifted(const Tensor& x, int dim, int64_t by, Scalar filler) {
  const int64_t count = std::abs(by);
  const Tensor kept = slice(x, dim, by > 0 ? 0 : count, x.size(dim) - count);
  const Tensor filled = full(x.shape().with(dim, count), filler, x.dtype(), x.device());
  return by > 0 ? cat({filled, kept}, dim) : cat({kept, filled}, dim);
}

/// Solves r[i] = sums[i] + factors[i] r[i + 1], by doubling its reach.
Tensor linear_recurrence(Tensor sums, Tensor factors, int dim) {
  for (int64_t reach = 1; reach < sums.size(dim); reach *= 2) {
    sums = sums + factors * shifted(sums, dim, -reach, 0);
    factors = factors * shifted(factors, dim, -reach, 0);
  }
  return sums;
}

/// Nothing is divided, so derivatives of every order hold at zeros.
Tensor cumprod_gradient(const Tensor& g, const Tensor& x, int dim) {
  if (x.rank() == 0 || x.numel() == 0) return g;
  return linear_recurrence(g, shifted(x, dim, -1, 0), dim) * shifted(cumprod(x, dim), dim, 1, 1);
}

/// The sum over j >= i of g[j] exp(x[i] - y[j]), in factors that are at most 1 and so cannot overflow.
Tensor logcumsumexp_gradient(const Tensor& g, const Tensor& x, const Tensor& y, int dim) {
  if (x.rank() == 0 || x.numel() == 0) return g;
  const auto share = [](const Tensor& part, const Tensor& whole) {
    const auto formula = [](Term a, Term b) { return exp(where(eq(a, -INFINITY), -INFINITY, a - b)); };
    return pointwise("logcumsumexp", Typing::Any, formula, part, whole);
  };
  return linear_recurrence(g, share(y, shifted(y, dim, -1, INFINITY)), dim) * share(x, y);
}

using Combine = Tensor (*)(const Tensor& later, const Tensor& earlier);

/// A Brent-Kung scan by an associative op, in the compute type and without a gradient. Its passes together visit
/// each element twice.
Tensor scan_by(const Tensor& input, int dim, Combine combine) {
  Tensor out = copy_(empty(input.shape(), compute_type(input.dtype()), input.device()), detach(input));
  const int64_t size = at_least_1d(input).size(dim);
  const auto absorb = [&](int64_t first, int64_t distance) {
    if (first >= size) return;
    const int64_t count = ceil_div(size - first, 2 * distance);
    const Tensor later = slice(out, dim, first, count, 2 * distance);
    copy_(later, combine(later, slice(out, dim, first - distance, count, 2 * distance)));
  };
  int64_t distance = 1;
  for (; 2 * distance <= size; distance *= 2) absorb(2 * distance - 1, distance);
  for (distance /= 2; distance > 0; distance /= 2) absorb(3 * distance - 1, distance);
  return out;
}

Tensors running_extreme(const Tensor& input, int64_t dim, Combine extreme) {
  const int d = wrap_dim(dim, input.rank());
  if (input.rank() == 0) return {clone(input), zeros_like(input, DType::Int64)};
  const auto leads = [](Term x, Term best) { return logical_or(eq(x, best), isnan(x)); };
  const Tensor positions =
      last_marked(pointwise("cummax", Typing::Predicate, leads, input, scan_by(input, d, extreme)), d);
  return {gather_unchecked(input, d, positions), to(positions, DType::Int64)};
}

}  // namespace

Tensor cumsum(const Tensor& input, int64_t dim, MaybeDType dtype) {
  const int d = wrap_dim(dim, input.rank());
  const Tensor x = to(input, accumulation_type(input, dtype));
  return History("cumsum")
      .input(x, [d](const Tensor& g) { return cumsum_from_end(g, d); })
      .output(scan(x, d, Reduction::Sum));
}

Tensor cumprod(const Tensor& input, int64_t dim, MaybeDType dtype) {
  const int d = wrap_dim(dim, input.rank());
  const Tensor x = to(input, accumulation_type(input, dtype));
  return History("cumprod")
      .input(x, [d, x = Saved(x)](const Tensor& g) { return cumprod_gradient(g, *x, d); })
      .output(scan(x, d, Reduction::Prod));
}

Tensor logcumsumexp(const Tensor& input, int64_t dim) {
  check_floating(input);
  const int d = wrap_dim(dim, input.rank());
  const Tensor wide = to(input, compute_type(input.dtype()));
  const Tensor out = scan_by(wide, d, logaddexp);
  const auto gradient = [d, x = Saved(wide), y = Saved::output(out)](const Tensor& g) {
    return logcumsumexp_gradient(g, *x, *y, d);
  };
  return to(History("logcumsumexp").input(wide, gradient).output(out), input.dtype());
}

Tensors cummax(const Tensor& input, int64_t dim) { return running_extreme(input, dim, maximum<Tensor, Tensor>); }
Tensors cummin(const Tensor& input, int64_t dim) { return running_extreme(input, dim, minimum<Tensor, Tensor>); }

Tensor last_marked(const Tensor& marks, int dim) {
  return scan_by(where(marks, positions_along(marks, dim), 0), dim, maximum<Tensor, Tensor>);
}

}  // namespace tw
