#include "sparse/shapes.h"

#include "ops/copying.h"
#include "ops/indexing.h"
#include "ops/rearranging.h"
#include "ops/transfer.h"
#include "ops/views.h"
#include "sparse/entries.h"
#include "sparse/layouts.h"

namespace tw::sparse {
namespace {

/// Keys are linear indices, so a reshape leaves them unchanged.
PatternRef reshaped(const PatternRef& pattern, const Dims& shape) {
  return shape == pattern->shape ? pattern : Pattern::from_keys(shape, pattern->keys(pattern->shape));
}

/// The dimension of `input.values` that corresponds to the dense dimension `dim`.
int value_dim(const Sparse& input, int dim) { return dim - input.sparse_dims() + 1; }

/// Fills in a size given as -1.
Dims infer_shape(const Dims& shape, int64_t count) {
  const auto unknown = static_cast<int>(std::ranges::find(shape, -1) - shape.begin());
  Dims inferred = shape;
  if (unknown < shape.size()) {
    check_sparse_shape(shape.with(unknown, 1));
    inferred[unknown] = count / std::max<int64_t>(numel(shape.with(unknown, 1)), 1);
    check(!shape.contains(0), kShapeMismatch, "the -1 in shape ", shape, " could stand for any size");
  }
  check_sparse_shape(inferred);
  check(numel(inferred) == count, kShapeMismatch, "shape ", shape, " does not hold ", count, " elements");
  return inferred;
}

/// Repeats the entries along the sparse dimensions alone.
Sparse repeat_entries(const Sparse& input, const Dims& repeats) {
  const Pattern& pattern = *input.pattern;
  Dims shape = pattern.shape;
  for (int d = 0; d < shape.size(); ++d) shape[d] *= repeats[d];
  if (shape == pattern.shape) return input;
  check_sparse_shape(shape + input.values.shape().from(1));
  const int64_t copies = pattern.size() > 0 ? numel(repeats) : 0;
  check_entry_count(static_cast<double>(pattern.size()) * static_cast<double>(copies), shape);

  const Dims strides = contiguous_strides(shape);
  Keys keys = copies > 0 ? pattern.offsets(strides) : Keys();
  keys.reserve(pattern.size() * copies);
  for (int d = shape.size() - 1; d >= 0; --d) {
    const size_t block = keys.size();
    const int64_t step = pattern.shape[d] * strides[d];
    for (size_t i = 0; keys.size() < block * repeats[d]; ++i) keys.push_back(keys[i] + step);
  }
  IndexTable sources(std::ssize(keys));
  std::ranges::generate(sources.items(),
                        [next = 0, count = static_cast<int>(pattern.size())]() mutable { return next++ % count; });
  return select_entries(input, sorted_selection(shape, std::move(keys), std::move(sources), pattern.size()));
}

Tensors values_of(const std::vector<Sparse>& tensors) {
  Tensors values;
  for (const Sparse& tensor : tensors) values.push_back(tensor.values);
  return values;
}

}  // namespace

Sparse select_entries(const Sparse& input, const Selection& selection) {
  return sparse_like(input, selection.pattern, gather_rows(input.values, selection.sources));
}

int existing_dim(const AnyTensor& input, int64_t dim) {
  check(input.rank() > 0, kIndexOutOfRange, "a 0-d tensor has no dimension ", dim);
  return wrap_dim(dim, input.rank());
}

Sparse reshape(const Sparse& input, const Dims& shape) {
  const Dims target = infer_shape(shape, numel(input.shape()));
  // The dense dimensions stay dense if some trailing dimensions of the new shape hold exactly as many elements.
  const int64_t block = numel(input.values.shape().from(1));
  int split = target.size();
  const auto fits = [&] { return numel(target.from(split)) == block; };
  while (split > 1 && (!fits() || (target.size() - split < input.dense_dims() && target[split - 1] == 1))) --split;
  const bool keeps_dense = fits() && block > 0;
  const Sparse source = keeps_dense ? input : with_sparse_dims(input, input.rank());
  if (!keeps_dense) split = target.size();
  return sparse_like(input, reshaped(source.pattern, target.first(split)),
                     clone(tw::reshape(source.values, Dims{source.pattern->size()} + target.from(split))));
}

Sparse transpose(const Sparse& input, int64_t dim0, int64_t dim1) {
  const int a = wrap_dim(dim0, input.rank());
  const int b = wrap_dim(dim1, input.rank());
  if (a == b) return with_values(input, clone(input.values));
  if (std::min(a, b) >= input.sparse_dims()) {
    return with_values(input, clone(tw::transpose(input.values, value_dim(input, a), value_dim(input, b))));
  }
  const Sparse source = with_sparse_dims(input, std::max(a, b) + 1);
  return select_entries(source, source.pattern->transposed(a, b));
}

Sparse t(const Sparse& input) {
  check(input.rank() <= 2, kShapeMismatch, "expected at most 2 dimensions, but got shape ", input.shape(),
        "; use transpose()");
  return transpose(input, 0, -1);
}

Sparse cat(const std::vector<AnyTensor>& tensors, int64_t dim) {
  const AnyTensor& model = *std::ranges::find_if(tensors, &AnyTensor::is_sparse);
  const int d = existing_dim(model, dim);
  Dims shape = model.shape().with(d, 0);
  int sparse_dims = 0;
  for (const AnyTensor& tensor : tensors) {
    check(tensor.is_sparse(), kInvalidLayout,
          "cannot join sparse tensors and dense ones; convert some with toSparse(), or the others with toDense()");
    check(tensor.rank() == model.rank() && tensor.shape().with(d, shape[d]) == shape, kShapeMismatch, "shapes ",
          model.shape(), " and ", tensor.shape(), " must match in all but dimension ", d);
    shape[d] += tensor.shape()[d];
    sparse_dims = std::max(sparse_dims, tensor.sparse_dims());
  }
  check_sparse_shape(shape);
  std::vector<Sparse> parts;
  parts.reserve(tensors.size());
  for (const AnyTensor& tensor : tensors) parts.push_back(with_sparse_dims({tensor}, sparse_dims));
  if (d >= sparse_dims) {
    parts = to_union_pattern(parts);
    return with_values(parts[0], tw::cat(values_of(parts), value_dim(parts[0], d)));
  }

  const Sparse joined{{tw::cat(values_of(parts), 0), nullptr, model.layout}};
  const int64_t count = joined.values.size(0);
  const Dims strides = contiguous_strides(shape.first(sparse_dims));
  Keys keys;
  keys.reserve(count);
  int64_t start = 0;
  for (const Sparse& part : parts) {
    for (const uint64_t offset : part.pattern->offsets(strides)) keys.push_back(offset + start * strides[d]);
    start += part.pattern->shape[d];
  }
  return select_entries(joined,
                        sorted_selection(shape.first(sparse_dims), std::move(keys), IndexTable::iota(count), count));
}

Sparse repeat(const Sparse& input, const Dims& repeats) {
  check(repeats.size() >= input.rank(), kShapeMismatch, "repeats ", repeats, " has fewer entries than shape ",
        input.shape());
  check_sparse_shape(repeats);
  const Sparse padded = with_rank(input, repeats.size());
  const Sparse out = repeat_entries(padded, repeats.first(padded.sparse_dims()));
  return with_values(out, tw::repeat(out.values, Dims{1} + repeats.from(padded.sparse_dims())));
}

Sparse index_select(const Sparse& input, int64_t dim, const Tensor& index) {
  const int d = existing_dim(input, dim);
  if (d >= input.sparse_dims()) return with_values(input, tw::index_select(input.values, value_dim(input, d), index));
  check(index.rank() <= 1, kShapeMismatch, "index must be 1-d, but has shape ", index.shape());
  const Pattern& pattern = *input.pattern;
  const IndexTable picks(read_values(checked_indices(flatten(index), pattern.shape[d]), DType::Int32));
  const Dims shape = pattern.shape.with(d, picks.size());
  check_sparse_shape(shape + input.values.shape().from(1));

  // Use the pattern's cached index, so that picking a few rows does not visit the others.
  const RowMapRef slices = pattern.slices(d);
  double count = 0;
  for (const int32_t pick : picks.items()) count += slices->count_entries(pick);
  check_entry_count(count, shape);
  const Dims strides = contiguous_strides(shape);
  Keys keys;
  keys.reserve(static_cast<size_t>(count));
  IndexTable sources(static_cast<int64_t>(count));
  const std::span coordinates = IndexTable(pattern.coordinates).items();
  for (int64_t place = 0; place < picks.size(); ++place) {
    slices->for_each_entry(picks.items()[place], [&](int32_t entry) {
      sources.items()[keys.size()] = entry;
      uint64_t& key = keys.emplace_back();
      for (int k = 0; k < shape.size(); ++k)
        key += (k == d ? place : coordinates[k * pattern.size() + entry]) * strides[k];
    });
  }
  return select_entries(input, sorted_selection(shape, std::move(keys), std::move(sources), pattern.size()));
}

Sparse with_rank(const Sparse& input, int rank) {
  return sparse_like(input, reshaped(input.pattern, Dims::filled(rank - input.rank(), 1) + input.pattern->shape),
                     input.values);
}

Sparse broadcast_entries(const Sparse& input, const Dims& shape) {
  const Sparse padded = with_rank(input, shape.size());
  Dims repeats = padded.pattern->shape;
  for (int d = 0; d < repeats.size(); ++d) repeats[d] = repeats[d] == shape[d] ? 1 : shape[d];
  return repeat_entries(padded, repeats);
}

std::vector<Sparse> to_union_pattern(const std::vector<Sparse>& tensors) {
  const Pattern& first = *tensors[0].pattern;
  if (std::ranges::all_of(tensors, [&](const Sparse& each) { return *each.pattern == first; })) return tensors;
  Keys keys;
  for (const Sparse& tensor : tensors) {
    const Keys own = tensor.pattern->keys(first.shape);
    keys.insert(keys.end(), own.begin(), own.end());
  }
  const IndexTable places = deduplicate(keys);
  const PatternRef pattern = Pattern::from_keys(first.shape, keys);
  std::vector<Sparse> united;
  int64_t start = 0;
  for (const Sparse& tensor : tensors) {
    const int64_t count = tensor.pattern->size();
    const RowMapRef own = make_row_map(IndexTable(places.on(Device::Cpu).slice(0, start, count)), pattern->size());
    united.push_back(sparse_like(tensor, pattern, segment_sum(tensor.values, own)));
    start += count;
  }
  return united;
}

}  // namespace tw::sparse
