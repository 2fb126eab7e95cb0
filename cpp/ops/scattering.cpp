#include "ops/scattering.h"

#include <cmath>

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/products.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace tw {
namespace {

/// A number or a 0-d tensor, in `like`'s dtype and on its device, repeated to `shape`.
Tensor repeated_value(const Operand& value, const Tensor& like, const Dims& shape) {
  check_rank(value, 0, "value");
  return expand(copy_(empty({}, like.dtype(), like.device()), value), shape);
}

/// Where each element of a scatter's source goes.
struct Placement {
  int dim;
  Tensor index;
  Into into = Into::New;

  Tensor collect(const Tensor& whole) const { return gather_unchecked(corner(whole, index, dim), dim, index); }
  Tensor place(const Tensor& input, const Tensor& source, std::optional<Reduction> reduction) const {
    if (into == Into::New) return scatter_unchecked(input, dim, index, source, reduction);
    check_writable(input);
    scatter_in_place(input.view(), dim, index, source, reduction);
    return input;
  }
  Tensor place_value(const Tensor& input, Scalar value, std::optional<Reduction> reduction = {}) const {
    return place(input, repeated_value(value, input, index.shape()), reduction);
  }
};

/// What a gradient of 1 for each result gives the input and the source.
using Shares = std::pair<Tensor, Tensor>;

/// Ties share the gradient evenly.
Shares extreme_shares(const Placement& at, const Tensor& input, const Tensor& source, const Tensor& result) {
  const Tensor input_ties = to(eq(input, result), result.dtype());
  const Tensor source_ties = to(eq(source, at.collect(result)), result.dtype());
  const Tensor ties = at.place(input_ties, source_ties, Reduction::Sum);
  return {input_ties / ties, source_ties / at.collect(ties)};
}

Shares product_shares(const Placement& at, const Tensor& input, const Tensor& source) {
  const Factors own = factors_of(input);
  const Factors given = factors_of(source);
  const Factors all{at.place(own.nonzero, given.nonzero, Reduction::Prod),
                    at.place(own.zero_count, given.zero_count, Reduction::Sum),
                    at.place(own.zeros, given.zeros, Reduction::Sum)};
  return {product_of_others(input, all),
          product_of_others(source, {at.collect(all.nonzero), at.collect(all.zero_count), at.collect(all.zeros)})};
}

/// Checks the shapes and the indices, and calls `body(input, placement, source)` with tensors of at least 1-d.
template <class Body>
Tensor scatter_with(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source, Into into,
                    const Body& body) {
  check_alike({input, source});
  const Tensor target = at_least_1d(input);
  const int d = wrap_dim(dim, target.rank());
  const Placement at{d, indices_into(target, d, at_least_1d(index)), into};
  if (index.numel() == 0) {
    if (into == Into::FirstOperand) return input;
    const auto unused = [shape = source.shape()](const Tensor& g) { return zeros(shape, g.dtype(), g.device()); };
    return History("scatter").input(input, kUnchanged).input(source, unused).output(clone(detach(input)));
  }
  corner(target, at.index, d);
  return view(body(target, at, corner(to(at_least_1d(source), input.dtype(), input.device()), at.index, -1)),
              input.shape());
}

/// Scatters whole slices, one for each entry of a 1-d index.
Tensor scatter_slices(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source,
                      std::optional<Reduction> reduction, Into into, bool wraps = false) {
  check(index.rank() <= 1, kShapeMismatch, "index must be 1-d, but has shape ", index.shape());
  const Tensor target = at_least_1d(input);
  const int d = wrap_dim(dim, target.rank());
  const Dims shape = target.shape().with(d, index.numel());
  const Tensor slices = at_least_1d(source);
  check_alike({target, slices});
  check(slices.shape() == shape, kShapeMismatch, "source must have shape ", shape, ", but has ", source.shape());
  const Tensor picks = expand(along(indices_into(target, d, index, wraps), d, shape.size()), shape);
  return view(Placement{d, picks, into}.place(target, slices, reduction), input.shape());
}

/// Whether an op that is asked to write in place must compute a whole result, and copy that over its input.
bool needs_copy(Into into, const Tensor& input, const Tensor& source) {
  return into == Into::FirstOperand && !can_scatter_in_place(input, source);
}

/// What such an op computes from. A gradient may need the values from before the write.
Tensor before_write(const Tensor& input, const Tensor& source) {
  return is_tracked(input) || is_tracked(source) ? clone(input) : input;
}

}  // namespace

Tensor scatter_unchecked(const Tensor& input, int dim, const Tensor& index, const Tensor& source,
                         std::optional<Reduction> reduction) {
  const View out = View::empty(input.shape(), compute_type(input.dtype()), input.device());
  copy(input.view(), out);
  dispatch(Scatter{computable(source.view()), index.view(), dim, reduction, out});
  const Tensor result(dense(out, input.dtype()));

  const Placement at{dim, index};
  History history("scatter");
  if (!reduction || reduction == Reduction::Sum) {
    history.input(input, [=](const Tensor& g) { return reduction ? g : at.place_value(g, 0); });
    return history.input(source, [=](const Tensor& g) { return at.collect(g); }).output(result);
  }
  const auto shares = [=, x = Saved(input), s = Saved(source), y = Saved::output(result)] {
    return reduction == Reduction::Prod ? product_shares(at, *x, *s) : extreme_shares(at, *x, *s, *y);
  };
  history.input(input, [=](const Tensor& g) { return g * shares().first; });
  return history.input(source, [=](const Tensor& g) { return at.collect(g) * shares().second; }).output(result);
}

bool can_scatter_in_place(const Tensor& self, const Tensor& source) {
  return !is_tracked(self) && !is_tracked(source) && capabilities(self.device()).scatters_in_place;
}

void scatter_in_place(const View& out, int dim, const Tensor& index, const Tensor& source,
                      std::optional<Reduction> reduction) {
  if (reduction && out.dtype() != compute_type(out.dtype())) {
    // Kernels reduce only in compute types.
    return copy(scatter_unchecked(Tensor(out), dim, index, source, reduction).view(), out);
  }
  const View values = source.view().overlaps(out) ? clone(source).view() : source.view();
  dispatch(Scatter{values, index.view(), dim, reduction, out});
}

Tensor scatter(const Tensor& input, int64_t dim, const Tensor& index, const Operand& source,
               const std::optional<std::string>& reduce, Into into) {
  if (needs_copy(into, input, source))
    return update(input, scatter(before_write(input, source), dim, index, source, reduce));
  std::optional<Reduction> reduction;
  if (reduce) reduction = choose("reduce", *reduce, {"add", "multiply"}) == 0 ? Reduction::Sum : Reduction::Prod;
  return scatter_with(input, dim, index,
                      source.is_number() ? repeated_value(source, input, index.shape()) : Tensor(source), into,
                      [&](const Tensor& target, const Placement& at, const Tensor& values) {
                        return at.place(target, values, reduction);
                      });
}

Tensor scatter_add(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source, Into into) {
  return scatter(input, dim, index, source, "add", into);
}

Tensor scatter_reduce(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source,
                      std::string_view reduce, bool include_self, Into into) {
  // A mean divides the whole tensor by its counts, and the first of two writes would change an overlapping source.
  const bool needs_whole = reduce == "mean" || source.view().overlaps(input.view());
  if (into == Into::FirstOperand && (needs_whole || !can_scatter_in_place(input, source))) {
    return update(input, scatter_reduce(before_write(input, source), dim, index, source, reduce, include_self));
  }
  constexpr std::array kReductions{Reduction::Sum, Reduction::Prod, Reduction::Max, Reduction::Min, Reduction::Sum};
  const Reduction reduction = kReductions[choose("reduce", reduce, {"sum", "prod", "amax", "amin", "mean"})];
  return scatter_with(
      input, dim, index, source, into, [&](const Tensor& target, const Placement& at, const Tensor& values) {
        Tensor start = target;
        if (!include_self && (reduction == Reduction::Sum || reduction == Reduction::Prod)) {
          start = at.place_value(target, reduction == Reduction::Prod);
        } else if (!include_self) {
          // Floats start from an infinity, so as not to tie with a source and take part of its gradient.
          const Tensor beyond =
              is_floating(target.dtype())
                  ? repeated_value(reduction == Reduction::Max ? -INFINITY : INFINITY, target, values.shape())
                  : values;
          start = at.place(target, beyond, {});
        }
        Tensor out = at.place(start, values, reduction);
        if (reduce != "mean") return out;
        const Tensor counts =
            maximum(at.place_value(full_like(target, include_self, DType::Int32), 1, Reduction::Sum), 1);
        return to(divide(out, counts, is_floating(out.dtype()) ? std::nullopt : std::optional<std::string>("floor")),
                  out.dtype());
      });
}

Tensor index_add(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source, Scalar alpha, Into into) {
  if (needs_copy(into, input, source)) return update(input, index_add(input, dim, index, source, alpha));
  check_factor(alpha, input.dtype());
  return scatter_slices(input, dim, index, alpha == 1 ? source : to(source * alpha, source.dtype()), Reduction::Sum,
                        into);
}

Tensor index_copy(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source, Into into) {
  if (needs_copy(into, input, source)) return update(input, index_copy(input, dim, index, source));
  return scatter_slices(input, dim, index, source, {}, into);
}

Tensor index_fill(const Tensor& input, int64_t dim, const Tensor& index, const Operand& value, Into into) {
  if (needs_copy(into, input, value)) return update(input, index_fill(before_write(input, value), dim, index, value));
  check(index.rank() <= 1, kShapeMismatch, "index must be 1-d, but has shape ", index.shape());
  const Tensor target = at_least_1d(input);
  const int d = wrap_dim(dim, target.rank());
  if (into == Into::FirstOperand) {
    const Tensor slices = repeated_value(value, input, target.shape().with(d, index.numel()));
    return scatter_slices(input, dim, index, slices, {}, into, true);
  }
  const Placement at{0, flatten(indices_into(target, d, index, true))};
  const Tensor listed = at.place_value(zeros({target.size(d)}, DType::Bool, input.device()), true);
  return view(masked_fill(target, along(listed, d, target.rank()), value, Into::New), input.shape());
}

}  // namespace tw
