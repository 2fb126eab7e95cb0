#include "ops/normalization.h"

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace tw {
namespace {

struct Moments {
  Tensor mean;
  Tensor variance;
};

Moments moments_of(const Tensor& input, const Dims& dims) {
  const Tensor centre = mean(input, dims, true);
  const auto squared_distance = [](Term x, Term m) {
    const Term distance = x - m;
    return distance * distance;
  };
  return {centre, mean(pointwise("variance", Typing::Any, squared_distance, input, centre), dims, true)};
}

/// (input - mean) / sqrt(variance + eps) * weight + bias, in one pass over `input`.
Tensor normalise(const Tensor& input, const Moments& moments, const Tensor& weight, const Tensor& bias, double eps) {
  const auto gain = [&](Term variance, Term w) { return w * rsqrt(variance + eps); };
  const Tensor scale = pointwise("normalise", Typing::Any, gain, moments.variance, weight ? weight : Operand(1));
  const auto formula = [](Term x, Term m, Term s, Term b) { return (x - m) * s + b; };
  return pointwise("normalise", Typing::Any, formula, input, moments.mean, scale, bias ? bias : Operand(0));
}

/// A per-channel tensor, which may be undefined, shaped to broadcast against `input`.
Tensor per_channel(const Tensor& values, const Tensor& input, std::string_view name) {
  if (!values) return {};
  check(values.shape() == Dims{input.size(1)}, kShapeMismatch, name, " must have shape [", input.size(1),
        "] for an input of shape ", input.shape(), ", but has ", values.shape());
  return to(view(values, Dims::filled(input.rank(), 1).with(1, input.size(1))), compute_type(input.dtype()));
}

void move_towards(const Tensor& running, const Tensor& observed, double momentum, double correction) {
  if (!running) return;
  const GradMode untracked(false);
  scaled_add(running, flatten(observed), momentum * correction, 1 - momentum, Into::FirstOperand);
}

}  // namespace

Tensor batch_norm(const Tensor& input, const OptionalTensor& running_mean, const OptionalTensor& running_var,
                  const OptionalTensor& weight, const OptionalTensor& bias, bool training, double momentum,
                  double eps) {
  check_floating(input);
  check(input.rank() >= 2, kShapeMismatch, "input must be [batch, channels, ...], but has shape ", input.shape());
  common_device({input, running_mean, running_var, weight, bias});
  const Tensor scale = per_channel(weight, input, "weight");
  const Tensor shift = per_channel(bias, input, "bias");
  Moments moments{per_channel(running_mean, input, "runningMean"), per_channel(running_var, input, "runningVar")};
  check(training || (running_mean && running_var), kInvalidArgument,
        "runningMean and runningVar are needed unless training");

  const Tensor x = to(input, compute_type(input.dtype()));
  if (training && input.numel() > 0) {
    Dims dims = Dims::iota(input.rank());
    dims.erase(1);
    const auto count = static_cast<double>(reduced_count(input, dims));
    check(count > 1, kShapeMismatch, "training needs more than one value per channel, but got shape ", input.shape());
    moments = moments_of(x, dims);
    move_towards(running_mean, moments.mean, momentum, 1);
    move_towards(running_var, moments.variance, momentum, count / (count - 1));
  }
  return moments.mean ? to(normalise(x, moments, scale, shift, eps), input.dtype()) : clone(input);
}

}  // namespace tw
