#include "ops/quantile.h"

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/indexing.h"
#include "ops/ordering.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace tw {
namespace {

enum class Interpolation : uint8_t { Linear, Lower, Higher, Midpoint, Nearest };

/// The fractional place of each quantile in each of the `sorted` rows, which have their NaNs at the end.
Tensor quantile_ranks(const Tensor& sorted, const Tensor& fractions, bool ignores_nan) {
  const int64_t last = sorted.size(-1) - 1;
  // float32 cannot name every place in a longer row.
  const DType dtype = last <= 1 << 24 ? sorted.dtype() : DType::Float64;
  const auto formula = [&](Term q, Term nans) {
    return ignores_nan ? q * relu(last - nans) : where(nans, last, q * last);
  };
  return pointwise("quantile", Typing::Any, formula, to(fractions, dtype, sorted.device()),
                   sum(isnan(sorted), Dims{-1}, true));
}

Tensor values_at_ranks(const Tensor& sorted, const Tensor& ranks, Interpolation interpolation) {
  const auto at = [&](const Tensor& places) {
    return gather_unchecked(sorted, sorted.rank() - 1, to(detach(places), DType::Int32));
  };
  if (interpolation == Interpolation::Higher) return at(ceil(ranks));
  if (interpolation == Interpolation::Nearest) return at(round(ranks));
  if (interpolation == Interpolation::Lower) return at(ranks);
  const Operand weight = interpolation == Interpolation::Linear ? Operand(frac(ranks, Into::New)) : Operand(0.5);
  return lerp(at(ranks), at(ceil(ranks)), weight, Into::New);
}

Tensor quantiles(const Tensor& input, const Operand& q, std::optional<int64_t> dim, bool keepdim,
                 std::string_view interpolation, bool ignores_nan) {
  const int method = choose("interpolation", interpolation, {"linear", "lower", "higher", "midpoint", "nearest"});
  check_floating(input);
  check(input.numel() > 0, kShapeMismatch, "shape ", input.shape(), " has no elements to choose from");
  check(q.rank() <= 1, kShapeMismatch, "q must be a number or 1-d, but has shape ", q.shape());
  common_device({input, q});
  require_none(logical_not(logical_and(ge(q, 0), le(q, 1))), kInvalidArgument, "q must be from 0 to 1");

  const Dims reduced = resolve_dims(input, dim ? Dims{*dim} : Dims());
  const Tensor rows = reduced.size() == 1 ? movedim(input, reduced, {-1}) : flatten(input);
  const Tensor sorted = sort(to(rows, compute_type(input.dtype())), -1, false)[0];
  const Tensor ranks = quantile_ranks(sorted, at_least_1d(q), ignores_nan);
  const Tensor values = values_at_ranks(sorted, ranks, static_cast<Interpolation>(method));
  Dims shape = q.shape();
  for (int d = 0; d < input.rank(); ++d) {
    if (keepdim || !reduced.contains(d)) shape.push_back(reduced.contains(d) ? 1 : input.size(d));
  }
  return to(reshape(movedim(values, {-1}, {0}), shape), input.dtype());
}

}  // namespace

Tensor quantile(const Tensor& input, const Operand& q, std::optional<int64_t> dim, bool keepdim,
                std::string_view interpolation) {
  return quantiles(input, q, dim, keepdim, interpolation, false);
}

Tensor nanquantile(const Tensor& input, const Operand& q, std::optional<int64_t> dim, bool keepdim,
                   std::string_view interpolation) {
  return quantiles(input, q, dim, keepdim, interpolation, true);
}

}  // namespace tw
