#include "ops/statistics.h"

#include <cmath>

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/moments.h"

namespace tw {
namespace {

DType floating_type(const Tensor& input) { return is_floating(input.dtype()) ? input.dtype() : default_float; }

/// Half floats would overflow, and round, before the last step.
Tensor widened(const Tensor& input) { return to(input, compute_type(floating_type(input))); }

/// total^(1 / order), with a gradient of zero where the total is zero.
Term root(Term total, double order) {
  const Term safe = where(total, total, 1);
  return where(total, order == 2 ? sqrt(safe) : pow(safe, 1 / order), order > 0 ? 0 : INFINITY);
}

/// The square root of the unscaled sum of squares over `divisor`. It is finite even where that sum is not.
Tensor root_of_squares(std::string_view name, const ScaledMoments& moments, double divisor) {
  const auto formula = [&](Term squares, Term scale) {
    return root(divisor == 1 ? squares : squares / divisor, 2) / scale;
  };
  return pointwise(name, Typing::Any, formula, moments.squares, moments.scale);
}

Dims dims_among(const DimsOrUnbiased& dims) {
  return std::holds_alternative<Dims>(dims) ? std::get<Dims>(dims) : Dims();
}

Tensor dispersion(const Tensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
                  std::optional<double> correction, bool takes_root) {
  check_floating(input);
  if (const auto* flag = std::get_if<bool>(&dims)) unbiased = *flag;
  const Dims reduced = resolve_dims(input, dims_among(dims));
  const Tensor x = widened(input);
  const ScaledMoments moments = moments_of(x, reduced, true);
  const double freedom = std::max(moments.count - correction.value_or(unbiased ? 1 : 0), 0.0);
  const Tensor kept = takes_root ? root_of_squares("std", moments, freedom) : variance_of(x, moments, freedom);
  return to(drop_reduced(kept, reduced, keepdim), input.dtype());
}

}  // namespace

Tensor count_nonzero(const Tensor& input, const ReducedDims& dims) { return sum(ne(input, 0), dims); }

Tensor logsumexp(const Tensor& input, const ReducedDims& dims, bool keepdim) {
  const Tensor x = widened(input);
  const Dims reduced = resolve_dims(x, dims);
  if (x.numel() == 0) return to(log(sum(x, reduced, keepdim)), floating_type(input));
  const auto finite = [](Term peak) { return where(isfinite(peak), peak, 0); };
  const Tensor shift = pointwise("logsumexp", Typing::Any, finite, amax(detach(x), reduced, true));
  const Tensor terms =
      pointwise("logsumexp", Typing::Any, [](Term value, Term by) { return exp(value - by); }, x, shift);
  return to(drop_reduced(log(sum(terms, reduced, true)) + shift, reduced, keepdim), floating_type(input));
}

Tensor sum_square(const Tensor& input, const ReducedDims& dims, bool keepdim) {
  const DType dtype = accumulation_type(input, {});
  return to(sum(square(to(input, compute_type(dtype))), dims, keepdim), dtype);
}

Tensor mean_square(const Tensor& input, const ReducedDims& dims, bool keepdim) {
  return to(mean(square(widened(input)), dims, keepdim), floating_type(input));
}

Tensor log_sum(const Tensor& input, const ReducedDims& dims, bool keepdim) {
  return to(log(sum(widened(input), dims, keepdim)), floating_type(input));
}

Tensor var(const Tensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
           std::optional<double> correction) {
  return dispersion(input, dims, unbiased, keepdim, correction, false);
}

Tensor standard_deviation(const Tensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
                          std::optional<double> correction) {
  return dispersion(input, dims, unbiased, keepdim, correction, true);
}

Tensor vector_norm(const Tensor& input, double order, const ReducedDims& dims, bool keepdim, MaybeDType dtype) {
  const Tensor converted = to(input, dtype.value_or(input.dtype()));
  check_floating(converted);
  const Tensor x = widened(converted);
  const auto norm = [&] {
    if (std::isinf(order)) return (order > 0 ? amax : amin)(abs(x), dims, keepdim);
    if (order == 0)
      return sum(pointwise("vector_norm", Typing::Any, [](Term v) { return ne(v, 0); }, x), dims, keepdim);
    if (order == 1) return sum(abs(x), dims, keepdim);
    if (order == 2) {
      const Dims reduced = resolve_dims(x, dims);
      return drop_reduced(root_of_squares("vector_norm", moments_of(x, reduced, false), 1), reduced, keepdim);
    }
    const auto raised = [&](Term v) { return where(v, pow(abs(where(v, v, 1)), order), order > 0 ? 0 : INFINITY); };
    const Tensor total = sum(pointwise("vector_norm", Typing::Any, raised, x), dims, keepdim);
    return pointwise("vector_norm", Typing::Any, [&](Term each) { return root(each, order); }, total);
  };
  return to(norm(), converted.dtype());
}

Tensors var_mean(const Tensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
                 std::optional<double> correction) {
  return {var(input, dims, unbiased, keepdim, correction), mean(input, dims_among(dims), keepdim)};
}

Tensors std_mean(const Tensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
                 std::optional<double> correction) {
  return {standard_deviation(input, dims, unbiased, keepdim, correction), mean(input, dims_among(dims), keepdim)};
}

Tensors aminmax(const Tensor& input, const ReducedDims& dims, bool keepdim) {
  return {amin(input, dims, keepdim), amax(input, dims, keepdim)};
}

Tensor nansum(const Tensor& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype) {
  return sum(
      pointwise("nansum", Typing::Any, [](Term x) { return where(isnan(x), 0, x); }, input), dims, keepdim, dtype);
}

Tensor nanmean(const Tensor& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype) {
  const Tensor values = to(input, dtype.value_or(input.dtype()));
  check_floating(values);
  return to(nansum(widened(values), dims, keepdim, {}) / sum(eq(values, values), dims, keepdim), values.dtype());
}

}  // namespace tw
