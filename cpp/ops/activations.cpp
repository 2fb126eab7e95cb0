#include "ops/activations.h"

#include "ops/copying.h"
#include "ops/reductions.h"

namespace tw {
namespace {

Tensor normalise_exponentials(const Tensor& input, int64_t dim, MaybeDType dtype, bool logarithmic) {
  const Tensor x = to(input, dtype.value_or(input.dtype()));
  check_floating(x);
  const Dims dims = resolve_dims(x, Dims{dim});
  if (x.numel() == 0) return clone(x);

  const DType wide = compute_type(x.dtype());
  const View peak = reduce(x, dims, Reduction::Max, wide).view();
  const View out = View::empty(x.shape(), x.view().memory_order(), wide, x.device());
  map(out, wide, [](Term value, Term largest) { return exp(value - largest); }, x.view(), peak);
  const Tensor total = reduce(Tensor(out), dims, Reduction::Sum, wide);
  if (logarithmic) {
    const auto formula = [](Term value, Term largest, Term log_total) { return value - largest - log_total; };
    map(out, wide, formula, x.view(), peak, log(total).view());
  } else {
    map(out, wide, [](Term value, Term sum) { return value / sum; }, out, total.view());
  }

  const Tensor result(dense(out, x.dtype()));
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

Tensor softmax(const Tensor& input, int64_t dim, MaybeDType dtype) {
  return normalise_exponentials(input, dim, dtype, false);
}

Tensor log_softmax(const Tensor& input, int64_t dim, MaybeDType dtype) {
  return normalise_exponentials(input, dim, dtype, true);
}

}  // namespace tw
