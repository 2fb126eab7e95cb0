#include "nn/normalization.h"

#include <cfloat>

#include "nn/activations.h"
#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/moments.h"
#include "ops/statistics.h"
#include "ops/views.h"

namespace tw {
namespace {

/// (input - mean) / sqrt(variance + eps) * weight + bias, in one pass over `input`.
Tensor normalise(const Tensor& input, const Tensor& mean, const Tensor& variance, const Tensor& weight,
                 const Tensor& bias, double eps) {
  const auto gain = [&](Term v, Term w) { return w * rsqrt(v + eps); };
  const Tensor gains = pointwise("normalise", Typing::Any, gain, variance, or_number(weight, 1));
  const auto formula = [](Term x, Term m, Term g, Term b) { return (x - m) * g + b; };
  return pointwise("normalise", Typing::Any, formula, input, mean, gains, or_number(bias, 0));
}

/// What a scaled deviation is multiplied by: weight / sqrt(variance + eps), in the units of `moments`.
Tensor gain_of(const ScaledMoments& moments, const Tensor& weight, double eps) {
  const auto formula = [&](Term squares, Term scale, Term w) {
    return w * rsqrt(squares / std::max(moments.count, 1.0) + eps * scale * scale);
  };
  return pointwise("normalise", Typing::Any, formula, moments.squares, moments.scale, or_number(weight, 1));
}

/// The same with the input's own moments, for a weight and a bias that are far smaller than the input.
Tensor normalise(const Tensor& input, const ScaledMoments& moments, const Tensor& weight, const Tensor& bias,
                 double eps) {
  const Tensor gain = gain_of(moments, weight, eps);
  const auto less_residual = [](Term b, Term r, Term g) { return b - r * g; };
  const Tensor offset = pointwise("normalise", Typing::Any, less_residual, or_number(bias, 0), moments.residual, gain);
  const auto formula = [](Term x, Term s, Term m, Term g, Term b) { return (x * s - m) * g + b; };
  return pointwise("normalise", Typing::Any, formula, input, moments.scale, moments.mean, gain, offset);
}

/// A per-channel tensor, which may be undefined, shaped to broadcast against `input`.
Tensor per_channel(const Tensor& values, const Tensor& input, std::string_view name) {
  if (!values) return {};
  check(values.shape() == Dims{input.size(1)}, kShapeMismatch, name, " must have shape [", input.size(1),
        "] for an input of shape ", input.shape(), ", but has ", values.shape());
  return to(along(values, 1, input.rank()), compute_type(input.dtype()));
}

/// Updates an exponential moving average with the batch's mean of `observed`.
void update_running(const Tensor& running, const Tensor& observed, double momentum) {
  const Tensor over_batch = mean(reshape(observed, {-1, running.numel()}), Dims{0});
  scaled_add(running, over_batch, momentum, 1 - momentum, Into::FirstOperand);
}

/// The input in the type that statistics are taken in.
Tensor widened(const Tensor& input) {
  check_floating(input);
  return to(input, compute_type(input.dtype()));
}

void check_has_channels(const Tensor& input) {
  check(input.rank() >= 2, kShapeMismatch, "input must be [batch, channels, ...], but has shape ", input.shape());
}

struct ChannelTensors {
  Tensor running_mean;
  Tensor running_var;
  Tensor weight;
  Tensor bias;
};

/// Batch and instance normalisation, which differ in whether the statistics span the batch.
Tensor normalise_channels(const Tensor& input, const ChannelTensors& tensors, bool measures, bool spans_batch,
                          double momentum, double eps) {
  const auto& [running_mean, running_var, weight, bias] = tensors;
  check_has_channels(input);
  common_device({input, running_mean, running_var, weight, bias});
  check(measures || (running_mean && running_var), kInvalidArgument,
        "runningMean and runningVar are needed, unless the input's own statistics are used");
  const Tensor x = widened(input);
  const Tensor scale = per_channel(weight, input, "weight");
  const Tensor shift = per_channel(bias, input, "bias");
  const Tensor known_mean = per_channel(running_mean, input, "runningMean");
  const Tensor known_variance = per_channel(running_var, input, "runningVar");
  if (!measures) return to(normalise(x, known_mean, known_variance, scale, shift, eps), input.dtype());

  const Dims dims = (spans_batch ? Dims{0} : Dims()) + Dims::iota(input.rank()).from(2);
  check(reduced_count(input, dims) > 1 || input.numel() == 0, kShapeMismatch,
        "statistics need more than one value per channel, but got shape ", input.shape());
  const ScaledMoments moments = moments_of(x, dims, true, eps);
  if (input.numel() > 0) {
    const GradMode untracked(false);
    if (running_mean) update_running(running_mean, moments.mean / moments.scale, momentum);
    if (running_var) update_running(running_var, variance_of(x, moments, moments.count - 1), momentum);
  }
  return to(normalise(x, moments, scale, shift, eps), input.dtype());
}

/// The last dimensions, which must have `shape`, as must the defined `parameters`.
Dims trailing_dims(const Tensor& input, const Dims& shape, std::initializer_list<Tensor> parameters) {
  const int first = input.rank() - shape.size();
  check(!shape.empty() && first >= 0 && input.shape().from(first) == shape, kShapeMismatch, "shape ", input.shape(),
        " does not end in ", shape);
  for (const Tensor& parameter : parameters) {
    check(!parameter || parameter.shape() == shape, kShapeMismatch, "weight and bias must have shape ", shape);
  }
  return Dims::iota(input.rank()).from(first);
}

/// The `Normalize` command has no gradient, and takes only parameters on the input's device.
bool can_normalise_rows(const Tensor& x, std::initializer_list<Tensor> parameters) {
  return !is_tracked(x) && x.numel() > 0 && std::ranges::all_of(parameters, [&](const Tensor& each) {
    return !each || (!is_tracked(each) && each.device() == x.device());
  });
}

Tensor normalise_rows(const Tensor& x, int64_t size, bool centred, double eps, const Tensor& weight,
                      const Tensor& bias) {
  const auto packed = [&](const Tensor& tensor, const Dims& shape) {
    return tensor ? *contiguous(tensor.view(), x.dtype()).reshape(shape) : View();
  };
  const Dims rows{x.numel() / size, size};
  Tensor out = empty(x.shape(), x.dtype(), x.device());
  dispatch(Normalize{centred, eps, packed(x, rows), packed(weight, {size}), packed(bias, {size}), packed(out, rows)});
  return out;
}

/// (x - mean) / sqrt(variance + eps). Its gradient is one formula, in fewer passes than going through the moments.
Tensor standardize(const Tensor& x, const Dims& dims, bool centred, double eps) {
  const ScaledMoments moments = moments_of(x, dims, centred, eps);
  const Tensor gain = gain_of(moments, {}, eps);
  const Tensor result = [&] {
    const GradMode untracked(false);
    const auto scaled = [](Term value, Term s, Term k) { return value * s * k; };
    if (!centred) return pointwise("standardize", Typing::Any, scaled, x, moments.scale, gain);
    const auto formula = [](Term value, Term s, Term m, Term r, Term k) { return (value * s - m - r) * k; };
    return pointwise("standardize", Typing::Any, formula, x, moments.scale, moments.mean, moments.residual, gain);
  }();
  const auto gradient = [dims, centred, share = 1 / moments.count, scale = moments.scale, gain = Saved(gain),
                         y = Saved::output(result)](const Tensor& g) {
    const auto formula = [&](Term each, Term out, Term total, Term along_out, Term factor) {
      return ((centred ? each - total : each) - out * along_out) * factor;
    };
    const Tensor total = centred ? sum(g, dims, true) * share : Tensor(Operand(0));
    return pointwise("standardize", Typing::Any, formula, g, *y, total, sum(g * *y, dims, true) * share, *gain * scale);
  };
  return History("standardize").input(x, gradient).output(result);
}

/// Layer normalisation, or RMS normalisation if not `centred`.
Tensor normalise_trailing(const Tensor& input, const Dims& shape, bool centred, const Tensor& weight,
                          const Tensor& bias, double eps) {
  const Tensor x = widened(input);
  const Dims dims = trailing_dims(input, shape, {weight, bias});
  if (can_normalise_rows(x, {weight, bias})) {
    return to(normalise_rows(x, numel(shape), centred, eps, weight, bias), input.dtype());
  }
  // This runs even with no weight, so that the caller may overwrite the result without spoiling the gradient.
  const auto affine = [&](Term y, Term w, Term b) { return bias ? y * w + b : y * w; };
  return to(pointwise(centred ? "layer_norm" : "rms_norm", Typing::Any, affine, standardize(x, dims, centred, eps),
                      or_number(weight, 1), or_number(bias, 0)),
            input.dtype());
}

}  // namespace

Tensor batch_norm(const Tensor& input, const OptionalTensor& running_mean, const OptionalTensor& running_var,
                  const OptionalTensor& weight, const OptionalTensor& bias, bool training, double momentum,
                  double eps) {
  return normalise_channels(input, {running_mean, running_var, weight, bias}, training, true, momentum, eps);
}

Tensor instance_norm(const Tensor& input, const OptionalTensor& running_mean, const OptionalTensor& running_var,
                     const OptionalTensor& weight, const OptionalTensor& bias, bool use_input_stats, double momentum,
                     double eps) {
  return normalise_channels(input, {running_mean, running_var, weight, bias}, use_input_stats, false, momentum, eps);
}

Tensor group_norm(const Tensor& input, int64_t groups, const OptionalTensor& weight, const OptionalTensor& bias,
                  double eps) {
  check_has_channels(input);
  check(groups > 0 && input.size(1) % groups == 0, kShapeMismatch, input.size(1), " channels do not split into ",
        groups, " groups");
  const auto split = [&](const Tensor& tensor) {
    return tensor ? unflatten(tensor, 1, {groups, input.size(1) / groups}) : tensor;
  };
  const Tensor x = split(widened(input));
  const Tensor out =
      normalise(x, moments_of(x, Dims::iota(x.rank()).from(2), true, eps), split(per_channel(weight, input, "weight")),
                split(per_channel(bias, input, "bias")), eps);
  return to(flatten(out, 1, 2), input.dtype());
}

Tensor layer_norm(const Tensor& input, const Dims& normalized_shape, const OptionalTensor& weight,
                  const OptionalTensor& bias, double eps) {
  return normalise_trailing(input, normalized_shape, true, weight, bias, eps);
}

Tensor rms_norm(const Tensor& input, const Dims& normalized_shape, const OptionalTensor& weight,
                std::optional<double> eps) {
  const double fallback = input.dtype() == DType::Float64 ? DBL_EPSILON : FLT_EPSILON;
  return normalise_trailing(input, normalized_shape, false, weight, {}, eps.value_or(fallback));
}

Tensor normalize(const Tensor& input, double p, const Dims& dims, double eps) {
  const Tensor x = widened(input);
  return to(x / clamp(vector_norm(x, p, dims, true), eps, {}), input.dtype());
}

Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, int64_t dim, double eps) {
  const Dims shape = broadcast_shapes(x1.shape(), x2.shape());
  const auto unit = [&](const Tensor& x) { return normalize(expand(widened(x), shape), 2, {dim}, eps); };
  return to(sum(unit(x1) * unit(x2), Dims{dim}), promote(x1.dtype(), x2.dtype()));
}

Tensor batch_norm_inference(const Tensor& input, const Tensor& mean, const OptionalTensor& variance,
                            const OptionalTensor& scale, const OptionalTensor& bias, double eps,
                            const std::optional<Dims>& reduce_dims, const std::optional<std::string>& activation,
                            MaybeDType dtype, const OptionalTensor& inv_variance, const OptionalTensor& out) {
  check_floating(input);
  check(static_cast<bool>(variance) != static_cast<bool>(inv_variance), kInvalidArgument,
        "give either variance or invVariance");
  if (!reduce_dims) check_has_channels(input);
  const Dims reduced = reduce_dims ? wrap_dims(*reduce_dims, input.rank()) : Dims{0} + Dims::iota(input.rank()).from(2);
  Dims kept = input.shape();
  for (const int64_t d : reduced) kept[d] = 1;
  const auto parameter = [&](const Tensor& values, int fallback) -> Tensor {
    if (!values) return Operand(fallback);
    return to(values.rank() == input.rank() ? expand(values, kept) : reshape(values, kept),
              compute_type(promote(values.dtype(), input.dtype())));
  };
  const Tensor gain =
      parameter(scale, 1) * (variance ? rsqrt(parameter(variance, 0) + eps) : parameter(inv_variance, 0));
  const std::array<Tensor, 4> operands{input, parameter(mean, 0), gain, parameter(bias, 0)};
  const Expression function = named_activation(activation);
  const auto formula = [&](Term x, Term m, Term g, Term b) { return ((x - m) * g + b).through(function); };

  const Tensor target = out ? Tensor(out) : empty_like(input, dtype);
  check_floating(target);
  check(target.dtype() == dtype.value_or(target.dtype()), kInvalidDType, "out is ", target.dtype(),
        ", which is not the dtype asked for");
  return pointwise_into(target, "batch_norm_inference", expression_of<4>(formula), operands);
}

}  // namespace tw
