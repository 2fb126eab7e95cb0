#include "ops/histograms.h"

#include <cmath>

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/differences.h"
#include "ops/indexing.h"
#include "ops/ordering.h"
#include "ops/pointwise.h"
#include "ops/reductions.h"
#include "ops/scattering.h"
#include "ops/views.h"

namespace tw {
namespace {

struct Interval {
  Tensor low;
  Tensor high;
};

/// `range` if it is given, and otherwise that of `values`. One with no width grows by `margin` at each end.
Interval histogram_range(const Tensor& values, std::optional<std::array<double, 2>> range, double margin) {
  if (range) {
    const auto [low, high] = *range;
    check(std::isfinite(low) && std::isfinite(high) && low <= high, kInvalidArgument,
          "the range must be finite and ascending, but is from ", low, " to ", high);
  }
  const auto bound = [&](double value) { return full({}, value, values.dtype(), values.device()); };
  const Tensor low = range ? bound((*range)[0]) : amin(values);
  const Tensor high = range ? bound((*range)[1]) : amax(values);
  if (!range) require_none(logical_not(isfinite(values)), kInvalidArgument, "values that are not finite need a range");
  const Tensor growth = to(eq(low, high), values.dtype()) * margin;
  return {low - growth, high + growth};
}

/// The total weight in each bin, or without `weights`, the int32 count. Values outside `range` are left out, and its
/// upper end falls in the last bin.
Tensor tally(const Tensor& values, const Interval& range, const Tensor& places, int64_t bins, const Tensor& weights) {
  const Tensor inside = logical_and(ge(values, range.low), le(values, range.high));
  const Tensor index = clip(to(where(inside, places, 0), DType::Int32), 0, bins - 1);
  const Tensor amounts = weights ? where(inside, weights, 0) : to(inside, DType::Int32);
  return scatter_unchecked(zeros({bins}, amounts.dtype(), values.device()), 0, index, amounts, Reduction::Sum);
}

/// Like `linspace`, between ends that are tensors.
Tensor even_edges(const Interval& range, int64_t bins) {
  const auto formula = [&](Term i, Term low, Term high) {
    const Term step = (high - low) / bins;
    return where(lt(i, (bins + 1) / 2), low + i * step, high - (bins - i) * step);
  };
  return pointwise("histogram", Typing::Any, formula, iota(bins + 1, range.low.device()), range.low, range.high);
}

}  // namespace

Tensor bucketize(const Operand& input, const Tensor& boundaries, bool out_int32, bool right) {
  check_rank(boundaries, 1, "boundaries");
  return searchsorted(boundaries, input, out_int32, right);
}

Tensor isin(const Operand& elements, const Operand& candidates, bool /*assume_unique*/, bool invert) {
  if (candidates.rank() == 0) return invert ? ne(elements, candidates) : eq(elements, candidates);
  const Device device = common_device({elements, candidates});
  if (candidates.numel() == 0) return full(elements.shape(), invert, DType::Bool, device);
  const Tensor sorted = sort(flatten(detach(candidates)), 0, false)[0];
  // NaNs are sorted last, but would not compare as the largest.
  const Tensor keys = is_floating(sorted.dtype()) ? where(isnan(sorted), INFINITY, sorted) : sorted;
  const Tensor places = minimum(searchsorted(keys, elements, true), sorted.numel() - 1);
  const Tensor nearest = gather_unchecked(sorted, 0, flatten(places));
  const Tensor wanted = elements.rank() > 0 ? flatten(elements) : Tensor(elements);
  return view(invert ? ne(nearest, wanted) : eq(nearest, wanted), elements.shape());
}

Tensor histc(const Tensor& input, int64_t bins, double min, double max) {
  per_dimension({bins}, 1, "bins", 1);
  const DType wide = is_floating(input.dtype()) ? compute_type(input.dtype()) : widest_float(input.device());
  const Tensor values = to(flatten(detach(input)), wide);
  const bool is_given = min != max || input.numel() == 0;
  const Interval range = histogram_range(values, is_given ? std::optional(std::array{min, max}) : std::nullopt, 1);
  // `quotient` is exact where a GPU's division may fall just short of a whole number.
  const auto place = [&](Term x, Term low, Term high) { return quotient((x - low) * bins, high - low); };
  const Tensor places = pointwise("histc", Typing::Any, place, values, range.low, range.high);
  return to(tally(values, range, places, bins, {}), input.dtype());
}

Tensors histogram(const Tensor& input, const std::variant<int64_t, Tensor>& bins,
                  const std::optional<std::vector<double>>& range, const OptionalTensor& weight, bool density) {
  const GradMode untracked(false);
  check_floating(input);
  check_alike({input, weight});
  check(!weight || weight.numel() == input.numel(), kShapeMismatch, "weight must have the input's shape, ",
        input.shape());
  const Tensor values = to(flatten(input), compute_type(input.dtype()));
  Tensor edges;
  if (const auto* given = std::get_if<Tensor>(&bins)) {
    check(!range, kInvalidArgument, "give the bins' edges or a range, not both");
    check_alike({input, *given});
    check(given->rank() == 1 && given->numel() > 1, kShapeMismatch,
          "bins must be 1-d with at least 2 edges, but has shape ", given->shape());
    edges = clone(*given);
  } else {
    check(!range || range->size() == 2, kInvalidArgument, "range must be [min, max]");
    std::optional<std::array<double, 2>> ends;
    if (range || input.numel() == 0) ends = range ? std::array{(*range)[0], (*range)[1]} : std::array{0.0, 1.0};
    const int64_t count = per_dimension({std::get<int64_t>(bins)}, 1, "bins", 1)[0];
    edges = to(even_edges(histogram_range(values, ends, 0.5), count), input.dtype());
  }
  const Tensor totals =
      tally(values, {select(edges, 0, 0), select(edges, 0, -1)}, searchsorted(edges, values, true, true) - 1,
            edges.numel() - 1, weight ? to(flatten(weight), values.dtype()) : Tensor());
  const Tensor counts = to(totals, values.dtype());
  return {to(density ? counts / sum(counts) / diff(edges, 1, 0, {}, {}) : counts, input.dtype()), edges};
}

}  // namespace tw
