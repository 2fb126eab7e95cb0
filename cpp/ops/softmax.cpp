#include "ops/softmax.h"

#include "ops/copying.h"
#include "ops/pointwise.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace tw {
namespace {

Tensor run_softmax(const Tensor& input, int64_t dim, MaybeDType dtype, bool logarithmic) {
  const Tensor x = to(input, dtype.value_or(input.dtype()));
  check_floating(x);
  const Dims dims = resolve_dims(x, Dims{dim});
  if (x.numel() == 0) return clone(x);

  const DType wide = compute_type(x.dtype());
  const View rows = at_least_1d(x).view();
  const Dims order = rows.memory_order();
  const int d = wrap_dim(dim, x.rank());
  const View out = View::empty(rows.shape, order, wide, x.device());
  dispatch(Softmax{logarithmic, slabs(rows, order, d, wide), slabs(out, order, d, wide)});

  const Tensor result(dense(x.rank() > 0 ? out : out.select(0, 0), x.dtype()));
  const auto gradient = [=, y = Saved::output(result)](const Tensor& g) {
    if (logarithmic) {
      const auto formula = [](Term g, Term y, Term total) { return g - exp(y) * total; };
      return pointwise("log_softmax", Typing::Any, formula, g, *y, sum(g, dims, true));
    }
    const auto formula = [](Term g, Term y, Term total) { return y * (g - total); };
    return pointwise("softmax", Typing::Any, formula, g, *y, sum(g * *y, dims, true));
  };
  return History(logarithmic ? "log_softmax" : "softmax").input(x, gradient).output(result);
}

}  // namespace

Tensor softmax(const Tensor& input, int64_t dim, MaybeDType dtype) { return run_softmax(input, dim, dtype, false); }

Tensor log_softmax(const Tensor& input, int64_t dim, MaybeDType dtype) { return run_softmax(input, dim, dtype, true); }

}  // namespace tw
