#include "nn/losses.h"

#include "nn/activations.h"
#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/indexing.h"
#include "ops/reductions.h"
#include "ops/softmax.h"
#include "ops/views.h"

namespace tw {
namespace {

Tensor weighted(const Tensor& losses, const Tensor& weight) { return weight ? losses * weight : losses; }

void check_same_shape(const Tensor& input, const Tensor& other, std::string_view name) {
  check(!other || other.shape() == input.shape(), kShapeMismatch, name, " must have the input's shape, ",
        input.shape());
}

/// Quadratic within `width` of the target, and linear with slope `width` beyond.
Term huber(Term error, double width) {
  const Term is_far = ge(abs(error), width);
  // An infinite error must not reach the square, whose zero gradient would become NaN.
  const Term near = where(is_far, 0, error);
  return where(is_far, width * (abs(error) - 0.5 * width), 0.5 * near * near);
}

int class_dim(const Tensor& input) {
  check_floating(input);
  check(input.rank() > 0, kShapeMismatch, "input must be [classes] or [batch, classes, ...], but is 0-d");
  return input.rank() > 1 ? 1 : 0;
}

/// `values` times the weight of each class, if there are weights.
Tensor by_class_weight(const Tensor& values, const Tensor& weight) {
  if (!weight) return values;
  return values * along(weight, class_dim(values), values.rank());
}

void check_class_weight(const Tensor& input, const Tensor& weight) {
  check_alike({input, weight});
  const int64_t classes = input.size(class_dim(input));
  check(!weight || weight.shape() == Dims{classes}, kShapeMismatch, "weight must have one entry for each of ", classes,
        " classes");
}

Tensor class_index_loss(const Tensor& log_probabilities, const Tensor& target, const Tensor& weight,
                        int64_t ignore_index, std::string_view reduction, double smoothing) {
  const int dim = class_dim(log_probabilities);
  const int64_t classes = log_probabilities.size(dim);
  check_class_weight(log_probabilities, weight);
  Dims expected = log_probabilities.shape();
  expected.erase(dim);
  check(target.shape() == expected, kShapeMismatch, "for an input of shape ", log_probabilities.shape(),
        " the target must have shape ", expected, ", but has ", target.shape());

  const Tensor counts = ne(target, ignore_index);
  const Device device = common_device({log_probabilities, target});
  const Tensor index = to(checked_indices(where(counts, target, 0), classes), DType::Int32, device);
  const Tensor picked = view(gather_unchecked(log_probabilities, dim, unsqueeze(index, dim)), expected);
  const Tensor weights =
      weight ? view(gather_unchecked(weight, 0, flatten(index)), expected) * counts : to(counts, picked.dtype());
  const auto formula = [](Term p, Term w, Term counted) { return where(counted, -p * w, 0); };
  Tensor losses = pointwise("nll_loss", Typing::Any, formula, picked, weights, counts);
  if (smoothing > 0) {
    const Tensor uniform = -sum(by_class_weight(log_probabilities, weight), Dims{dim}) / classes;
    losses = losses * (1 - smoothing) + where(counts, uniform, 0) * smoothing;
  }
  return reduce_losses(losses, reduction, weights);
}

}  // namespace

Tensor reduce_losses(const Tensor& losses, std::string_view reduction, const Tensor& weights) {
  switch (choose("reduction", reduction, {"none", "sum", "mean"})) {
    case 0: return losses;
    case 1: return sum(losses);
    default: return weights ? sum(losses) / sum(weights) : mean(losses);
  }
}

Tensor mse_loss(const Tensor& input, const Tensor& target, std::string_view reduction, const OptionalTensor& weight) {
  check_same_shape(input, weight, "weight");
  return reduce_losses(weighted(squared_distance(input, target), weight), reduction, weight);
}

Tensor l1_loss(const Tensor& input, const Tensor& target, std::string_view reduction, const OptionalTensor& weight) {
  check_same_shape(input, weight, "weight");
  const Tensor losses =
      pointwise("l1_loss", Typing::ToFloating, [](Term x, Term y) { return abs(x - y); }, input, target);
  return reduce_losses(weighted(losses, weight), reduction, weight);
}

Tensor smooth_l1_loss(const Tensor& input, const Tensor& target, std::string_view reduction, double beta) {
  check(beta >= 0, kInvalidArgument, "beta must not be negative");
  if (beta == 0) return l1_loss(input, target, reduction, {});
  return reduce_losses(pointwise(
                           "smooth_l1_loss", Typing::ToFloating,
                           [&](Term x, Term y) { return huber(x - y, beta) / beta; }, input, target),
                       reduction);
}

Tensor huber_loss(const Tensor& input, const Tensor& target, std::string_view reduction, double delta,
                  const OptionalTensor& weight) {
  check(delta > 0, kInvalidArgument, "delta must be positive");
  check_same_shape(input, weight, "weight");
  const Tensor losses =
      pointwise("huber_loss", Typing::ToFloating, [&](Term x, Term y) { return huber(x - y, delta); }, input, target);
  return reduce_losses(weighted(losses, weight), reduction);
}

Tensor kl_div(const Tensor& input, const Tensor& target, std::string_view reduction, bool log_target) {
  const Tensor losses = log_target ? exp(target) * (target - input) : xlogy(target, target) - target * input;
  return reduction == "batchmean" ? sum(losses) / at_least_1d(input).size(0) : reduce_losses(losses, reduction);
}

Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, const OptionalTensor& weight,
                            std::string_view reduction) {
  check_floating(input);
  check_same_shape(input, target, "target");
  require_none(logical_not(logical_and(ge(input, 0), le(input, 1))), kInvalidArgument,
               "input must be probabilities from 0 to 1; for logits use binaryCrossEntropyWithLogits");
  // PyTorch keeps a certain, wrong answer finite: the logarithms stop at -100, and the gradient's divisor at 1e-12.
  const auto formula = [](Term p, Term y) { return (y - 1) * maximum(log1p(-p), -100) - y * maximum(log(p), -100); };
  const auto slope = [](Term g, Term p, Term y) { return g * (p - y) / maximum(p * (1 - p), 1e-12); };
  const Tensor losses =
      History("binary_cross_entropy")
          .input(input,
                 [=, p = Saved(input), y = Saved(target)](const Tensor& g) {
                   return pointwise("binary_cross_entropy", Typing::Any, slope, g, *p, *y);
                 })
          .input(target, [p = Saved(input)](const Tensor& g) { return -g * logit(*p, {}, Into::New); })
          .output(pointwise("binary_cross_entropy", Typing::Any, formula, detach(input), detach(target)));
  return reduce_losses(weighted(losses, weight), reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& input, const Tensor& target, const OptionalTensor& weight,
                                        std::string_view reduction, const OptionalTensor& positive_weight) {
  check_same_shape(input, target, "target");
  const auto formula = [&](Term x, Term y, Term positive) {
    return (1 - y) * x + (positive_weight ? (1 + (positive - 1) * y) * log1p_exp(-x) : log1p_exp(-x));
  };
  const Tensor losses = pointwise("binary_cross_entropy_with_logits", Typing::ToFloating, formula, input, target,
                                  or_number(positive_weight, 1));
  return reduce_losses(weighted(losses, weight), reduction);
}

Tensor nll_loss(const Tensor& input, const Tensor& target, const OptionalTensor& weight, int64_t ignore_index,
                std::string_view reduction) {
  return class_index_loss(input, target, weight, ignore_index, reduction, 0);
}

Tensor cross_entropy(const Tensor& input, const Tensor& target, const OptionalTensor& weight, int64_t ignore_index,
                     std::string_view reduction, double label_smoothing) {
  check(label_smoothing >= 0 && label_smoothing <= 1, kInvalidArgument, "labelSmoothing must be from 0 to 1, but is ",
        label_smoothing);
  const int dim = class_dim(input);
  const Tensor log_probabilities = log_softmax(input, dim);
  if (target.shape() != input.shape() || !is_floating(target.dtype())) {
    return class_index_loss(log_probabilities, target, weight, ignore_index, reduction, label_smoothing);
  }
  check_class_weight(input, weight);
  const double floor = label_smoothing / static_cast<double>(input.size(dim));
  const auto formula = [&](Term log_p, Term q) { return -log_p * (q * (1 - label_smoothing) + floor); };
  const Tensor terms = pointwise("cross_entropy", Typing::Any, formula, log_probabilities, target);
  return reduce_losses(sum(by_class_weight(terms, weight), Dims{dim}), reduction);
}

}  // namespace tw
