#include "nn/margin_losses.h"

#include "nn/activations.h"
#include "nn/losses.h"
#include "ops/copying.h"
#include "ops/norms.h"
#include "ops/reductions.h"
#include "ops/statistics.h"
#include "ops/views.h"

namespace tw {
namespace {

/// Unlike `relu`, it passes the gradient on at 0, as PyTorch's margins do.
Term hinge(Term x) { return where(lt(x, 0), 0, x); }

/// 1, -1, or 0 for any other label. As integers, labels have no gradient and do not decide the loss's dtype.
Tensor sign_of_label(const Tensor& target) { return to(eq(target, 1), DType::Int32) - eq(target, -1); }

void check_equal_ranks(const Tensor& a, const Tensor& b, const Tensor& c) {
  check(a.rank() == b.rank() && a.rank() == c.rank(), kShapeMismatch, "expected tensors of one rank, but got shapes ",
        a.shape(), ", ", b.shape(), " and ", c.shape());
}

}  // namespace

Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target, double margin,
                             std::string_view reduction) {
  check(target.rank() <= 1 && input1.rank() == target.rank() + 1 && input2.rank() == input1.rank(), kShapeMismatch,
        "expected two matrices with a 1-d target, or two vectors with a 0-d one, but got shapes ", input1.shape(), ", ",
        input2.shape(), " and ", target.shape());
  const auto formula = [&](Term product, Term squares1, Term squares2, Term y) {
    const Term cosine = product / (sqrt(squares1 + 1e-12) * sqrt(squares2 + 1e-12));
    return where(eq(y, 1), 1 - cosine, where(eq(y, -1), hinge(cosine - margin), 0));
  };
  const DType dtype = promote(input1.dtype(), input2.dtype());
  const Tensor a = to(input1, compute_type(dtype));
  const Tensor b = to(input2, compute_type(dtype));
  const Tensor losses =
      pointwise("cosine_embedding_loss", Typing::ToFloating, formula, sum(a * b, Dims{-1}),
                sum_square(a, Dims{-1}, false), sum_square(b, Dims{-1}, false), sign_of_label(target));
  return reduce_losses(is_floating(dtype) ? to(losses, dtype) : losses, reduction);
}

Tensor hinge_embedding_loss(const Tensor& input, const Tensor& target, double margin, std::string_view reduction) {
  const auto formula = [&](Term x, Term y) { return where(ne(y, 1), hinge(margin - x), 0) + where(ne(y, -1), x, 0); };
  return reduce_losses(pointwise("hinge_embedding_loss", Typing::ToFloating, formula, input, sign_of_label(target)),
                       reduction);
}

Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target, double margin,
                           std::string_view reduction) {
  check_equal_ranks(input1, input2, target);
  const auto formula = [&](Term a, Term b, Term y) { return hinge(margin - y * (a - b)); };
  return reduce_losses(pointwise("margin_ranking_loss", Typing::ToFloating, formula, input1, input2, target),
                       reduction);
}

Tensor multilabel_soft_margin_loss(const Tensor& input, const Tensor& target, const OptionalTensor& weight,
                                   std::string_view reduction) {
  const int classes = existing_dim(input, -1);
  const auto formula = [](Term x, Term y) { return y * log1p_exp(-x) + (1 - y) * log1p_exp(x); };
  const Tensor losses = pointwise("multilabel_soft_margin_loss", Typing::ToFloating, formula, input, target);
  return reduce_losses(mean(weight ? losses * weight : losses, Dims{classes}), reduction);
}

Tensor soft_margin_loss(const Tensor& input, const Tensor& target, std::string_view reduction) {
  check(is_broadcastable(target.shape(), input.shape()), kShapeMismatch, "a target of shape ", target.shape(),
        " does not broadcast to the input's ", input.shape());
  const auto formula = [](Term x, Term y) { return log1p_exp(-y * x); };
  return reduce_losses(pointwise("soft_margin_loss", Typing::ToFloating, formula, input, target), reduction);
}

Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative, double margin,
                           double p, double eps, bool swap, std::string_view reduction) {
  check(margin > 0, kInvalidArgument, "margin must be positive, but is ", margin);
  check_equal_ranks(anchor, positive, negative);
  const auto distance = [&](const Tensor& a, const Tensor& b) { return pairwise_distance(a, b, p, eps, false); };
  const Tensor apart =
      swap ? minimum(distance(anchor, negative), distance(positive, negative)) : distance(anchor, negative);
  const auto formula = [&](Term near, Term far) { return hinge(margin + near - far); };
  return reduce_losses(pointwise("triplet_margin_loss", Typing::Any, formula, distance(anchor, positive), apart),
                       reduction);
}

}  // namespace tw
