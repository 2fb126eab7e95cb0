#include "ops/losses.h"

#include "ops/activations.h"
#include "ops/copying.h"
#include "ops/indexing.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace tw {
namespace {

/// With `weights`, a mean is divided by their sum and not by the count.
Tensor reduce_losses(const Tensor& losses, std::string_view reduction, const Tensor& weights = {}) {
  switch (choose("reduction", reduction, {"none", "sum", "mean"})) {
    case 0: return losses;
    case 1: return sum(losses);
    default: return weights ? sum(losses) / sum(weights) : mean(losses);
  }
}

int class_dim(const Tensor& input) {
  check_floating(input);
  check(input.rank() > 0, kShapeMismatch, "input must be [classes] or [batch, classes, ...], but is 0-d");
  return input.rank() > 1 ? 1 : 0;
}

/// `values` times the weight of each class, if there are weights.
Tensor by_class_weight(const Tensor& values, const Tensor& weight) {
  if (!weight) return values;
  const int dim = class_dim(values);
  return values * view(weight, Dims::filled(values.rank(), 1).with(dim, values.size(dim)));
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
  const auto weighted = [](Term p, Term w, Term counted) { return where(counted, -p * w, 0); };
  Tensor losses = pointwise("nll_loss", Typing::Any, weighted, picked, weights, counts);
  if (smoothing > 0) {
    const Tensor uniform = -sum(by_class_weight(log_probabilities, weight), Dims{dim}) / classes;
    losses = losses * (1 - smoothing) + where(counts, uniform, 0) * smoothing;
  }
  return reduce_losses(losses, reduction, weights);
}

}  // namespace

Tensor mse_loss(const Tensor& input, const Tensor& target, std::string_view reduction) {
  const auto formula = [](Term x, Term y) {
    const Term error = x - y;
    return error * error;
  };
  return reduce_losses(pointwise("mse_loss", Typing::ToFloating, formula, input, target), reduction);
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
