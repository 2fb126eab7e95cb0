#include "sparse/pattern.h"

namespace tw {
namespace {

template <class Value, class Make>
Value memoized(std::vector<std::pair<Dims, Value>>& cache, const Dims& key, const Make& make) {
  const auto found = std::ranges::find(cache, key, &std::pair<Dims, Value>::first);
  return found != cache.end() ? found->second : cache.emplace_back(key, make()).second;
}

}  // namespace

Dims AnyTensor::shape() const { return is_sparse() ? pattern->shape + values.shape().from(1) : values.shape(); }

int AnyTensor::sparse_dims() const { return is_sparse() ? pattern->rank() : 0; }

void refuse_sparse(const AnyTensor& tensor, std::string_view what) {
  fail(kInvalidLayout, "a ", tensor.layout, " tensor of shape ", tensor.shape(), " ", what,
       "; convert it with toDense() first");
}

PatternRef Pattern::from_keys(const Dims& shape, const Keys& keys) {
  const View coordinates = View::empty({shape.size(), std::ssize(keys)}, DType::Int32, Device::Cpu);
  auto* out = coordinates.data<int32_t>();
  for (size_t e = 0; e < keys.size() && !shape.empty(); ++e) {
    uint64_t rest = keys[e];
    for (int d = shape.size() - 1; d > 0; --d) {
      const uint64_t outer = rest / shape[d];
      out[d * keys.size() + e] = static_cast<int32_t>(rest - outer * shape[d]);
      rest = outer;
    }
    out[e] = static_cast<int32_t>(rest);
  }
  return std::make_shared<Pattern>(shape, coordinates);
}

bool Pattern::operator==(const Pattern& other) const {
  if (shape != other.shape || size() != other.size()) return false;
  return coordinates.storage == other.coordinates.storage ||
         std::ranges::equal(IndexTable(coordinates).items(), IndexTable(other.coordinates).items());
}

Keys Pattern::offsets(const Dims& strides) const {
  Keys sums(size());
  for (int d = 0; d < rank(); ++d) {
    const std::span positions = along(d);
    const int64_t stride = strides[d];
    for (size_t e = 0; stride != 0 && e < positions.size(); ++e) sums[e] += positions[e] * stride;
  }
  return sums;
}

Keys Pattern::keys(const Dims& kept) const {
  Dims strides = contiguous_strides(kept);
  for (int d = 0; d < rank(); ++d) strides[d] = kept[d] == 1 ? 0 : strides[d];
  return offsets(strides);
}

RowMapRef Pattern::projection(const Dims& kept) const {
  return memoized(projections_, kept, [&] {
    const int64_t rows = checked_numel(kept);
    // With one dimension kept, the targets are its coordinates.
    const auto only = static_cast<int>(std::ranges::find(kept, rows) - kept.begin());
    if (rows > 1 && only < rank()) return make_row_map(IndexTable(coordinates.select(0, only)), rows);
    IndexTable targets(size());
    std::ranges::copy(keys(kept), targets.items().begin());
    return make_row_map(std::move(targets), rows);
  });
}

RowMapRef Pattern::lines(int dim) const {
  return memoized(lines_, {dim}, [&] {
    Keys distinct = keys(shape.with(dim, 1));
    IndexTable targets = deduplicate(distinct);
    return make_row_map(std::move(targets), std::ssize(distinct));
  });
}

Selection Pattern::transposed(int a, int b) const {
  const auto swapped = [&](const Dims& dims) { return dims.with(a, dims[b]).with(b, dims[a]); };
  const auto make = [&]() -> Selection {
    if (std::max(a, b) > 1) {
      return sorted_selection(swapped(shape), offsets(swapped(contiguous_strides(swapped(shape)))),
                              IndexTable::iota(size()), size());
    }
    // Swapping the first two dimensions needs only the entries' order by column, which products and reductions cache.
    const IndexTable order = slices(1)->order();
    const View moved = View::empty(coordinates.shape, DType::Int32, Device::Cpu);
    for (int d = 0; d < rank(); ++d) {
      std::ranges::transform(order.items(), moved.select(0, d).data<int32_t>(),
                             [old = along(d < 2 ? 1 - d : d)](int32_t entry) { return old[entry]; });
    }
    return {std::make_shared<Pattern>(swapped(shape), moved), make_row_map(order, size())};
  };
  // A cached transpose does not cache its own, or repeated transposing would grow an endless chain of patterns.
  if (!cached_by_.expired()) return make();
  Selection result = memoized(transposes_, {std::min(a, b), std::max(a, b)}, make);
  result.pattern->cached_by_ = weak_from_this();
  return result;
}

void check_sparse_shape(const Dims& shape) {
  int64_t positions = 1;
  for (const int64_t size : shape) {
    check(size >= 0, kInvalidArgument, "shape ", shape, " has a negative size");
    check(size <= kMaxElements, kLimitExceeded, "shape ", shape,
          " is too large: indices have 32 bits, so a size can be at most ", kMaxElements);
    check(size <= INT64_MAX / positions, kLimitExceeded, "shape ", shape,
          " is too large: the product of the sizes must be below 2^63");
    positions *= std::max<int64_t>(size, 1);
  }
}

void check_entry_count(double count, const Dims& shape) {
  const int64_t most = kMaxElements / std::max(shape.size(), 1);
  check(count <= static_cast<double>(most), kLimitExceeded, "a sparse result of shape ", shape, " would store ", count,
        " entries, but can store at most ", most);
}

Selection sorted_selection(const Dims& shape, Keys keys, IndexTable sources, int64_t source_count) {
  sort_by_key(keys, sources.items());
  return {Pattern::from_keys(shape, keys), make_row_map(std::move(sources), source_count)};
}

IndexTable deduplicate(Keys& keys) {
  const IndexTable order = IndexTable::iota(std::ssize(keys));
  sort_by_key(keys, order.items());
  IndexTable places(order.size());
  const std::span origins = order.items();
  const std::span results = places.items();
  size_t distinct = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (distinct == 0 || keys[i] != keys[distinct - 1]) keys[distinct++] = keys[i];
    results[origins[i]] = static_cast<int32_t>(distinct - 1);
  }
  keys.resize(distinct);
  return places;
}

}  // namespace tw
