#include "ops/reductions.h"

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/pointwise.h"
#include "ops/views.h"

namespace tw {
namespace {

/// Reduces each run of dimensions that are neighbours in memory with one command, outermost first: the commands with
/// a long inner dimension are the fast ones, and they leave less for the others.
View reduce_runs(View values, const Dims& dims, Reduction reduction) {
  const Dims order = values.memory_order();
  for (int start = 0; start < order.size(); ++start) {
    if (!dims.contains(order[start]) || values.shape[order[start]] == 1) continue;
    const Dims sizes = values.permute(order).shape;
    Dims kept = values.shape;
    int stop = start;
    while (stop < order.size() && (dims.contains(order[stop]) || sizes[stop] == 1)) kept[order[stop++]] = 1;

    const Dims from{numel(sizes.first(start)), numel(sizes.slice(start, stop)), numel(sizes.from(stop))};
    const View out = View::empty(kept, order, values.dtype(), values.device());
    dispatch(Reduce{reduction,
                    {values.storage, values.offset, from, contiguous_strides(from)},
                    {out.storage, 0, {from[0], from[2]}, {from[2], 1}}});
    values = out;
  }
  return values;
}

Tensor extreme(std::string_view name, const Tensor& input, const ReducedDims& dims, bool keepdim, Reduction reduction) {
  const Dims reduced = resolve_dims(input, dims);
  return drop_reduced(share_among_ties(name, input, reduce(input, reduced, reduction, input.dtype()), reduced), reduced,
                      keepdim);
}

Tensor truth_of(const Tensor& input, const ReducedDims& dims, bool keepdim, Reduction reduction) {
  const Dims reduced = dims && dims->empty() ? Dims() : resolve_dims(input, dims);
  const bool is_empty = input.numel() == 0;
  const Reduction same_when_empty = reduction == Reduction::Max ? Reduction::Sum : Reduction::Prod;
  const Tensor out = reduce(to(input, DType::Bool), reduced, is_empty ? same_when_empty : reduction, DType::Bool);
  // PyTorch keeps uint8 here, from when that was its bool.
  return drop_reduced(to(out, input.dtype() == DType::UInt8 ? DType::UInt8 : DType::Bool), reduced, keepdim);
}

/// The first position that holds the extreme value, where NaN is the most extreme.
Tensor position_of_extreme(const Tensor& input, std::optional<int64_t> dim, bool keepdim, Reduction reduction) {
  const Dims reduced = resolve_dims(input, dim ? ReducedDims(Dims{*dim}) : std::nullopt);
  if (reduced.size() != 1) {
    const Tensor flat = position_of_extreme(flatten(detach(input)), 0, false, reduction);
    return keepdim ? view(flat, Dims::filled(input.rank(), 1)) : flat;
  }
  const auto d = static_cast<int>(reduced[0]);
  check(input.size(d) > 0, kShapeMismatch, "shape ", input.shape(), " has no elements to choose from along ", reduced);
  const Dims order = input.view().memory_order();
  const View out = View::empty(input.shape().with(d, 1), order, DType::Int32, input.device());
  const View rows = slabs(input.view(), order, d, compute_type(input.dtype()));
  dispatch(FindExtreme{reduction, rows, {out.storage, 0, {rows.shape[0], rows.shape[2]}, {rows.shape[2], 1}}});
  return drop_reduced(Tensor(contiguous(out, DType::Int64)), reduced, keepdim);
}

}  // namespace

Dims resolve_dims(const Tensor& input, const ReducedDims& dims) {
  if (!dims || dims->empty()) return Dims::iota(input.rank());
  const Dims wrapped = wrap_dims(*dims, input.rank());
  return input.rank() > 0 ? wrapped : Dims();
}

int64_t reduced_count(const Tensor& input, const Dims& dims) {
  int64_t count = 1;
  for (const int64_t d : dims) count *= input.shape()[d];
  return count;
}

Tensor drop_reduced(const Tensor& kept, const Dims& dims, bool keepdim) {
  if (keepdim || dims.empty()) return kept;
  Dims shape;
  for (int d = 0; d < kept.rank(); ++d) {
    if (!dims.contains(d)) shape.push_back(kept.size(d));
  }
  // Not recorded as a view: nothing else can see `kept`.
  const Tensor out(kept.view().reshape(shape).value_or(View()));
  return History("squeeze")
      .input(kept, [from = kept.shape()](const Tensor& g) { return reshape(g, from); })
      .output(out);
}

Tensor reduce(const Tensor& input, const Dims& dims, Reduction reduction, DType dtype) {
  Dims kept = input.shape();
  for (const int64_t d : dims) kept[d] = 1;
  if (input.numel() == 0) {
    const bool has_identity = reduction == Reduction::Sum || reduction == Reduction::Prod;
    check(has_identity || reduced_count(input, dims) > 0, kShapeMismatch, "shape ", input.shape(),
          " has no elements to choose from along ", dims);
    return full(kept, reduction == Reduction::Prod, dtype, input.device());
  }
  if (reduced_count(input, dims) == 1) return clone(Tensor(contiguous(input.view(), dtype)));
  // Narrowing comes first, as in PyTorch. Widening can go straight to the compute type.
  const View source = promote(input.dtype(), dtype) == dtype ? input.view() : dense(input.view(), dtype);
  return Tensor(contiguous(reduce_runs(dense(source, compute_type(dtype)), dims, reduction), dtype));
}

Tensor sum(const Tensor& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype) {
  const Dims reduced = resolve_dims(input, dims);
  const Tensor out = reduce(input, reduced, Reduction::Sum, accumulation_type(input, dtype));
  const auto gradient = [shape = input.shape()](const Tensor& g) { return expand(g, shape); };
  return drop_reduced(History("sum").input(input, gradient).output(out), reduced, keepdim);
}

Tensor mean(const Tensor& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype) {
  const Tensor values = to(input, dtype.value_or(input.dtype()));
  check_floating(values);
  const Tensor total = sum(values, dims, keepdim, compute_type(values.dtype()));
  const auto count = static_cast<double>(reduced_count(input, resolve_dims(input, dims)));
  return to(pointwise("mean", Typing::Any, [&](Term x) { return x / count; }, total), values.dtype());
}

Tensor amax(const Tensor& input, const ReducedDims& dims, bool keepdim) {
  return extreme("amax", input, dims, keepdim, Reduction::Max);
}

Tensor amin(const Tensor& input, const ReducedDims& dims, bool keepdim) {
  return extreme("amin", input, dims, keepdim, Reduction::Min);
}

Tensor argmax(const Tensor& input, std::optional<int64_t> dim, bool keepdim) {
  return position_of_extreme(input, dim, keepdim, Reduction::Max);
}

Tensor argmin(const Tensor& input, std::optional<int64_t> dim, bool keepdim) {
  return position_of_extreme(input, dim, keepdim, Reduction::Min);
}

Tensor sum_to_size(const Tensor& input, const Dims& shape) {
  // As in PyTorch, a sum to no dimensions always widens integers.
  if (input.shape() == shape && (is_floating(input.dtype()) || !shape.empty())) return input;
  check(is_broadcastable(shape, input.shape()), kShapeMismatch, "shape ", input.shape(), " cannot be summed to ",
        shape);
  const int added = input.rank() - shape.size();
  Dims dims;
  for (int d = 0; d < input.rank(); ++d) {
    if (d < added || shape[d - added] != input.size(d)) dims.push_back(d);
  }
  return reshape(sum(input, dims, true), shape);
}

Tensor prod(const Tensor& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype) {
  const Dims reduced = resolve_dims(input, dims);
  const auto gradient = [=, x = Saved(input)](const Tensor& g) {
    const auto [nonzero, zero_count, zeros] = factors_of(*x);
    return g * product_of_others(
                   *x, {prod(nonzero, reduced, true, {}), sum(zero_count, reduced, true), sum(zeros, reduced, true)});
  };
  const Tensor out = reduce(input, reduced, Reduction::Prod, accumulation_type(input, dtype));
  return drop_reduced(History("prod").input(input, gradient).output(out), reduced, keepdim);
}

Tensor any(const Tensor& input, const ReducedDims& dims, bool keepdim) {
  return truth_of(input, dims, keepdim, Reduction::Max);
}

Tensor all(const Tensor& input, const ReducedDims& dims, bool keepdim) {
  return truth_of(input, dims, keepdim, Reduction::Min);
}

DType accumulation_type(const Tensor& input, MaybeDType dtype) {
  return dtype.value_or(is_floating(input.dtype()) ? input.dtype() : DType::Int64);
}

Tensor share_among_ties(std::string_view name, const Tensor& input, const Tensor& chosen, const Dims& dims) {
  const auto gradient = [=, x = Saved(input), y = Saved::output(chosen)](const Tensor& g) {
    const auto ties = [](Term value, Term best) {
      return logical_or(eq(value, best), logical_and(isnan(value), isnan(best)));
    };
    const Tensor tied = pointwise(name, Typing::Predicate, ties, *x, *y);
    return tied * (g / sum(tied, dims, true));
  };
  return History(name).input(input, gradient).output(chosen);
}

Factors factors_of(const Tensor& input) {
  const Tensor is_zero = eq(input, 0);
  return {where(is_zero, 1, input), to(is_zero, DType::Int32), where(is_zero, input, 0)};
}

Tensor product_of_others(const Tensor& factor, const Factors& all) {
  const auto formula = [](Term x, Term product, Term count, Term zeros) {
    const Term other_zeros = count - eq(x, 0);
    return product / where(x, x, 1) * where(other_zeros, where(eq(other_zeros, 1), zeros - where(x, 0, x), 0), 1);
  };
  return pointwise("prod", Typing::Any, formula, factor, all.nonzero, all.zero_count, all.zeros);
}

}  // namespace tw
