#include "ops/counting.h"

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/rearranging.h"
#include "ops/reductions.h"
#include "ops/scans.h"
#include "ops/scattering.h"
#include "ops/transfer.h"
#include "ops/views.h"

namespace tw {
namespace {

/// The order that sorts the rows of a matrix, by the first column and then by the others.
Tensor lexicographic_order(const Tensor& rows) {
  Tensor order = to(iota(rows.size(0), rows.device()), DType::Int64);
  for (int64_t column = rows.size(1) - 1; column >= 0; --column) {
    order = gather(order, 0, argsort(gather(select(rows, 1, column), 0, order), 0, false));
  }
  return order;
}

/// The first of each run of equal elements or slices, which are first sorted if asked.
OneOrMore distinct_runs(const Tensor& input, bool sorts, bool return_inverse, bool return_counts,
                        std::optional<int64_t> dim) {
  const Tensor items = dim ? movedim(detach(input), {existing_dim(input, *dim)}, {0}) : flatten(detach(input));
  const int64_t count = items.size(0);
  const Tensor rows = reshape(items, {count, numel(items.shape().from(1))});
  const Tensor order = sorts ? lexicographic_order(rows) : Tensor();
  const Tensor ordered = sorts ? index_select(rows, 0, order) : rows;
  const Tensor is_first =
      logical_or(any(ne(ordered, roll(ordered, {1}, Dims{0})), Dims{1}), eq(iota(count, input.device()), 0));
  const Tensor starts = repeated_positions(is_first);

  const Tensor values = index_select(items, 0, sorts ? gather(order, 0, starts) : starts);
  Tensors results{dim ? movedim(values, {0}, {*dim}) : values};
  const Tensor groups = cumsum(is_first, 0) - 1;
  if (return_inverse) {
    const Tensor inverse = sorts ? gather(groups, 0, argsort(order, 0, false)) : groups;
    results.push_back(reshape(inverse, dim ? Dims{count} : input.shape()));
  }
  if (return_counts)
    results.push_back(searchsorted(groups, iota(starts.numel(), input.device()), false, true) - starts);
  return results.size() == 1 ? OneOrMore(results[0]) : results;
}

}  // namespace

Tensor repeated_positions(const Tensor& counts, std::optional<int64_t> known_total) {
  const int64_t total = known_total ? *known_total : read_integer(sum(counts));
  return searchsorted(cumsum(counts, 0), iota(total, counts.device()), false, true);
}

Tensors nonzero_positions(const Tensor& input) {
  const Tensor flat = repeated_positions(flatten(ne(input, 0)));
  const Dims shape = at_least_1d(input).shape();
  const Dims strides = contiguous_strides(shape);
  Tensors positions;
  for (int d = 0; d < shape.size(); ++d) {
    positions.push_back(
        pointwise("nonzero", Typing::Any, [&](Term i) { return fmod(quotient(i, strides[d]), shape[d]); }, flat));
  }
  return positions;
}

OneOrMore nonzero(const Tensor& input, bool as_tuple) {
  const Tensors positions = nonzero_positions(input);
  return as_tuple ? OneOrMore(positions) : slice(stack(positions, 1), 1, 0, input.rank());
}

Tensor masked_select(const Tensor& input, const Tensor& mask) {
  check_mask(mask);
  const Dims shape = broadcast_shapes(input.shape(), mask.shape());
  const Tensor positions =
      repeated_positions(flatten(expand(to(mask, DType::Bool, common_device({input, mask})), shape)));
  return index_select(flatten(expand(input, shape)), 0, positions);
}

OneOrMore unique(const Tensor& input, bool /*always_sorted*/, bool return_inverse, bool return_counts,
                 std::optional<int64_t> dim) {
  return distinct_runs(input, true, return_inverse, return_counts, dim);
}

OneOrMore unique_consecutive(const Tensor& input, bool return_inverse, bool return_counts, std::optional<int64_t> dim) {
  return distinct_runs(input, false, return_inverse, return_counts, dim);
}

Tensor bincount(const Tensor& input, const OptionalTensor& weights, int64_t minlength) {
  check_rank(input, 1, "input");
  check(minlength >= 0, kInvalidArgument, "minlength must not be negative");
  check(!weights || weights.shape() == input.shape(), kShapeMismatch, "weights must have the input's shape, ",
        input.shape());
  const Tensor amounts =
      weights ? to(detach(weights), weights.dtype() == DType::Float32 ? DType::Float32 : widest_float(input.device()))
              : ones_like(input, DType::Int64);
  const int64_t bins = std::max(minlength, input.numel() > 0 ? read_integer(amax(input)) + 1 : 0);
  return scatter_add(zeros({bins}, amounts.dtype(), input.device()), 0, input, amounts);
}

Tensor repeat_interleave(const Tensor& input, const Operand& repeats, std::optional<int64_t> dim,
                         std::optional<int64_t> output_size) {
  if (!dim) return repeat_interleave(flatten(input), repeats, 0, output_size);
  const int d = existing_dim(input, *dim);
  check(is_integer(repeats.dtype()), kInvalidDType, "repeats must be integers, but are ", repeats.dtype());
  if (const std::optional<Scalar> times = repeats.as_number()) {
    const Tensor column = unsqueeze(input, d + 1);
    checked_numel({times->as<int64_t>()});
    return flatten(contiguous(clone(expand(column, column.shape().with(d + 1, times->as<int64_t>())))), d, d + 1);
  }
  require_none(lt(repeats, 0), kInvalidArgument, "repeats must not be negative");
  const Tensor counts = expand(to(repeats, DType::Int64, common_device({input, repeats})), {input.size(d)});
  if (output_size) require_none(ne(sum(counts), *output_size), kShapeMismatch, "outputSize is not the sum of repeats");
  return index_select(input, d, repeated_positions(counts, output_size));
}

}  // namespace tw
