#include "core/shape.h"

namespace tw {

Dims::Dims(std::initializer_list<int64_t> items) {
  for (const int64_t item : items) push_back(item);
}

// A plain loop: the default copy would be wasm's memory.copy, a call out of the module that dominates a small op.
[[clang::no_builtin("memcpy", "memmove")]] Dims& Dims::operator=(const Dims& other) noexcept {
  if (this == &other) return *this;
  size_ = other.size_;
  for (int i = 0; i < size_; ++i) items_[i] = other.items_[i];
  return *this;
}

Dims Dims::filled(int count, int64_t value) {
  Dims dims;
  for (int i = 0; i < count; ++i) dims.push_back(value);
  return dims;
}

Dims Dims::iota(int count) {
  Dims dims;
  for (int i = 0; i < count; ++i) dims.push_back(i);
  return dims;
}

void Dims::insert(int index, int64_t item) { *this = first(index) + Dims{item} + from(index); }

void Dims::erase(int index) { *this = first(index) + from(index + 1); }

Dims Dims::slice(int start, int stop) const {
  Dims dims;
  for (int i = start; i < stop; ++i) dims.push_back(items_[i]);
  return dims;
}

Dims Dims::with(int index, int64_t item) const {
  Dims dims = *this;
  dims[index] = item;
  return dims;
}

Dims Dims::operator+(const Dims& tail) const {
  Dims dims = *this;
  for (const int64_t item : tail) dims.push_back(item);
  return dims;
}

void append(std::string& text, const Dims& dims) {
  text += '[';
  for (int d = 0; d < dims.size(); ++d) text += concat(d > 0 ? ", " : "", dims[d]);
  text += ']';
}

int64_t checked_numel(const Dims& shape) {
  int64_t nonzero_product = 1;  // Bounded even when a size is zero, since the strides are made from it.
  for (const int64_t size : shape) {
    check(size >= 0, kInvalidArgument, "shape ", shape, " has a negative size");
    nonzero_product *= std::clamp<int64_t>(size, 1, kMaxElements + 1);
    check(nonzero_product <= kMaxElements, kLimitExceeded, "shape ", shape, " is too large: a tensor holds at most ",
          kMaxElements, " elements");
  }
  return shape.contains(0) ? 0 : nonzero_product;
}

Dims contiguous_strides(const Dims& shape) {
  Dims strides = shape;
  int64_t stride = 1;
  for (int d = shape.size() - 1; d >= 0; --d) {
    strides[d] = stride;
    stride *= std::max<int64_t>(shape[d], 1);
  }
  return strides;
}

Dims strides_in_order(const Dims& shape, const Dims& order) {
  Dims strides = shape;
  int64_t stride = 1;
  for (int i = order.size() - 1; i >= 0; --i) {
    strides[order[i]] = stride;
    stride *= std::max<int64_t>(shape[order[i]], 1);
  }
  return strides;
}

Dims broadcast_shapes(const Dims& a, const Dims& b) {
  const Dims& shorter = a.size() < b.size() ? a : b;
  Dims shape = a.size() < b.size() ? b : a;
  const int skipped = shape.size() - shorter.size();
  for (int d = 0; d < shorter.size(); ++d) {
    int64_t& size = shape[skipped + d];
    if (size == 1) size = shorter[d];
    check(shorter[d] == size || shorter[d] == 1, kShapeMismatch, "shapes ", a, " and ", b,
          " do not broadcast: counting from the last, sizes must be equal or 1");
  }
  return shape;
}

int wrap_dim(int64_t dim, int rank) {
  const int count = std::max(rank, 1);
  check(dim >= -count && dim < count, kIndexOutOfRange, "dimension ", dim, " is out of range: expected ", -count,
        " to ", count - 1);
  return static_cast<int>(dim < 0 ? dim + count : dim);
}

Dims wrap_dims(const Dims& dims, int rank) {
  Dims wrapped;
  for (const int64_t dim : dims) {
    const int index = wrap_dim(dim, rank);
    check(!wrapped.contains(index), kInvalidArgument, "dimension ", index, " appears twice in ", dims);
    wrapped.push_back(index);
  }
  return wrapped;
}

}  // namespace tw
