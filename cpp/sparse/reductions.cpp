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

/// How a sparse tensor's elements divide among the results of a reduction. Until `finish`, those results are rows:
/// [positions in the sparse dimensions that remain, dense dimensions with 1 for those reduced].
class Slices {
 public:
  Slices(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only)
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

  /// The elements of a slice, stored or not.
  int64_t size() const { return positions_ * block_; }
  Tensor sum(const Tensor& values) const {
    return sum_into(dense_dims_.empty() ? values : tw::sum(values, dense_dims_, true, values.dtype()), map_);
  }
  /// With no history. A slice with nothing stored gives 1 for `Prod`, and otherwise 0.
  Tensor reduce(const Tensor& values, Reduction reduction) const {
    return reduce_into(dense_dims_.empty() ? values : tw::reduce(values, dense_dims_, reduction, values.dtype()), map_,
                       reduction);
  }
  /// The product, with the gradient of the dense one.
  Tensor prod(const Tensor& values) const {
    const auto gradient = [slices = *this, x = Saved(values)](const Tensor& g) {
      const auto [nonzero, zero_count, zeros] = factors_of(*x);
      const Factors all{slices.spread(slices.prod(nonzero)), slices.spread(slices.sum(zero_count)),
                        slices.spread(slices.sum(zeros))};
      return slices.spread(g) * product_of_others(*x, all);
    };
    return History("prod").input(values, gradient).output(reduce(values, Reduction::Prod));
  }
  /// Each entry's result.
  Tensor spread(const Tensor& results) const { return fetch(results, map_); }

  /// How many entries each slice has.
  Tensor entries() const {
    const Tensor one = ones({}, DType::Int32, device_);
    return sum_into(expand(one, Dims::filled(value_rank_, 1).with(0, map_->size())), map_);
  }
  /// How many elements count in each slice.
  Tensor counted(DType dtype) const {
    if (!stored_only_) return Operand(static_cast<double>(size()));
    return to(entries(), dtype) * static_cast<double>(block_);
  }
  /// How many of those are absent zeros.
  Tensor absent(DType dtype) const {
    if (stored_only_) return zeros(Dims::filled(value_rank_, 1).with(0, map_->rows), dtype, device_);
    // In integers while they suffice, since a float32 could round a few absent entries away.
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
  Dims dense_dims_;        ///< Those that are reduced, as dimensions of the values.
  int64_t positions_ = 1;  ///< Of a slice, in the sparse dimensions.
  int64_t block_ = 1;      ///< Of a slice, in the dense dimensions.
  Dims shape_;
};

DType floating_type(const Sparse& input) {
  return is_floating(input.values.dtype()) ? input.values.dtype() : DType::Float32;
}

/// The values in `dtype`, and then in the type that it computes in.
Tensor widened(const Sparse& input, DType dtype) { return to(to(input.values, dtype), compute_type(dtype)); }

/// What no value of the tensor's dtype is beyond: the result of `Max` or `Min` over nothing.
Scalar identity_of(Reduction reduction, const Tensor& like) {
  const bool is_low = reduction == Reduction::Max;
  if (is_floating(like.dtype())) return is_low ? -INFINITY : INFINITY;
  const bool is_narrowed = like.dtype() == DType::Int64 && capabilities(like.device()).integer_bits < 64;
  return visit_dtype(is_narrowed ? DType::Int32 : like.dtype(), [&]<class T>(T) -> Scalar {
    if constexpr (std::is_integral_v<T>) return is_low ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
    return 0;
  });
}

/// The extreme of each slice, with no history.
Tensor extremes(const Slices& slices, const Tensor& values, Reduction reduction) {
  const Tensor found = where(ne(slices.entries(), 0), slices.reduce(values, reduction), identity_of(reduction, values));
  const Op beyond = reduction == Reduction::Max ? Op::maximum : Op::minimum;
  return where(slices.has_absent(), run_op(beyond, std::array<Tensor, 2>{found, Operand(false)}), found);
}

Tensor extreme(std::string_view name, const Sparse& input, const Slices& slices, Reduction reduction) {
  check(slices.size() > 0, kShapeMismatch, "shape ", input.shape(), " has no elements to choose from");
  const Tensor chosen = extremes(slices, input.values, reduction);
  // Ties share the gradient evenly, and absent zeros take their share.
  const auto gradient = [=, x = Saved(input.values), y = Saved::output(chosen)](const Tensor& g) {
    const DType wide = compute_type(g.dtype());
    const auto ties = [](Term value, Term best) { return logical_or(eq(value, best), isnan(value)); };
    const Tensor tied = to(pointwise(name, Typing::Predicate, ties, *x, slices.spread(detach(*y))), wide);
    return tied * slices.spread(g / maximum(slices.sum(tied) + where(eq(*y, 0), slices.absent(wide), 0), 1));
  };
  return slices.finish(History(name).input(input.values, gradient).output(chosen), chosen.dtype());
}

Sparse normalise_exponentials(const Sparse& input, int64_t dim, MaybeDType dtype, bool logarithmic) {
  const Tensor values = to(input.values, dtype.value_or(input.values.dtype()));
  check_floating(values);
  const int d = wrap_dim(dim, input.rank());
  if (d >= input.sparse_dims()) {
    const int along = input.rank() > 0 ? d - input.sparse_dims() + 1 : 0;
    return with_values(input, (logarithmic ? tw::log_softmax : tw::softmax)(values, along, {}));
  }
  const RowMapRef lines = input.pattern->lines(d);
  const Tensor x = to(values, compute_type(values.dtype()));
  const Tensor shifted = x - fetch(reduce_into(x, lines, Reduction::Max), lines);
  const Tensor terms = exp(shifted);
  const Tensor totals = sum_into(terms, lines);
  const Tensor out = logarithmic ? shifted - fetch(log(totals), lines) : terms / fetch(totals, lines);
  return with_values(input, to(out, values.dtype()));
}

}  // namespace

Tensor sum(const Sparse& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only) {
  const Slices slices(input, dims, keepdim, stored_only);
  const DType result = accumulation_type(input.values, dtype);
  return slices.finish(slices.sum(widened(input, result)), result);
}

Tensor mean(const Sparse& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only) {
  const Slices slices(input, dims, keepdim, stored_only);
  const DType result = dtype.value_or(input.values.dtype());
  check_floating(to(input.values, result));
  return slices.finish(slices.sum(widened(input, result)) / slices.counted(compute_type(result)), result);
}

Tensor prod(const Sparse& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only) {
  const Slices slices(input, dims, keepdim, stored_only);
  const DType result = accumulation_type(input.values, dtype);
  // An absent zero comes first, so that the stored factors cannot overflow before they meet it.
  const Tensor is_whole = logical_not(slices.has_absent());
  return slices.finish(slices.prod(widened(input, result) * slices.spread(is_whole)) * is_whole, result);
}

Tensor amax(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only) {
  return extreme("amax", input, Slices(input, dims, keepdim, stored_only), Reduction::Max);
}

Tensor amin(const Sparse& input, const ReducedDims& dims, bool keepdim, bool stored_only) {
  return extreme("amin", input, Slices(input, dims, keepdim, stored_only), Reduction::Min);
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
  const Slices slices(input, dims, keepdim, stored_only);
  const Tensor x = widened(input, floating_type(input));
  if (slices.size() == 0) return slices.finish(log(slices.sum(x)), floating_type(input));
  const auto finite = [](Term peak) { return where(isfinite(peak), peak, 0); };
  const Tensor shift = pointwise("logsumexp", Typing::Any, finite, extremes(slices, x, Reduction::Max));
  const auto total = [](Term stored, Term absent, Term by) {
    return log(stored + where(absent, absent * exp(-by), 0)) + by;
  };
  const Tensor stored = slices.sum(exp(x - slices.spread(shift)));
  return slices.finish(pointwise("logsumexp", Typing::Any, total, stored, slices.absent(x.dtype()), shift),
                       floating_type(input));
}

Sparse softmax(const Sparse& input, int64_t dim, MaybeDType dtype) {
  return normalise_exponentials(input, dim, dtype, false);
}

Sparse log_softmax(const Sparse& input, int64_t dim, MaybeDType dtype) {
  return normalise_exponentials(input, dim, dtype, true);
}

}  // namespace tw::sparse
