#include "ops/views.h"

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/resampling.h"

namespace tw {
namespace {

/// Fills in a size given as -1.
Dims infer_shape(const Dims& shape, int64_t count) {
  const auto unknown = static_cast<int>(std::ranges::find(shape, -1) - shape.begin());
  Dims inferred = shape;
  if (unknown < shape.size()) {
    check(std::ranges::count(shape, -1) == 1, kInvalidArgument, "shape ", shape, " has more than one -1");
    const int64_t known = checked_numel(shape.with(unknown, 1));
    check(known > 0, kShapeMismatch, "the -1 in shape ", shape, " could stand for any size");
    inferred[unknown] = count / known;
  }
  check(checked_numel(inferred) == count, kShapeMismatch, "shape ", shape, " does not hold ", count, " elements");
  return inferred;
}

Tensor reshaped(const Tensor& input, View view) {
  return make_view("view", input, std::move(view),
                   [shape = input.shape()](const Tensor& g) { return reshape(g, shape); });
}

}  // namespace

int existing_dim(const Tensor& input, int64_t dim) {
  check(input.rank() > 0, kIndexOutOfRange, "a 0-d tensor has no dimension ", dim);
  return wrap_dim(dim, input.rank());
}

Tensor view(const Tensor& input, const Dims& shape) {
  if (auto out = input.view().reshape(infer_shape(shape, input.numel()))) return reshaped(input, *std::move(out));
  fail(kShapeMismatch, "a tensor of shape ", input.shape(), " and strides ", input.view().strides,
       " cannot be viewed as ", shape, "; use reshape(), which copies if it must");
}

Tensor reshape(const Tensor& input, const Dims& shape) {
  if (auto out = input.view().reshape(infer_shape(shape, input.numel()))) return reshaped(input, *std::move(out));
  return view(contiguous(input), shape);
}

Tensor flatten(const Tensor& input, int64_t start_dim, int64_t end_dim) {
  const int start = wrap_dim(start_dim, input.rank());
  const int stop = wrap_dim(end_dim, input.rank()) + 1;
  check(start < stop, kInvalidArgument, "startDim ", start_dim, " comes after endDim ", end_dim);
  if (input.rank() == 0) return view(input, {1});
  const Dims& shape = input.shape();
  return reshape(input, shape.first(start) + Dims{numel(shape.slice(start, stop))} + shape.from(stop));
}

Tensor ravel(const Tensor& input) { return flatten(contiguous(input)); }

Tensor unflatten(const Tensor& input, int64_t dim, const Dims& sizes) {
  const int d = existing_dim(input, dim);
  check(!sizes.empty(), kInvalidArgument, "sizes must not be empty");
  return view(input, input.shape().first(d) + infer_shape(sizes, input.size(d)) + input.shape().from(d + 1));
}

Tensor squeeze(const Tensor& input, const std::optional<Dims>& dims) {
  const Dims chosen = dims ? wrap_dims(*dims, input.rank()) : Dims::iota(input.rank());
  View out = input.view();
  for (int d = input.rank() - 1; d >= 0; --d) {
    if (chosen.contains(d) && input.size(d) == 1) out = out.select(d, 0);
  }
  return reshaped(input, out);
}

Tensor unsqueeze(const Tensor& input, int64_t dim) {
  return reshaped(input, input.view().unsqueeze(wrap_dim(dim, input.rank() + 1)));
}

Tensor permute(const Tensor& input, const Dims& dims) {
  check(dims.size() == input.rank(), kShapeMismatch, dims, " is not an order of the dimensions of ", input.shape());
  const Dims order = wrap_dims(dims, input.rank());
  Dims inverse = order;
  for (int d = 0; d < order.size(); ++d) inverse[order[d]] = d;
  return make_view("permute", input, input.view().permute(order), [=](const Tensor& g) { return permute(g, inverse); });
}

Tensor transpose(const Tensor& input, int64_t dim0, int64_t dim1) {
  const int a = wrap_dim(dim0, input.rank());
  const int b = wrap_dim(dim1, input.rank());
  return permute(input, Dims::iota(input.rank()).with(a, b).with(b, a));
}

Tensor t(const Tensor& input) {
  check(input.rank() <= 2, kShapeMismatch, "expected at most 2 dimensions, but got shape ", input.shape(),
        "; use transpose()");
  return transpose(input, 0, -1);
}

Tensor movedim(const Tensor& input, const Dims& source, const Dims& destination) {
  check(source.size() == destination.size(), kInvalidArgument, "source ", source, " and destination ", destination,
        " differ in length");
  const Dims from = wrap_dims(source, input.rank());
  const Dims to = wrap_dims(destination, input.rank());
  Dims order = Dims::iota(input.rank());
  for (int place = 0, next = 0; place < input.rank(); ++place) {
    while (from.contains(next)) ++next;
    order[place] = to.contains(place) ? from[std::ranges::find(to, place) - to.begin()] : next++;
  }
  return permute(input, order);
}

Tensor expand(const Tensor& input, const Dims& sizes) {
  Dims shape = sizes;
  const int added = shape.size() - input.rank();
  for (int d = std::max(added, 0); d < shape.size(); ++d) {
    if (shape[d] == -1) shape[d] = input.size(d - added);
  }
  checked_numel(shape);
  check(is_broadcastable(input.shape(), shape), kShapeMismatch, "shape ", input.shape(), " cannot be expanded to ",
        sizes, ": only sizes of 1 can grow");
  return make_view("expand", input, input.view().expand(shape), kUnchanged);
}

Tensor slice(const Tensor& input, int dim, int64_t start, int64_t count, int64_t step) {
  const auto gradient = [=, shape = input.shape()](const Tensor& g) {
    Tensor whole = zeros(shape, g.dtype(), g.device());
    copy_(slice(whole, dim, start, count, step), g);
    return whole;
  };
  return make_view("slice", input, input.view().slice(dim, start, count, step), gradient);
}

Tensor narrow(const Tensor& input, int64_t dim, int64_t start, int64_t length) {
  const int d = existing_dim(input, dim);
  const int64_t first = start < 0 ? start + input.size(d) : start;
  check(first >= 0 && length >= 0 && length <= input.size(d) - first, kIndexOutOfRange, length, " positions from ",
        start, " do not fit in dimension ", d, " of shape ", input.shape());
  return slice(input, d, first, length);
}

Tensor select(const Tensor& input, int64_t dim, int64_t index) {
  const int d = existing_dim(input, dim);
  check(index >= -input.size(d) && index < input.size(d), kIndexOutOfRange, "index ", index,
        " is out of range for dimension ", d, " of shape ", input.shape());
  return squeeze(narrow(input, d, index, 1), Dims{d});
}

Tensor diagonal(const Tensor& input, int64_t offset, int64_t dim1, int64_t dim2) {
  const Dims dims = wrap_dims({existing_dim(input, dim1), dim2}, input.rank());
  const int last = input.rank() - 1;
  View out = movedim(detach(input), dims, {last - 1, last}).view();
  const int shifted = offset >= 0 ? last : last - 1;
  const int64_t skipped = std::min(std::abs(std::max(offset, -kMaxElements)), out.shape[shifted]);
  out = out.slice(shifted, skipped, out.shape[shifted] - skipped);
  out.shape[last - 1] = std::min(out.shape[last - 1], out.shape[last]);
  out.strides[last - 1] += out.strides[last];
  const auto gradient = [=, shape = input.shape()](const Tensor& g) {
    Tensor whole = zeros(shape, g.dtype(), g.device());
    copy_(diagonal(whole, offset, dim1, dim2), g);
    return whole;
  };
  return make_view("diagonal", input, out.select(last, 0), gradient);
}

Tensor unfold(const Tensor& input, int64_t dim, int64_t size, int64_t step) {
  const int d = wrap_dim(dim, input.rank());
  if (input.rank() == 0) return select(unfold(unsqueeze(input, 0), 0, size, step), 0, 0);
  const int64_t length = input.size(d);
  check(size >= 0 && size <= length && step > 0, kShapeMismatch, "windows of ", size, ", ", step,
        " apart, do not fit dimension ", d, " of shape ", input.shape());
  View out = input.view().slice(d, 0, (length - size) / step + 1, step);
  out.shape.push_back(size);
  out.strides.push_back(input.view().strides[d]);
  checked_numel(out.shape);
  const auto gradient = [=](const Tensor& g) {
    TapsBuilder sums(length);
    for (int64_t i = 0; i < g.size(d) * size; ++i) sums.add(i / size * step + i % size, i);
    return weighted_sums(flatten(movedim(g, {-1}, {d + 1}), d, d + 1), d, sums.build());
  };
  return make_view("unfold", input, out, gradient);
}

Tensor at_least_1d(const Tensor& input) { return input.rank() > 0 ? input : unsqueeze(input, 0); }

Tensor along(const Tensor& values, int dim, int rank) {
  return view(values, Dims::filled(rank, 1).with(dim, values.numel()));
}

}  // namespace tw
