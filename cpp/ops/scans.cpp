#include "ops/scans.h"

#include "ops/copying.h"
#include "ops/creation.h"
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

/// The product before each element, times r[i] = g[i] + x[i + 1] r[i + 1], which is solved by doubling its reach.
/// Nothing is divided, so derivatives of every order hold at zeros.
Tensor cumprod_gradient(const Tensor& g, const Tensor& x, int dim) {
  if (x.rank() == 0 || x.numel() == 0) return g;
  Tensor sums = g;
  Tensor factors = shifted(x, dim, -1, 0);
  for (int64_t reach = 1; reach < x.size(dim); reach *= 2) {
    sums = sums + factors * shifted(sums, dim, -reach, 0);
    factors = factors * shifted(factors, dim, -reach, 0);
  }
  return sums * shifted(cumprod(x, dim), dim, 1, 1);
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

}  // namespace tw
