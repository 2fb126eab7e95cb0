#include "ops/statistics.h"

#include <cmath>

#include "ops/arithmetic.h"
#include "ops/copying.h"

namespace tw {
namespace {

DType floating_type(const Tensor& input) { return is_floating(input.dtype()) ? input.dtype() : DType::Float32; }

/// Half floats would overflow, and round, before the last step.
Tensor widened(const Tensor& input) { return to(input, compute_type(floating_type(input))); }

/// total^(1 / order), with a gradient of zero where the total is zero.
Tensor root(const Tensor& total, double order) {
  const auto formula = [&](Term x) {
    const Term safe = where(x, x, 1);
    return where(x, order == 2 ? sqrt(safe) : pow(safe, 1 / order), order > 0 ? 0 : INFINITY);
  };
  return pointwise("root", Typing::Any, formula, total);
}

Tensor wide_variance(const Tensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
                     std::optional<double> correction) {
  check_floating(input);
  if (const auto* flag = std::get_if<bool>(&dims)) unbiased = *flag;
  const Dims reduced = resolve_dims(input, std::holds_alternative<Dims>(dims) ? std::get<Dims>(dims) : Dims());
  const Tensor x = widened(input);
  const double freedom = static_cast<double>(reduced_count(x, reduced)) - correction.value_or(unbiased ? 1 : 0);
  return sum(squared_distance(x, mean(x, reduced, true)), reduced, keepdim) / std::max(freedom, 0.0);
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
  return to(wide_variance(input, dims, unbiased, keepdim, correction), input.dtype());
}

Tensor standard_deviation(const Tensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
                          std::optional<double> correction) {
  return to(root(wide_variance(input, dims, unbiased, keepdim, correction), 2), input.dtype());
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
    if (order == 2) return root(sum(square(x), dims, keepdim), order);
    const auto raised = [&](Term v) { return where(v, pow(abs(where(v, v, 1)), order), order > 0 ? 0 : INFINITY); };
    return root(sum(pointwise("vector_norm", Typing::Any, raised, x), dims, keepdim), order);
  };
  return to(norm(), converted.dtype());
}

}  // namespace tw
