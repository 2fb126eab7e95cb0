#include "ops/scans.h"

#include "ops/copying.h"
#include "ops/pointwise.h"
#include "ops/rearranging.h"
#include "ops/reductions.h"

namespace tw {
namespace {

Tensor scan(const Tensor& input, int dim, Reduction reduction) {
  const View out = View::empty(input.shape(), compute_type(input.dtype()), input.device());
  copy(input.view(), out);
  if (input.rank() > 0) dispatch(Scan{reduction, slabs(out, Dims::iota(out.rank()), dim, out.dtype())});
  return Tensor(dense(out, input.dtype()));
}

Tensor cumsum_from_end(const Tensor& input, int dim) { return flip(cumsum(flip(input, {dim}), dim), {dim}); }

/// Dividing each product by the element would fail at zeros. Only the first zero in a row has a gradient, which is
/// that of the same products without it.
Tensor cumprod_gradient(const Tensor& g, const Tensor& x, int dim) {
  const Tensor is_zero = eq(x, 0);
  const Tensor zeros_so_far = cumsum(is_zero, dim);
  const Tensor is_first_zero = logical_and(is_zero, eq(zeros_so_far, 1));
  const Tensor before = cumsum_from_end(g * cumprod(x, dim), dim) / where(is_zero, 1, x);
  const Tensor at_first_zero = cumsum_from_end(g * cumprod(where(is_first_zero, 1, x), dim), dim);
  return where(is_first_zero, at_first_zero, where(eq(zeros_so_far, 0), before, 0));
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
