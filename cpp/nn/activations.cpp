#include "nn/activations.h"

#include <numbers>

#include "ops/copying.h"
#include "ops/softmax.h"
#include "ops/views.h"

namespace tw {
namespace {

// A branch that is not taken still has its gradient multiplied by zero, so none may overflow.
Term exponential_unit(Term x, double scale, double depth, double rate) {
  return where(gt(x, 0), x * scale, expm1(where(gt(x, 0), 0, x) * rate) * (scale * depth));
}

Term swish(Term x) { return x * sigmoid(x); }
Term hard_swish(Term x) { return x * (bounded(x + 3, 0, 6) / 6); }
Term exact_gelu(Term x) { return x * ndtr(x); }

template <class Formula>
Tensor activate(std::string_view name, const Tensor& input, Into into, const Formula& formula) {
  check_floating(input);
  return pointwise(name, Typing::Any, into, formula, input);
}

}  // namespace

Term log1p_exp(Term x) { return where(gt(x, 0), x, 0) + log1p(exp(where(gt(x, 0), -x, x))); }

Expression named_activation(const std::optional<std::string>& name) {
  if (!name) return Expression::identity();
  constexpr std::array<Term (*)(Term), 7> kFormulas{[](Term x) { return relu(x); },
                                                    [](Term x) { return bounded(x, 0, 6); },
                                                    [](Term x) { return sigmoid(x); },
                                                    [](Term x) { return tanh(x); },
                                                    swish,
                                                    hard_swish,
                                                    exact_gelu};
  return expression_of<1>(
      kFormulas[choose("activation", *name, {"relu", "relu6", "sigmoid", "tanh", "silu", "hardswish", "gelu"})]);
}

Tensor celu(const Tensor& input, double alpha, Into into) {
  check(alpha != 0, kInvalidArgument, "alpha must not be 0");
  return activate("celu", input, into, [&](Term x) { return exponential_unit(x, 1, alpha, 1 / alpha); });
}

Tensor elu(const Tensor& input, double alpha, Into into) {
  return activate("elu", input, into, [&](Term x) { return exponential_unit(x, 1, alpha, 1); });
}

Tensor selu(const Tensor& input, Into into) {
  return activate("selu", input, into,
                  [](Term x) { return exponential_unit(x, 1.0507009873554805, 1.6732632423543772, 1); });
}

Tensor gelu(const Tensor& input, std::string_view approximate) {
  if (choose("approximate", approximate, {"none", "tanh"}) == 0) return activate("gelu", input, Into::New, exact_gelu);
  static constexpr double kSlope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return activate("gelu", input, Into::New,
                  [](Term x) { return x * sigmoid(x * (kSlope + x * x * (kSlope * 0.044715))); });
}

Tensor glu(const Tensor& input, int64_t dim) {
  check_floating(input);
  const int d = existing_dim(input, dim);
  check(input.size(d) % 2 == 0, kShapeMismatch, "dimension ", d, " of shape ", input.shape(), " cannot be halved");
  const int64_t half = input.size(d) / 2;
  return pointwise(
      "glu", Typing::Any, [](Term x, Term gate) { return x * sigmoid(gate); }, slice(input, d, 0, half),
      slice(input, d, half, half));
}

Tensor hardsigmoid(const Tensor& input, double alpha, double beta, Into into) {
  return activate("hardsigmoid", input, into, [&](Term x) { return bounded(x * alpha + beta, 0, 1); });
}

Tensor hardswish(const Tensor& input, Into into) { return activate("hardswish", input, into, hard_swish); }

Tensor hardtanh(const Tensor& input, Scalar min, Scalar max, Into into) {
  check(min.as<double>() <= max.as<double>(), kInvalidArgument, "minVal ", min, " is above maxVal ", max);
  const Scalar low = is_unsigned(input.dtype()) ? Scalar(std::max(min.as<double>(), 0.0)) : min;
  return pointwise("hardtanh", Typing::Numeric, into, [&](Term x) { return bounded(x, low, max); }, input);
}

Tensor relu6(const Tensor& input, Into into) { return hardtanh(input, 0, 6, into); }

Tensor leaky_relu(const Tensor& input, double negative_slope, Into into) {
  return activate("leaky_relu", input, into, [&](Term x) { return where(gt(x, 0), x, x * negative_slope); });
}

Tensor prelu(const Tensor& input, const Tensor& weight) {
  check_alike({input, weight});
  check(weight.rank() <= 1 && (weight.numel() == 1 || (input.rank() > 1 && weight.numel() == input.size(1))),
        kShapeMismatch, "a weight of shape ", weight.shape(), " is neither one value nor one for each channel of ",
        input.shape());
  const Tensor slopes = weight.numel() == 1 ? view(weight, {}) : along(weight, 1, input.rank());
  return pointwise(
      "prelu", Typing::Numeric, [](Term x, Term slope) { return where(gt(x, 0), x, x * slope); }, input, slopes);
}

Tensor logsigmoid(const Tensor& input) {
  return activate("logsigmoid", input, Into::New, [](Term x) { return -log1p_exp(-x); });
}

Tensor mish(const Tensor& input, Into into) {
  return activate("mish", input, into, [](Term x) { return x * tanh(log1p_exp(x)); });
}

Tensor silu(const Tensor& input, Into into) { return activate("silu", input, into, swish); }

Tensor softplus(const Tensor& input, double beta, double threshold) {
  const auto formula = [&](Term x) {
    const Term scaled = x * beta;
    return where(gt(scaled, threshold), x, log1p_exp(scaled) / beta);
  };
  return activate("softplus", input, Into::New, formula);
}

Tensor softsign(const Tensor& input) {
  return pointwise("softsign", Typing::ToFloating, [](Term x) { return x / (1 + abs(x)); }, input);
}

Tensor hardshrink(const Tensor& input, double lambda) {
  return activate("hardshrink", input, Into::New, [&](Term x) { return where(le(abs(x), lambda), 0, x); });
}

Tensor softshrink(const Tensor& input, double lambda) {
  check(lambda >= 0, kInvalidArgument, "lambd must not be negative, but is ", lambda);
  return activate("softshrink", input, Into::New,
                  [&](Term x) { return where(le(abs(x), lambda), 0, x - sign(x) * lambda); });
}

Tensor tanhshrink(const Tensor& input) {
  return pointwise("tanhshrink", Typing::ToFloating, [](Term x) { return x - tanh(x); }, input);
}

Tensor threshold(const Tensor& input, Scalar limit, Scalar value, Into into) {
  return pointwise("threshold", Typing::Numeric, into, [&](Term x) { return where(le(x, limit), value, x); }, input);
}

Tensor softmin(const Tensor& input, int64_t dim, MaybeDType dtype) { return softmax(-input, dim, dtype); }

}  // namespace tw
