#include "ops/ordering.h"

#include <bit>

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/rearranging.h"
#include "ops/reductions.h"
#include "ops/scans.h"
#include "ops/views.h"

namespace tw {
namespace {

/// The int32 positions along `dim` of `count` elements in sorted order, from place `first`, for an input of at least
/// one dimension.
Tensor sorted_positions(const Tensor& input, int dim, bool descending, int64_t first, int64_t count) {
  const int last = input.rank() - 1;
  const View rows = contiguous(input.view().move_dim(dim, last), compute_type(input.dtype()));
  const View out = View::empty(rows.shape, DType::Int32, input.device());
  dispatch(Sort{rows, descending, out, first, count});
  return Tensor(out.slice(last, first, count).move_dim(last, dim));
}

Tensors take(const Tensor& input, int dim, const Tensor& positions) {
  if (input.rank() == 0) return {clone(input), zeros_like(input, DType::Int64)};
  const Tensor indices(contiguous(positions.view(), DType::Int64));
  return {gather_unchecked(input, dim, to(positions, DType::Int32)), indices};
}

Tensors take_one(const Tensor& input, int dim, const Tensor& position, bool keepdim) {
  Tensors taken = take(input, dim, position);
  for (Tensor& each : taken) each = drop_reduced(each, resolve_dims(input, Dims{dim}), keepdim);
  return taken;
}

OneOrMore extreme(const Tensor& input, const DimOrOther& dim, bool keepdim, bool largest) {
  if (const auto* other = std::get_if<Tensor>(&dim)) return largest ? maximum(input, *other) : minimum(input, *other);
  const auto* along = std::get_if<int64_t>(&dim);
  if (along == nullptr) return (largest ? amax : amin)(input, {}, false);
  return take_one(input, wrap_dim(*along, input.rank()), (largest ? argmax : argmin)(input, *along, true), keepdim);
}

Tensor median_position(const Tensor& input, int dim) {
  const Tensor largest = argmax(input, dim, true);
  const Tensor middle = sorted_positions(input, dim, false, (input.size(dim) - 1) / 2, 1);
  return where(isnan(amax(input, Dims{dim}, true)), largest, middle);
}

Tensor median_position_among_numbers(const Tensor& input, int dim) {
  check(input.size(dim) > 0, kShapeMismatch, "shape ", input.shape(), " has no elements to choose from along ",
        Dims{dim});
  const Tensor numbers = sum(eq(input, input), Dims{dim}, true, DType::Int32);
  return gather_unchecked(sorted_positions(input, dim, false, 0, input.size(dim)), dim, quotient(numbers - 1, 2));
}

OneOrMore median_by(Tensor (*position)(const Tensor&, int), const Tensor& input, std::optional<int64_t> dim,
                    bool keepdim) {
  if (!dim) {
    if (input.numel() == 0) return to(mean(to(input, promote(input.dtype(), DType::Float32))), input.dtype());
    const Tensor chosen = std::get<Tensors>(median_by(position, flatten(detach(input)), 0, false))[0];
    return share_among_ties("median", input, chosen, Dims::iota(input.rank()));
  }
  const int d = wrap_dim(*dim, input.rank());
  return take_one(input, d, input.rank() > 0 ? position(detach(input), d) : Tensor(), keepdim);
}

}  // namespace

Tensor argsort(const Tensor& input, int64_t dim, bool descending) { return sort(detach(input), dim, descending)[1]; }

Tensors sort(const Tensor& input, int64_t dim, bool descending) {
  const int d = wrap_dim(dim, input.rank());
  return take(input, d, input.rank() > 0 ? sorted_positions(input, d, descending, 0, input.size(d)) : Tensor());
}

Tensors topk(const Tensor& input, int64_t k, int64_t dim, bool largest) {
  const int d = wrap_dim(dim, input.rank());
  check(k >= 0 && k <= at_least_1d(input).size(d), kIndexOutOfRange, "cannot take ", k, " elements along dimension ", d,
        " of shape ", input.shape());
  return take(input, d, input.rank() > 0 ? sorted_positions(input, d, largest, 0, k) : Tensor());
}

OneOrMore max(const Tensor& input, const DimOrOther& dim, bool keepdim) { return extreme(input, dim, keepdim, true); }

OneOrMore min(const Tensor& input, const DimOrOther& dim, bool keepdim) { return extreme(input, dim, keepdim, false); }

OneOrMore median(const Tensor& input, std::optional<int64_t> dim, bool keepdim) {
  return median_by(median_position, input, dim, keepdim);
}

OneOrMore nanmedian(const Tensor& input, std::optional<int64_t> dim, bool keepdim) {
  return median_by(median_position_among_numbers, input, dim, keepdim);
}

Tensors kthvalue(const Tensor& input, int64_t k, int64_t dim, bool keepdim) {
  const int d = wrap_dim(dim, input.rank());
  check(k >= 1 && k <= at_least_1d(input).size(d), kIndexOutOfRange, "k counts from 1, and ", k,
        " is out of range for dimension ", d, " of shape ", input.shape());
  return take_one(input, d, input.rank() > 0 ? sorted_positions(input, d, false, k - 1, 1) : Tensor(), keepdim);
}

Tensors mode(const Tensor& input, int64_t dim, bool keepdim) {
  const int d = wrap_dim(dim, input.rank());
  if (input.rank() == 0) return take(input, d, {});
  const Tensors sorted = sort(detach(input), d, false);
  const Tensor run_starts = last_marked(ne(sorted[0], roll(sorted[0], {1}, Dims{d})), d);
  const Tensor end_of_longest_run = argmax(positions_along(input, d) - run_starts, d, true);
  return take_one(input, d, gather_unchecked(sorted[1], d, to(end_of_longest_run, DType::Int32)), keepdim);
}

// A binary search on all the values at once: each step decides one bit of how many elements come before each.
Tensor searchsorted(const Tensor& sorted, const Operand& values, bool out_int32, bool right,
                    const std::optional<std::string>& side, const OptionalTensor& sorter) {
  const int last = existing_dim(sorted, -1);
  if (side) {
    const bool wants_right = choose("side", *side, {"left", "right"}) == 1;
    check(wants_right || !right, kInvalidArgument, "side is 'left', but right is true");
    right = wants_right;
  }
  check(last == 0 || (values.rank() == sorted.rank() && values.shape().first(last) == sorted.shape().first(last)),
        kShapeMismatch, "shapes ", sorted.shape(), " and ", values.shape(),
        " must match in all but the last dimension");
  const GradMode untracked(false);
  const Tensor sequence = sorter ? gather(sorted, last, sorter) : sorted;
  const Tensor wanted = last == 0 && values.rank() > 0 ? flatten(values) : Tensor(values);
  const int64_t size = sorted.size(last);

  Tensor count = zeros(at_least_1d(wanted).shape(), DType::Int32, common_device({sorted, values}));
  for (auto step = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(size))); step > 0; step /= 2) {
    const Tensor probe =
        pointwise("searchsorted", Typing::Any, [&](Term n) { return minimum(n + (step - 1), size - 1); }, count);
    const Tensor found = gather_unchecked(sequence, last, probe);
    const auto advance = [&](Term n, Term stop) { return where(logical_or(stop, gt(n, size - step)), n, n + step); };
    count = pointwise("searchsorted", Typing::Any, advance, count, right ? gt(found, wanted) : ge(found, wanted));
  }
  return view(to(count, out_int32 ? DType::Int32 : DType::Int64), values.shape());
}

}  // namespace tw
