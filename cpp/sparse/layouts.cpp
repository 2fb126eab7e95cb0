#include "sparse/layouts.h"

#include <numeric>

#include "ops/copying.h"
#include "ops/reductions.h"
#include "ops/transfer.h"
#include "ops/views.h"
#include "sparse/entries.h"

namespace tw {
namespace {

/// Calls `visit(position, value)` for each element of a contiguous view of whole numbers.
template <class Visit>
void for_each_index(const View& host, const Visit& visit) {
  visit_compute_type(host.dtype(), [&]<class T>(T) {
    const std::span indices(host.data<T>(), host.numel());
    for (size_t i = 0; i < indices.size(); ++i) visit(i, convert<int64_t>(indices[i]));
  });
}

/// JavaScript's plain numbers arrive as float64. A narrower float may already have rounded an index.
View read_indices(const Tensor& indices, std::string_view name, int rank) {
  check(is_integer(indices.dtype()) || indices.dtype() == DType::Float64, kInvalidDType, name,
        " must be integers, but are ", indices.dtype(), "; make them with { dtype: 'int32' }");
  check_rank(indices, rank, name);
  View host = read_values(indices, compute_type(indices.dtype()));
  if (!is_floating(host.dtype())) return host;
  for (const double value : std::span(host.data<double>(), host.numel())) {
    check(convert<double>(convert<int64_t>(value)) == value, kInvalidArgument, name, " must be integers, but one is ",
          value);
  }
  return host;
}

/// The smallest size that holds these indices. It saturates, so that a later check can refuse a huge index.
int64_t size_to_hold(const View& indices) {
  int64_t largest = -1;
  for_each_index(indices, [&](size_t /*position*/, int64_t index) { largest = std::max(largest, index); });
  return std::min(largest, INT64_MAX - 1) + 1;
}

/// Extends each key by its index in one more dimension.
void append_indices(Keys& keys, const View& indices, int dim, const Dims& shape) {
  const int64_t size = shape[dim];
  for_each_index(indices, [&](size_t entry, int64_t index) {
    if (index < 0 || index >= size) {
      fail(kIndexOutOfRange, "index ", index, " of entry ", entry, " is out of range for dimension ", dim, " of size ",
           shape);
    }
    keys[entry] = keys[entry] * size + index;
  });
}

/// Checks the size and the values against the number of sparse dimensions and of entries.
void check_parts(const Dims& size, int sparse_dims, int64_t count, const Tensor& values) {
  check(values.rank() > 0 && values.size(0) == count, kShapeMismatch, "there are indices for ", count,
        " entries, but the values have shape ", values.shape());
  check_sparse_shape(size);
  check(size.size() >= sparse_dims && size.from(sparse_dims) == values.shape().from(1), kShapeMismatch, "size ", size,
        " must be ", sparse_dims, " sparse sizes followed by the shape of each value, ", values.shape().from(1));
}

Dims dense_shape(const Tensor& values) { return values.shape().from(std::min(1, values.rank())); }

/// Sorts the entries and sums duplicates. The values are always copied, so that aliasing does not depend on the data.
Sparse coalesce_entries(const Dims& shape, Keys keys, const Tensor& values, Layout layout) {
  const int64_t count = std::ssize(keys);
  if (std::ranges::adjacent_find(keys, std::greater_equal()) == keys.end()) {
    return {{clone(values), Pattern::from_keys(shape, keys), layout}};
  }
  IndexTable order = IndexTable::iota(count);
  sort_by_key(keys, order.items());
  Tensor sorted = gather_rows(values, make_row_map(std::move(order), count));
  if (std::ranges::adjacent_find(keys) != keys.end()) {
    IndexTable places = deduplicate(keys);
    sorted = segment_sum(sorted, make_row_map(std::move(places), std::ssize(keys)));
  }
  return {{sorted, Pattern::from_keys(shape, keys), layout}};
}

/// Expands CSR row pointers to the row index of each entry.
Keys decompress_rows(const View& pointers, int64_t count) {
  Keys rows;
  rows.reserve(count);
  int64_t previous = 0;
  for_each_index(pointers, [&](size_t row, int64_t end) {
    check(row > 0 || end == 0, kInvalidArgument, "crowIndices must start at 0, but starts at ", end);
    check(end >= previous, kInvalidArgument, "crowIndices must not decrease, but element ", row, " is ", end, " after ",
          previous);
    previous = end;
    rows.resize(std::min(end, count), row - 1);
  });
  check(previous == count, kInvalidArgument, "crowIndices must end at the number of entries, ", count, ", but ends at ",
        previous);
  return rows;
}

/// Makes an entry for each position in the sparse dimensions that holds any non-zero element.
Sparse from_dense(const Tensor& input, int sparse_dims, Layout layout) {
  const Dims shape = input.shape().first(sparse_dims);
  const Tensor rows = reshape(input, Dims{numel(shape)} + input.shape().from(sparse_dims));
  const View kept = read_values(any(detach(rows), Dims::iota(rows.rank()).from(1)), DType::Bool);
  Keys keys;
  const std::span flags(kept.data<bool>(), kept.numel());
  for (size_t key = 0; key < flags.size(); ++key) {
    if (flags[key]) keys.push_back(key);
  }
  const PatternRef pattern = Pattern::from_keys(shape, keys);
  return {{gather_rows(rows, pattern->projection(shape)), pattern, layout}};
}

Sparse convert_layout(const AnyTensor& input, int sparse_dims, Layout layout) {
  if (!input.is_sparse()) return from_dense(input.values, sparse_dims, layout);
  if (sparse_dims < input.sparse_dims())
    refuse_sparse(input, concat("cannot have only ", sparse_dims, " sparse dimensions"));
  if (sparse_dims == input.sparse_dims() && layout == input.layout) return {input};
  const Sparse spread = with_sparse_dims({input}, sparse_dims);
  return {{clone(spread.values), spread.pattern, layout}};
}

Tensor copy_to(const View& host, Device device) {
  return device == Device::Cpu ? clone(Tensor(host)) : Tensor(on_device(host, device));
}

void check_csr(const Sparse& input) {
  check(input.layout == Layout::SparseCsr, kInvalidLayout, "expected a sparse_csr tensor, but got a ", input.layout,
        " one; use indices(), or convert it with toSparseCsr()");
}

}  // namespace

Sparse sparse_coo_tensor(const Tensor& indices, const Tensor& values, const std::optional<Dims>& size) {
  const View host = read_indices(indices, "indices", 2);
  const auto sparse_dims = static_cast<int>(host.shape[0]);
  Dims fitted;
  for (int d = 0; d < sparse_dims && !size; ++d) fitted.push_back(size_to_hold(host.select(0, d)));
  const Dims shape = size.value_or(fitted + dense_shape(values));
  check_parts(shape, sparse_dims, host.shape[1], values);
  Keys keys(host.shape[1]);
  for (int d = 0; d < sparse_dims; ++d) append_indices(keys, host.select(0, d), d, shape);
  return coalesce_entries(shape.first(sparse_dims), std::move(keys), values, Layout::SparseCoo);
}

Sparse sparse_csr_tensor(const Tensor& crow_indices, const Tensor& col_indices, const Tensor& values,
                         const std::optional<Dims>& size) {
  const View pointers = read_indices(crow_indices, "crowIndices", 1);
  const View columns = read_indices(col_indices, "colIndices", 1);
  const Dims shape =
      size ? *size : Dims{std::max<int64_t>(pointers.numel() - 1, 0), size_to_hold(columns)} + dense_shape(values);
  check_parts(shape, 2, columns.numel(), values);
  check(pointers.numel() == shape[0] + 1, kShapeMismatch, "crowIndices must have ", shape[0] + 1, " elements for size ",
        shape, ", but has ", pointers.numel());
  Keys keys = decompress_rows(pointers, columns.numel());
  append_indices(keys, columns, 1, shape);
  return coalesce_entries(shape.first(2), std::move(keys), values, Layout::SparseCsr);
}

Sparse to_sparse(const AnyTensor& input, std::optional<int64_t> sparse_dim) {
  const int64_t count = sparse_dim.value_or(input.is_sparse() ? input.sparse_dims() : input.rank());
  check(!sparse_dim || (count >= std::min(1, input.rank()) && count <= input.rank()), kInvalidArgument, "sparseDim is ",
        count, ", but must be from 1 to ", input.rank(), " for shape ", input.shape());
  return convert_layout(input, static_cast<int>(count), Layout::SparseCoo);
}

Sparse to_sparse_csr(const AnyTensor& input, std::optional<int64_t> dense_dim) {
  const int64_t trailing = dense_dim.value_or(input.sparse_dims() == 2 ? input.dense_dims() : 0);
  check(trailing >= 0 && input.rank() - trailing == 2, kShapeMismatch, "CSR has 2 sparse dimensions, but shape ",
        input.shape(), " has ", input.rank() - trailing, " before its ", trailing, " dense ones; use toSparse()");
  return convert_layout(input, 2, Layout::SparseCsr);
}

Tensor to_dense(const AnyTensor& input) {
  if (!input.is_sparse()) return input.values;
  checked_numel(input.shape());
  return view(segment_sum(input.values, input.pattern->projection(input.pattern->shape)), input.shape());
}

Tensor indices(const Sparse& input) { return copy_to(input.pattern->coordinates, input.values.device()); }

Tensor crow_indices(const Sparse& input) {
  check_csr(input);
  const View host = View::zeros({input.pattern->shape[0] + 1}, DType::Int32, Device::Cpu);
  const std::span pointers(host.data<int32_t>(), host.numel());
  for (const int32_t row : input.pattern->along(0)) ++pointers[row + 1];
  std::partial_sum(pointers.begin(), pointers.end(), pointers.begin());
  return Tensor(on_device(host, input.values.device()));
}

Tensor col_indices(const Sparse& input) {
  check_csr(input);
  return copy_to(input.pattern->coordinates.select(0, 1), input.values.device());
}

Sparse with_values(const Sparse& input, const Tensor& values) {
  const Pattern& pattern = *input.pattern;
  check(values.rank() > 0 && values.size(0) == pattern.size(), kShapeMismatch, "expected a value for each of ",
        pattern.size(), " entries, but got shape ", values.shape());
  check_sparse_shape(pattern.shape + values.shape().from(1));
  if (values.device() == input.values.device()) return {{values, input.pattern, input.layout}};
  // Each device gets its own `Pattern`, and so its own caches,
  // so that a GPU's memory is freed with its tensors.
  return {{values, std::make_shared<Pattern>(pattern.shape, pattern.coordinates), input.layout}};
}

Sparse sparse_like(const AnyTensor& model, PatternRef pattern, Tensor values) {
  const Layout layout = pattern->rank() == 2 ? model.layout : Layout::SparseCoo;
  return {{std::move(values), std::move(pattern), layout}};
}

Sparse with_sparse_dims(const Sparse& input, int count) {
  if (count <= input.sparse_dims()) return input;
  const Dims shape = input.shape();
  const int64_t block = numel(shape.slice(input.sparse_dims(), count));
  Keys keys;
  keys.reserve(input.pattern->size() * block);
  for (const uint64_t key : input.pattern->keys(input.pattern->shape)) {
    for (int64_t i = 0; i < block; ++i) keys.push_back(key * block + i);
  }
  return sparse_like(input, Pattern::from_keys(shape.first(count), keys),
                     reshape(input.values, Dims{std::ssize(keys)} + shape.from(count)));
}

}  // namespace tw
