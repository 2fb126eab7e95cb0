#include "sparse/reductions.h"

#include <cmath>

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/softmax.h"
#include "ops/views.h"
#include "sparse/entries.h"
#include "sparse/layouts.h"

namespace tw::sparse {
namespace {

/// Groups a sparse tensor's elements into segments, one for each result of a reduction. Until `finish` reshapes them,
/// results have the shape [positions in the remaining sparse dimensions, dense dimensions with 1 for those reduced].
class Segments {
 public:
  Segments(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only)
      : device_(input.values.device()), value_rank_(input.values.rank()), stored_only_(stored_only) {
    const Dims shape = input.shape();
    const Dims reduced = dims && !dims->empty() ? wrap_dims(*dims, shape.size()) : Dims::iota(shape.size());
    Dims kept = shape;
    for (int d = 0; d < shape.size(); ++d) {
      if (reduced.contains(d)) (d < input.sparse_dims() ? positions_ : block_) *= std::exchange(kept[d], 1);
      if (reduced.contains(d) && d >= input.sparse_dims()) dense_dims_.push_back(d - input.sparse_dims() + 1);
      if (keepdim || !reduced.contains(d)) shape_.push_back(kept[d]);
    }
    checked_numel(shape_);
    map_ = input.pattern->projection(kept.first(input.sparse_dims()));
  }

  /// The number of elements in a segment, stored or absent.
  int64_t size() const { return positions_ * block_; }
  Tensor sum(const Tensor& values) const {
    return segment_sum(dense_dims_.empty() ? values : tw::sum(values, dense_dims_, true, values.dtype()), map_);
  }
  /// Records no gradient. A segment with nothing stored gives 1 for `Prod`, and otherwise 0.
  Tensor reduce(const Tensor& values, Reduction reduction) const {
    return segment_reduce(dense_dims_.empty() ? values : tw::reduce(values, dense_dims_, reduction, values.dtype()),
                          map_, reduction);
  }
  /// Each segment's product, with the same gradient formula as the dense `prod`.
  Tensor prod(const Tensor& values) const {
    const auto gradient = [segments = *this, x = Saved(values)](const Tensor& g) {
      const auto [nonzero, zero_count, zeros] = factors_of(*x);
      const Factors all{segments.gather(segments.prod(nonzero)), segments.gather(segments.sum(zero_count)),
                        segments.gather(segments.sum(zeros))};
      return segments.gather(g) * product_of_others(*x, all);
    };
    return History("prod").input(values, gradient).output(reduce(values, Reduction::Prod));
  }
  /// For each entry, its segment's result.
  Tensor gather(const Tensor& results) const { return gather_rows(results, map_); }

  /// How many entries each segment has.
  Tensor entries() const {
    const Tensor one = ones({}, DType::Int32, device_);
    return segment_sum(expand(one, Dims::filled(value_rank_, 1).with(0, map_->size())), map_);
  }
  /// How many elements count in each segment.
  Tensor counted(DType dtype) const {
    if (!stored_only_) return Operand(static_cast<double>(size()));
    return to(entries(), dtype) * static_cast<double>(block_);
  }
  /// How many of those are absent zeros.
  Tensor absent(DType dtype) const {
    if (stored_only_) return zeros(Dims::filled(value_rank_, 1).with(0, map_->rows), dtype, device_);
    // Subtract in integers when they are wide enough, since float32 could round a few absent elements away.
    const Tensor missing =
        positions_ <= kMaxElements ? positions_ - entries() : static_cast<double>(positions_) - to(entries(), dtype);
    return to(missing, dtype) * static_cast<double>(block_);
  }
  Tensor has_absent() const { return ne(absent(DType::Float32), 0); }

  Tensor finish(const Tensor& results, DType dtype) const { return to(tw::reshape(results, shape_), dtype); }

 private:
  Device device_;
  int value_rank_;
  bool stored_only_;
  RowMapRef map_;
  Dims dense_dims_;        ///< The dense dimensions that are reduced, numbered as in the values.
  int64_t positions_ = 1;  ///< A segment's size in the sparse dimensions.
  int64_t block_ = 1;      ///< A segment's size in the dense dimensions.
  Dims shape_;
};

DType floating_type(const Sparse& input) {
  return is_floating(input.values.dtype()) ? input.values.dtype() : default_float;
}

/// The values in `dtype`, and then in the type that it computes in.
Tensor widened(const Sparse& input, DType dtype) { return to(to(input.values, dtype), compute_type(dtype)); }

/// The identity of `Max` or `Min`: the lowest or highest value of the tensor's dtype.
Scalar identity_of(Reduction reduction, const Tensor& like) {
  const bool is_low = reduction == Reduction::Max;
  if (is_floating(like.dtype())) return is_low ? -INFINITY : INFINITY;
  const bool is_narrowed = like.dtype() == DType::Int64 && capabilities(like.device()).integer_bits < 64;
  return visit_dtype(is_narrowed ? DType::Int32 : like.dtype(), [&]<class T>(T) -> Scalar {
    if constexpr (std::is_integral_v<T>) return is_low ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
    return 0;
  });
}

/// The maximum or minimum of each segment, without recording gradients.
Tensor extremes(const Segments& segments, const Tensor& values, Reduction reduction) {
  const Tensor found =
      where(ne(segments.entries(), 0), segments.reduce(values, reduction), identity_of(reduction, values));
  const Op combine = reduction == Reduction::Max ? Op::maximum : Op::minimum;
  return where(segments.has_absent(), run_op(combine, std::array<Tensor, 2>{found, Operand(false)}), found);
}

Tensor extreme(std::string_view name, const Sparse& input, const Segments& segments, Reduction reduction) {
  check(segments.size() > 0, kShapeMismatch, "shape ", input.shape(), " has no elements to choose from");
  const Tensor chosen = extremes(segments, input.values, reduction);
  // Ties share the gradient evenly, and absent zeros take their share.
  const auto gradient = [=, x = Saved(input.values), y = Saved::output(chosen)](const Tensor& g) {
    const DType wide = compute_type(g.dtype());
    const auto ties = [](Term value, Term best) { return logical_or(eq(value, best), isnan(value)); };
    const Tensor tied = to(pointwise(name, Typing::Predicate, ties, *x, segments.gather(detach(*y))), wide);
    return tied * segments.gather(g / maximum(segments.sum(tied) + where(eq(*y, 0), segments.absent(wide), 0), 1));
  };
  return segments.finish(History(name).input(input.values, gradient).output(chosen), chosen.dtype());
}

Sparse softmax_over_entries(const Sparse& input, int64_t dim, MaybeDType dtype, bool logarithmic) {
  const Tensor values = to(input.values, dtype.value_or(input.values.dtype()));
  check_floating(values);
  const int d = wrap_dim(dim, input.rank());
  if (d >= input.sparse_dims()) {
    const int along = input.rank() > 0 ? d - input.sparse_dims() + 1 : 0;
    return with_values(input, (logarithmic ? tw::log_softmax : tw::softmax)(values, along, {}));
  }
  const RowMapRef lines = input.pattern->lines(d);
  const Tensor x = to(values, compute_type(values.dtype()));
  const Tensor shifted = x - gather_rows(segment_reduce(x, lines, Reduction::Max), lines);
  const Tensor terms = exp(shifted);
  const Tensor totals = segment_sum(terms, lines);
  const Tensor out = logarithmic ? shifted - gather_rows(log(totals), lines) : terms / gather_rows(totals, lines);
  return with_values(input, to(out, values.dtype()));
}

}  // namespace

Tensor sum(const Sparse& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only) {
  const Segments segments(input, dims, keepdim, stored_only);
  const DType result = accumulation_type(input.values, dtype);
  return segments.finish(segments.sum(widened(input, result)), result);
}

Tensor mean(const Sparse& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only) {
  const Segments segments(input, dims, keepdim, stored_only);
  const DType result = dtype.value_or(input.values.dtype());
  check_floating(to(input.values, result));
  return segments.finish(segments.sum(widened(input, result)) / segments.counted(compute_type(result)), result);
}

Tensor prod(const Sparse& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only) {
  const Segments segments(input, dims, keepdim, stored_only);
  const DType result = accumulation_type(input.values, dtype);
  // Zero the factors of a segment with an absent element first. Otherwise they could overflow, and inf * 0 is NaN.
  const Tensor is_whole = logical_not(segments.has_absent());
  return segments.finish(segments.prod(widened(input, result) * segments.gather(is_whole)) * is_whole, result);
}

Tensor amax(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only) {
  return extreme("amax", input, Segments(input, dims, keepdim, stored_only), Reduction::Max);
}

Tensor amin(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only) {
  return extreme("amin", input, Segments(input, dims, keepdim, stored_only), Reduction::Min);
}

Tensor sum_square(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only) {
  const DType result = accumulation_type(input.values, {});
  return to(sum(with_values(input, square(widened(input, result))), dims, keepdim, {}, stored_only), result);
}

Tensor mean_square(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only) {
  const DType result = floating_type(input);
  return to(mean(with_values(input, square(widened(input, result))), dims, keepdim, {}, stored_only), result);
}

Tensor log_sum(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only) {
  const DType result = floating_type(input);
  return to(log(sum(input, dims, keepdim, compute_type(result), stored_only)), result);
}

Tensor logsumexp(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only) {
  const Segments segments(input, dims, keepdim, stored_only);
  const Tensor x = widened(input, floating_type(input));
  if (segments.size() == 0) return segments.finish(log(segments.sum(x)), floating_type(input));
  const auto finite = [](Term peak) { return where(isfinite(peak), peak, 0); };
  const Tensor shift = pointwise("logsumexp", Typing::Any, finite, extremes(segments, x, Reduction::Max));
  const auto total = [](Term stored, Term absent, Term by) {
    return log(stored + where(absent, absent * exp(-by), 0)) + by;
  };
  const Tensor stored = segments.sum(exp(x - segments.gather(shift)));
  return segments.finish(pointwise("logsumexp", Typing::Any, total, stored, segments.absent(x.dtype()), shift),
                         floating_type(input));
}

AnyTensor sum_entries(const Sparse& input, const ReducedDims& dims, MaybeDType dtype) {
  const Dims reduced = dims && !dims->empty() ? wrap_dims(*dims, input.rank()) : Dims::iota(input.rank());
  Dims kept = input.pattern->shape;
  Dims shape;
  Dims dense_dims;
  for (int d = 0; d < input.rank(); ++d) {
    if (d >= input.sparse_dims()) {
      if (reduced.contains(d)) dense_dims.push_back(d - input.sparse_dims() + 1);
    } else if (reduced.contains(d)) {
      kept[d] = 1;
    } else {
      shape.push_back(kept[d]);
    }
  }
  if (shape.empty()) return {sum(input, dims, false, dtype, false)};
  const DType result = accumulation_type(input.values, dtype);
  const Tensor values = widened(input, result);
  Keys keys = input.pattern->keys(kept);
  IndexTable places = deduplicate(keys);
  const Tensor sums = segment_sum(dense_dims.empty() ? values : tw::sum(values, dense_dims, false, values.dtype()),
                                  make_row_map(std::move(places), std::ssize(keys)));
  return sparse_like(input, Pattern::from_keys(shape, keys), to(sums, result));
}

Sparse softmax(const Sparse& input, int64_t dim, MaybeDType dtype) {
  return softmax_over_entries(input, dim, dtype, false);
}

Sparse log_softmax(const Sparse& input, int64_t dim, MaybeDType dtype) {
  return softmax_over_entries(input, dim, dtype, true);
}

}  // namespace tw::sparse
