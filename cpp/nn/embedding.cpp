#include "nn/embedding.h"

#include <cmath>

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/differences.h"
#include "ops/indexing.h"
#include "ops/ordering.h"
#include "ops/pointwise.h"
#include "ops/rearranging.h"
#include "ops/scattering.h"
#include "ops/statistics.h"
#include "ops/transfer.h"
#include "ops/views.h"

namespace tw {
namespace {

/// How often each row of `weight` is looked up, as a column.
Tensor lookups(const Tensor& indices, const Tensor& weight) {
  const DType dtype = compute_type(weight.dtype());
  return unsqueeze(scatter(zeros({weight.size(0)}, dtype, weight.device()), 0, indices, 1, "add"), 1);
}

struct Bags {
  Tensor owners;  ///< The int32 bag of each element of the flattened input, or `count` for one that is in none.
  int64_t count;
};

Bags bags_of(const Tensor& input, const Tensor& offsets, bool include_last_offset) {
  check(input.rank() == (offsets ? 1 : 2), kShapeMismatch,
        "input must be 1-d with offsets, or 2-d without, but has shape ", input.shape());
  const Tensor positions = iota(input.numel(), common_device({input, offsets}));
  if (!offsets) return {quotient(positions, std::max<int64_t>(input.size(1), 1)), input.size(0)};
  check_rank(offsets, 1, "offsets");
  check(!include_last_offset || offsets.numel() > 0, kShapeMismatch,
        "with includeLastOffset, offsets must not be empty");
  if (offsets.numel() == 0) return {zeros_like(positions), 0};
  const Tensor starts = checked_indices(offsets, input.numel() + 1);
  require_none(ne(select(starts, 0, 0), 0), kInvalidArgument, "offsets must start at 0");
  require_none(lt(diff(starts, 1, 0, {}, {}), 0), kInvalidArgument, "offsets must not decrease");
  return {searchsorted(starts, positions, true, true) - 1, offsets.numel() - (include_last_offset ? 1 : 0)};
}

/// The first of the rows that hold a maximum gets all its gradient. An empty bag gives zeros.
Tensor bag_maxima(const Tensor& blank, const Tensor& places, const Tensor& rows) {
  const int64_t none = rows.size(0);
  const Tensor maxima = scatter_unchecked(full_like(blank, -INFINITY), 0, places, detach(rows), Reduction::Max);
  const Tensor wins = logical_or(eq(rows, gather_unchecked(maxima, 0, places)), isnan(rows));
  const Tensor winners = scatter_unchecked(full_like(blank, none, DType::Int32), 0, places,
                                           where(wins, positions_along(rows, 0), none), Reduction::Min);
  return gather_unchecked(cat({rows, slice(blank, 0, 0, 1)}, 0), 0, winners);
}

}  // namespace

Tensor embedding(const Tensor& input, const Tensor& weight, std::optional<int64_t> padding_index,
                 std::optional<double> max_norm, double norm_type, bool scale_grad_by_freq) {
  check_rank(weight, 2, "weight");
  const int64_t rows = weight.size(0);
  const int64_t padding = padding_index ? *padding_index + (*padding_index < 0 ? rows : 0) : -1;
  check(!padding_index || (padding >= 0 && padding < rows), kIndexOutOfRange, "paddingIdx is out of range for ", rows,
        " rows");
  const Tensor indices = flatten(indices_into(weight, 0, input));
  if (max_norm) {
    const GradMode untracked(false);
    const auto shrink = [&](Term w, Term norm, Term used) {
      return where(logical_and(used, gt(norm, *max_norm)), w * (*max_norm / (norm + 1e-7)), w);
    };
    pointwise("embedding", Typing::Any, Into::FirstOperand, shrink, weight,
              vector_norm(weight, norm_type, Dims{1}, true), lookups(indices, weight));
  }
  const Tensor picks = expand(unsqueeze(indices, 1), {-1, weight.size(1)});
  const auto gradient = [=, shape = weight.shape()](const Tensor& g) {
    const Tensor counted = padding < 0 ? g : where(eq(picks, padding), 0, g);
    const Tensor total = scatter_unchecked(zeros(shape, g.dtype(), g.device()), 0, picks, counted, Reduction::Sum);
    return scale_grad_by_freq ? total / maximum(lookups(indices, total), 1) : total;
  };
  const Tensor out = History("embedding").input(weight, gradient).output(gather_unchecked(detach(weight), 0, picks));
  return view(out, input.shape() + Dims{weight.size(1)});
}

Tensor one_hot(const Tensor& input, int64_t classes) {
  if (classes == -1) classes = read_integer(amax(input)) + 1;
  return to(eq(unsqueeze(checked_indices(input, classes), -1), iota(classes, input.device())), DType::Int64);
}

Tensor embedding_bag(const Tensor& input, const Tensor& weight, const OptionalTensor& offsets,
                     std::optional<double> max_norm, double norm_type, bool scale_grad_by_freq, std::string_view mode,
                     const OptionalTensor& sample_weights, bool include_last_offset,
                     std::optional<int64_t> padding_index) {
  choose("mode", mode, {"sum", "mean", "max"});
  check(mode != "max" || !scale_grad_by_freq, kInvalidArgument, "mode 'max' does not take scaleGradByFreq");
  check(!sample_weights || mode == "sum", kInvalidArgument, "only mode 'sum' takes perSampleWeights");
  check(!sample_weights || sample_weights.shape() == input.shape(), kShapeMismatch,
        "perSampleWeights must have the input's shape, ", input.shape());
  check_floating(weight);
  check_alike({weight, sample_weights});
  auto [bags, count] = bags_of(input, offsets, include_last_offset);
  const Tensor indices = flatten(input);
  Tensor rows = to(embedding(indices, weight, padding_index, max_norm, norm_type, scale_grad_by_freq),
                   compute_type(weight.dtype()));
  if (sample_weights) rows = rows * unsqueeze(flatten(sample_weights), 1);
  // Padding goes to one more bag, which is dropped.
  if (padding_index) bags = where(eq(indices, *padding_index + (*padding_index < 0 ? weight.size(0) : 0)), count, bags);

  const Tensor places = expand(unsqueeze(bags, 1), rows.shape());
  const Tensor blank = zeros({count + 1, weight.size(1)}, rows.dtype(), rows.device());
  Tensor out =
      mode == "max" ? bag_maxima(blank, places, rows) : scatter_unchecked(blank, 0, places, rows, Reduction::Sum);
  if (mode == "mean") out = out / maximum(lookups(bags, blank), 1);
  return to(clone(slice(out, 0, 0, count)), weight.dtype());
}

}  // namespace tw
