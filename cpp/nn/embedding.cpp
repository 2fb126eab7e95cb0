#include "nn/embedding.h"

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/scattering.h"
#include "ops/statistics.h"
#include "ops/transfer.h"
#include "ops/views.h"

namespace tw {
namespace {

/// How often each row of `weight` is looked up, as a column.
Tensor lookups(const Tensor& indices, const Tensor& weight) {
  const DType dtype = compute_type(weight.dtype());
  return unsqueeze(scatter(zeros({weight.size(0)}, dtype, weight.device()), 0, indices, 1, "add"), 1);
}

}  // namespace

Tensor embedding(const Tensor& input, const Tensor& weight, std::optional<int64_t> padding_index,
                 std::optional<double> max_norm, double norm_type, bool scale_grad_by_freq) {
  check_rank(weight, 2, "weight");
  const int64_t rows = weight.size(0);
  const int64_t padding = padding_index ? *padding_index + (*padding_index < 0 ? rows : 0) : -1;
  check(!padding_index || (padding >= 0 && padding < rows), kIndexOutOfRange, "paddingIdx is out of range for ", rows,
        " rows");
  const Tensor indices = flatten(indices_into(weight, 0, input));
  if (max_norm) {
    const GradMode untracked(false);
    const auto shrink = [&](Term w, Term norm, Term used) {
      return where(logical_and(used, gt(norm, *max_norm)), w * (*max_norm / (norm + 1e-7)), w);
    };
    pointwise("embedding", Typing::Any, Into::FirstOperand, shrink, weight,
              vector_norm(weight, norm_type, Dims{1}, true), lookups(indices, weight));
  }
  const Tensor picks = expand(unsqueeze(indices, 1), {-1, weight.size(1)});
  const auto gradient = [=, shape = weight.shape()](const Tensor& g) {
    const Tensor counted = padding < 0 ? g : where(eq(picks, padding), 0, g);
    const Tensor total = scatter_unchecked(zeros(shape, g.dtype(), g.device()), 0, picks, counted, Reduction::Sum);
    return scale_grad_by_freq ? total / maximum(lookups(indices, total), 1) : total;
  };
  const Tensor out = History("embedding").input(weight, gradient).output(gather_unchecked(detach(weight), 0, picks));
  return view(out, input.shape() + Dims{weight.size(1)});
}

Tensor one_hot(const Tensor& input, int64_t classes) {
  if (classes == -1) classes = read_integer(amax(input)) + 1;
  return to(eq(unsqueeze(checked_indices(input, classes), -1), iota(classes, input.device())), DType::Int64);
}

}  // namespace tw
