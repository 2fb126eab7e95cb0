#include "sparse/subscripts.h"

#include "ops/copying.h"
#include "ops/counting.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/views.h"
#include "sparse/entries.h"
#include "sparse/layouts.h"
#include "sparse/pattern.h"
#include "sparse/shapes.h"

namespace tw::sparse {
namespace {

Sparse take_slice(const Sparse& input, int dim, const SlicePositions& positions) {
  const auto [start, count, step] = positions;
  if (dim >= input.sparse_dims()) {
    const Tensor index = arange(start, start + count * step, step, DType::Int64, input.values.device());
    return index_select(input, dim, index);
  }
  const Pattern& pattern = *input.pattern;
  const std::span along = pattern.along(dim);
  std::span candidates = along;
  // Entries are sorted by row, so a slice of rows need not visit the others.
  if (dim == 0) {
    const int64_t stop = start + count * step;
    candidates = {std::ranges::lower_bound(along, std::min(start, stop)),
                  std::ranges::upper_bound(along, std::max(start, stop))};
  }
  const Dims shape = pattern.shape.with(dim, count);
  const Dims strides = contiguous_strides(shape);
  const std::span coordinates = IndexTable(pattern.coordinates).items();
  Keys keys;
  std::vector<int32_t> sources;
  for (const int32_t& coordinate : candidates) {
    const int64_t place = (coordinate - start) / step;
    if (place < 0 || place >= count || start + place * step != coordinate) continue;
    const int32_t entry = sources.emplace_back(&coordinate - along.data());
    uint64_t& key = keys.emplace_back();
    for (int d = 0; d < shape.size(); ++d)
      key += (d == dim ? place : coordinates[d * pattern.size() + entry]) * strides[d];
  }
  return select_entries(input, sorted_selection(shape, std::move(keys), IndexTable(sources), pattern.size()));
}

/// Removes a dimension of size 1.
AnyTensor without_dim(const Sparse& input, int dim) {
  if (dim >= input.sparse_dims()) return with_values(input, squeeze(input.values, Dims{dim - input.sparse_dims() + 1}));
  if (input.sparse_dims() == 1) return {squeeze(to_dense(input), Dims{0})};
  Dims shape = input.pattern->shape;
  shape.erase(dim);
  return sparse_like(input, Pattern::from_keys(shape, input.pattern->keys(input.pattern->shape)), input.values);
}

Sparse pick_slices(const Sparse& input, int dim, const Tensor& index) {
  const int64_t size = input.shape()[dim];
  if (index.dtype() != DType::Bool) {
    // The pattern is on the CPU, and the dense dimensions are with the values.
    const Device device = dim < input.sparse_dims() ? index.device() : input.values.device();
    return index_select(input, dim, to(checked_indices(index, size, true), DType::Int32, device));
  }
  check(index.shape() == Dims{size}, kShapeMismatch, "a mask of shape ", index.shape(), " does not match dimension ",
        dim, " of shape ", input.shape());
  return pick_slices(input, dim, nonzero_positions(index)[0]);
}

AnyTensor apply_subscript(const Sparse& input, int dim, const Subscript& subscript) {
  if (const auto* index = std::get_if<int64_t>(&subscript)) return select(input, dim, *index);
  if (const auto* text = std::get_if<std::string>(&subscript))
    return take_slice(input, dim, slice_positions(*text, input.shape()[dim]));
  const auto& index = std::get<Tensor>(subscript);
  Sparse picked = pick_slices(input, dim, index);
  if (index.rank() > 0) return picked;
  return without_dim(picked, dim);
}

}  // namespace

Sparse narrow(const Sparse& input, int64_t dim, int64_t start, int64_t length) {
  const int d = existing_dim(input, dim);
  const int64_t size = input.shape()[d];
  const int64_t first = start < 0 ? start + size : start;
  check(first >= 0 && length >= 0 && length <= size - first, kIndexOutOfRange, length, " positions from ", start,
        " do not fit in dimension ", d, " of shape ", input.shape());
  return take_slice(input, d, {first, length, 1});
}

AnyTensor select(const Sparse& input, int64_t dim, int64_t index) {
  const int d = existing_dim(input, dim);
  const int64_t size = input.shape()[d];
  check(index >= -size && index < size, kIndexOutOfRange, "index ", index, " is out of range for dimension ", d,
        " of shape ", input.shape());
  return without_dim(narrow(input, d, index, 1), d);
}

AnyTensor at(const Sparse& input, const std::vector<Subscript>& subscripts) {
  const int64_t ellipses = std::ranges::count_if(subscripts, is_ellipsis);
  const int64_t named = std::ssize(subscripts) - ellipses;
  const auto is_tensor = [](const Subscript& each) { return std::holds_alternative<Tensor>(each); };
  const auto is_unsupported = [&](const Subscript& each) {
    return is_tensor(each) ? std::get<Tensor>(each).rank() > 1 : std::holds_alternative<std::monostate>(each);
  };
  if (std::ranges::any_of(subscripts, is_unsupported) || std::ranges::count_if(subscripts, is_tensor) > 1)
    refuse_sparse(input, "takes only indices, slices and one 1-d list as subscripts");
  check(ellipses <= 1, kInvalidArgument, "'...' can appear only once");
  check(named <= input.rank(), kIndexOutOfRange, named, " indices are too many for shape ", input.shape());

  AnyTensor out = named > 0 ? input : with_values(input, clone(input.values));
  int dim = 0;
  for (const Subscript& subscript : subscripts) {
    if (is_ellipsis(subscript)) {
      dim += input.rank() - static_cast<int>(named);
      continue;
    }
    const int rank = out.rank();
    if (out.is_sparse()) {
      out = apply_subscript({out}, dim, subscript);
    } else {
      std::vector<Subscript> rest(dim, ":");
      rest.push_back(subscript);
      out = {tw::at(out.values, rest)};
    }
    if (out.rank() == rank) ++dim;
  }
  return out;
}

}  // namespace tw::sparse
